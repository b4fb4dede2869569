#include "core/daemon/changes.h"

#include "base/log.h"
#include "base/timer.h"
#include "core/daemon/changes-private.h"
#include "core/daemon/reports.h"

/* While a change is under way, however many probes report meanwhile. */
#define ROUND (50 * USEC_PER_MSEC)
#define LOOK_SPACING USEC_PER_SEC

static bool starts_after_logins(const Changes *changes, const Unit *unit)
{
    return unit->config->systemd && (strv_contains(changes->later, unit->config->systemd) ||
                                     strv_contains(changes->later, unit->service.name));
}

static bool waits_for_logins(const Changes *changes, const Unit *unit)
{
    VECTOR_FOREACH(dependency, unit->dependencies)
        if (starts_after_logins(changes, *dependency))
            return true;
    return starts_after_logins(changes, unit);
}

static Health health_of(const Unit *unit)
{
    if (unit->status == STATUS_RUNNING)
        return HEALTH_PASSING;
    /* A dependency that is still being asked may turn out to be the cause. */
    if (unit->trouble && !unit_cause(unit) && unit->below.oldest_evidence < unit->failure_began)
        return HEALTH_DOUBTFUL;
    return unit->trouble || unit->status == STATUS_STOPPED ? HEALTH_FAILING : HEALTH_DOUBTFUL;
}

/* Whether it fails as it would on a machine that has lost its network. A refusal is an answer. */
static bool is_out_of_reach(const Unit *unit)
{
    const Evidence *evidence = unit->culprit ? &unit->culprit->evidence : NULL;

    return evidence && !outcome_is_good(evidence->outcome) &&
           (evidence->fault == FAULT_UNREACHABLE || evidence->fault == FAULT_RESOLUTION ||
            (evidence->outcome == OUTCOME_TIMEOUT &&
             (evidence->phase == PHASE_RESOLVE || evidence->phase == PHASE_CONNECT)));
}

static char *describe_trouble(const Unit *unit, const Unit *unreached)
{
    _cleanup_free_ char *own = unit->status == STATUS_RUNNING ? NULL : unit_describe(unit);

    return unreached
               ? xasprintf("%s, and %s cannot be reached", own ?: "its probes fail", unreached->id)
               : TAKE_PTR(own);
}

static void add_unit(const Changes *changes, ChangeView *view, const Unit *unit)
{
    const Unit *cause = unit_cause(unit);
    bool external = cause && cause->config->external, cut_off = external && is_out_of_reach(cause);

    if (!unit->config->canonical || unit->config->external ||
        (status_is_resting(unit->status) && unit->status != STATUS_STOPPED))
        return;

    VECTOR_PUSH(view->units,
                (UnitHealth){
                    .id = xstrdup(unit->id),
                    .detail = describe_trouble(unit, cut_off ? cause : NULL),
                    .health = health_of(unit),
                    .observed_at = unit->probing ? unit_evidence_asked_at(unit) : USEC_INFINITY,
                    .after_logins = waits_for_logins(changes, unit),
                    .external_cause = external,
                    .cut_off = cut_off,
                });
}

ChangeView changes_view(const Daemon *daemon)
{
    const Changes *changes = daemon->changes;
    usec_t ready_by = changes->started_at + daemon->config->settings.boot.ready_timeout;

    return (ChangeView){
        .ready = !change_state_open(&daemon->state.changes) || daemon->sink.now.clock >= ready_by ||
                 boot_is_ready(daemon->places),
        .admission_asked = changes->admission_asked,
        .storage_low = model_short_of_space(daemon->model),
        .going_to_sleep = daemon->model->circumstances.sleeping,
        .uninspected = !reports_boot_was_inspected(daemon),
    };
}

static void end_collection(Changes *changes, const char *failure)
{
    Collectors collectors = TAKE(changes->collectors, (Collectors){0});

    VECTOR_FOREACH(collector, collectors)
        collector->done(failure, collector->userdata);
    VECTOR_CLEAR(collectors);
}

/* A spell in which nothing could be recorded counts as a crash: nobody was in charge. */
static bool take_charge(Daemon *daemon)
{
    Changes *changes = daemon->changes;
    const char *blocked = daemon->model->circumstances.blocked;

    if (blocked) {
        string_assign(&changes->interruption, blocked);
        end_collection(changes, blocked);
    } else if (changes->interruption) {
        changer_take_over(&changes->changer, changes->interruption);
        string_assign(&changes->interruption, NULL);
    }
    return !blocked;
}

static void look_around(Daemon *daemon)
{
    Changes *changes = daemon->changes;
    const Settings *settings = &daemon->config->settings;
    const UnitState *storage = map_get(&daemon->state.units, STORAGE_TARGET);
    Step step = changer_needs_survey(&changes->changer) ? STEP_SURVEY
                : storage && storage->incident          ? STEP_MEASURE
                                                        : STEP_NONE;

    if (step == STEP_NONE || daemon->sink.now.clock < changes->next_look ||
        (settings->changes.generations.backend == BACKEND_NONE &&
         !change_state_open(&daemon->state.changes)))
        return;
    changes->next_look = daemon->sink.now.clock + LOOK_SPACING;
    runner_look(changes->runner, settings, step);
}

static void start_steps(bool durable, void *userdata)
{
    Daemon *daemon = userdata;

    /* What is not started now is found lost by the next daemon, which is safe. */
    if (daemon->stop_by == 0 && !daemon->model->circumstances.blocked)
        runner_sync(daemon->changes->runner, &daemon->config->settings);
}

/* The sink's time must be up to date. */
static void advance(Daemon *daemon)
{
    Changes *changes = daemon->changes;
    uint64_t seq = daemon->state.seq;

    if (daemon->stop_by != 0 || !take_charge(daemon))
        return;

    _cleanup_(change_view_done) ChangeView view = changes_view(daemon);
    if (changer_is_busy(&changes->changer) || changer_watches_repairs(&changes->changer))
        VECTOR_FOREACH(unit, daemon->model->units)
            add_unit(changes, &view, *unit);

    /* Services that a shutdown stops say nothing of a candidate. */
    if (!daemon->model->circumstances.shutting_down)
        changer_advance(&changes->changer, &view);

    changes->seen_seq = daemon->state.seq;
    look_around(daemon);
    start_steps(true, daemon);
    if (daemon->state.seq != seq)
        daemon_when_durable(daemon, start_steps, daemon);
    if (changer_is_busy(&changes->changer))
        timer_set_after(changes->timer, ROUND);
}

static int on_timer(sd_event_source *source, usec_t now, void *userdata)
{
    /* Or a result that has only just arrived would be judged by the status from before it. */
    model_settle(daemon_model(userdata));
    advance(userdata);
    return 0;
}

Changer *changes_changer(Daemon *daemon)
{
    daemon_sink(daemon);
    take_charge(daemon);
    timer_set_after(daemon->changes->timer, 0);
    return &daemon->changes->changer;
}

void changes_settle(Daemon *daemon, bool tick)
{
    const Changes *changes = daemon->changes;

    if (tick ||
        (changes->seen_seq != daemon->state.seq && changer_watches_repairs(&changes->changer)))
        advance(daemon);
}

void changes_resumed(Daemon *daemon)
{
    changer_resumed(changes_changer(daemon));
}

static void on_probe_wanted(const char *id, usec_t since, void *userdata)
{
    Model *model = ((Daemon *)userdata)->model;

    model_refresh(model, model_unit(model, id), since);
}

static void on_agent_unwanted(uint64_t agent, void *userdata)
{
    runner_end_agent(((Daemon *)userdata)->changes->runner, agent);
}

static void on_step_ending(void *userdata)
{
    changes_changer(userdata);
}

static void on_step_ended(Step step, const StepResult *result, void *userdata)
{
    Daemon *daemon = userdata;
    const char *failure = result->outcome == STEP_DONE ? NULL : result->detail;

    if (step == STEP_COLLECT)
        end_collection(daemon->changes, failure);
    else if (step == STEP_SURVEY && failure)
        log_warning("Cannot tell which generation was booted: %s", failure);
    else
        daemon_tick_soon(daemon); /* Repairs may be free to go on. */
}

void changes_reload(Daemon *daemon)
{
    const Settings *settings = &daemon->config->settings;
    const GenerationSettings *generations = &settings->changes.generations;

    daemon->changes->changer.times = (ChangeTimes){
        .tick = settings->tick,
        .settle = generations->settle,
        .timeout = generations->timeout,
        .lease = generations->lease,
        .ready_timeout = settings->boot.ready_timeout,
        .confirm_after = settings->boot.confirm_after,
    };
}

void changes_start(Daemon *daemon)
{
    Changes *changes = daemon->changes = new0(Changes, 1);

    changes->changer = (Changer){
        .sink = daemon_sink(daemon),
        .probe = on_probe_wanted,
        .end_agent = on_agent_unwanted,
        .userdata = daemon,
    };
    changes->runner = runner_new(daemon->event, daemon->places, daemon->store, &changes->changer,
                                 &(RunnerCallbacks){on_step_ending, on_step_ended, daemon});
    changes->timer = timer_new(daemon->event, on_timer, daemon);
    changes->started_at = daemon->sink.now.clock;
    changes->interruption = xstrdup("the daemon restarted");
    changes_reload(daemon);
    changes_changer(daemon);
}

void changes_stop(Daemon *daemon)
{
    Changes *changes = daemon->changes;

    end_collection(changes, "planariad is stopping");
    runner_free(changes->runner);
    sd_event_source_disable_unref(changes->timer);
    tokens_done(&changes->tokens);
    strv_free(changes->later);
    free(changes->interruption);
    free(TAKE_PTR(daemon->changes));
}

bool changes_can_collect(const Daemon *daemon)
{
    const ChangeSettings *settings = &daemon->config->settings.changes;

    return settings->generations.backend != BACKEND_NONE || settings->gc_commands.n > 0;
}

void changes_collect_for(Daemon *daemon, const Actor *actor, bool emergency, Collector collector)
{
    changer_collect(changes_changer(daemon), actor, emergency);
    VECTOR_PUSH(daemon->changes->collectors, collector);
    daemon_when_durable(daemon, start_steps, daemon);
}

void changes_collect(Daemon *daemon, bool emergency,
                     void (*done)(const char *failure, void *userdata), void *userdata)
{
    changes_collect_for(daemon, NULL, emergency, (Collector){done, userdata});
}
