#include "core/watchdog/probing.h"

#include "core/local-pool.h"
#include "core/manifest/load.h"

typedef struct Asking {
    Question *question;
    PooledProbe *probe;
    size_t *outstanding;
} Asking;

static void on_answer(const ProbeResult *result, void *userdata)
{
    Asking *asking = userdata;

    asking->question->failure = outcome_is_good(result->outcome) ? NULL : xstrdup(result->detail);
    --*asking->outstanding;
}

int ask_all(const Settings *settings, Question *questions, size_t n)
{
    _cleanup_free_ Asking *askings = new0(Asking, n + 1);
    _cleanup_(sd_event_unrefp) sd_event *event = NULL;
    _cleanup_(probe_pool_freep) ProbePool *pool = NULL;
    size_t outstanding = n;

    int r = local_pool_open(settings->sandbox_user, &event, &pool);
    if (r < 0)
        return r;

    for (size_t i = 0; i < n; i++) {
        askings[i] = (Asking){&questions[i],
                              pooled_probe_new(pool, questions[i].spec, on_answer, &askings[i]),
                              &outstanding};
        pooled_probe_submit(askings[i].probe);
    }
    while (r >= 0 && outstanding > 0)
        r = sd_event_run(event, USEC_INFINITY);
    for (size_t i = 0; i < n; i++)
        pooled_probe_free(askings[i].probe);
    return MIN(r, 0);
}

static bool speaks_for(const State *state, const Transaction *transaction, const UnitConfig *unit)
{
    const UnitState *memory = map_get(&state->units, unit->id);

    return unit->canonical && !unit->external && !unit->user_scope &&
           unit->desired == DESIRED_ALWAYS && !(memory && memory->override) &&
           !transaction_excuses(transaction, unit->id);
}

void probe_units(const Places *places, const State *state, const Transaction *transaction,
                 ChangeView *view)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(config_freep) Config *config = config_load(places, &mistakes);
    VECTOR(Question) questions = {0};

    if (!config)
        return;
    VECTOR_FOREACH(unit, config->units)
        VECTOR_FOREACH(probe, unit->probes)
            if (probe->role == ROLE_READINESS && probe->per != PER_ON_DEMAND &&
                speaks_for(state, transaction, unit)) {
                VECTOR_PUSH(questions, (Question){probe->spec});
                VECTOR_PUSH(view->units,
                            (UnitHealth){xstrdup(unit->id), .observed_at = USEC_INFINITY});
            }

    int r = ask_all(&config->settings, questions.items, questions.n);
    for (size_t i = 0; i < questions.n; i++) {
        view->units.items[i].detail = questions.items[i].failure;
        view->units.items[i].health = questions.items[i].failure ? HEALTH_FAILING : HEALTH_PASSING;
    }
    if (r < 0)
        change_view_done(view);
    VECTOR_CLEAR(questions);
}
