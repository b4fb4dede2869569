#include "core/act/runner.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/json.h"
#include "core/store/kinds.h"

typedef struct Running {
    Runner *runner;
    uint64_t id;
    Step step;
    Agent *agent;
} Running;

struct Runner {
    sd_event *event;
    const Places *places;
    Store *store;
    Changer *changer;
    RunnerCallbacks callbacks;
    uint64_t inherited; /* Agents up to this id were asked for by an earlier process. */
    VECTOR(Running *) running;
};

Runner *runner_new(sd_event *event, const Places *places, Store *store, Changer *changer,
                   const RunnerCallbacks *callbacks)
{
    Runner *runner = new0(Runner, 1);

    *runner = (Runner){event, places, store, changer, *callbacks, changer->sink->state->seq};
    return runner;
}

Runner *runner_free(Runner *runner)
{
    if (!runner)
        return NULL;
    VECTOR_FOREACH(running, runner->running) {
        agent_free((*running)->agent);
        free(*running);
    }
    VECTOR_CLEAR(runner->running);
    free(runner);
    return NULL;
}

bool boot_is_ready(const Places *places)
{
    _cleanup_free_ char *path = xasprintf("%s/run/nologin", places->home ?: "");

    return access(path, F_OK) < 0;
}

static Running **find_running(const Runner *runner, uint64_t id)
{
    VECTOR_FOREACH(running, runner->running)
        if ((*running)->id == id)
            return running;
    return NULL;
}

/* Jobs. */

static void set_text(json_t *job, const char *key, const char *text)
{
    if (text)
        json_object_set_new(job, key, json_text(text));
}

static void set_number(json_t *job, const char *key, uint64_t number)
{
    json_object_set_new(job, key, json_integer((json_int_t)number));
}

static json_t *site_to_json(const Settings *settings)
{
    const GenerationSettings *generations = &settings->changes.generations;
    json_t *site = json_object();

    set_number(site, "backend", generations->backend);
    set_text(site, "profile", generations->profile);
    set_text(site, "current", generations->baseline);
    set_text(site, "override_file", generations->override_file);
    set_text(site, "boot_directory", settings->boot.directory);
    set_number(site, "ready_timeout", settings->boot.ready_timeout);
    set_number(site, "timeout", generations->timeout);
    return site;
}

char *runner_describe_site(const Settings *settings, bool rollback)
{
    json_auto_t *site = site_to_json(settings);

    json_object_set_new(site, "rollback", json_boolean(rollback));
    return json_dumps(site, JSON_COMPACT);
}

static void add_transaction(json_t *job, const Transaction *transaction)
{
    /* It names files, which may outlast this journal and its ids. */
    json_object_set_new(
        job, "transaction",
        json_textf("%" PRIu64 "-%" PRIu64, transaction->id, transaction->opened / USEC_PER_SEC));
    set_text(job, "generation", transaction->generation);
    set_text(job, "override", transaction->override);
    set_text(job, "base", transaction->base);
    set_text(job, "entry", transaction->entry);
    set_number(job, "position", transaction->position);
    json_object_set_new(job, "boot", json_boolean(transaction->boot));
    json_object_set_new(job, "activated", json_boolean(transaction->activated));
    json_object_set_new(job, "published", json_boolean(transaction->published));
    json_object_set_new(job, "promoted", json_boolean(transaction->promoted));
}

/* The generations that have become the default since the rollback's target last ran. */
static void add_undone(json_t *job, const ChangeState *changes, const char *target)
{
    json_t *undone = json_array();
    const char *entry = NULL;

    for (size_t i = changes->transactions.n; i-- > 0;) {
        const Transaction *earlier = changes->transactions.items[i];

        if (earlier->state != TXN_COMMITTED)
            continue;
        if (earlier->entry) {
            json_array_append_new(undone, json_text(earlier->generation));
            entry = earlier->entry;
        }
        if (streq(earlier->base, target)) {
            set_text(job, "entry_before_undone", entry);
            break;
        }
    }
    json_object_set_new(job, "undone", undone);
}

static void add_generations(json_t *job, const ChangeState *changes)
{
    const Transaction *open = change_state_open(changes);
    json_t *keep = json_array();

    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        if (changes->marks[mark])
            json_array_append_new(keep, json_text(changes->marks[mark]));
    json_object_set_new(job, "keep", keep);
    set_text(job, "current", changes->marks[MARK_CURRENT]);
    set_text(job, "candidate", open && open->boot ? open->generation : NULL);

    /* While the outcome of a change is open, so is the question of what will be needed. */
    json_object_set_new(job, "prune", json_boolean(!open && !change_state_interlock(changes)));
}

static json_t *describe_job(const Runner *runner, const Settings *settings,
                            const Transaction *transaction)
{
    json_t *job = transaction ? json_loads(transaction->site ?: "", 0, NULL)
                  : settings  ? site_to_json(settings)
                              : NULL;

    job = job ?: json_object();
    set_text(job, "home", runner->places->home);
    add_generations(job, &runner->changer->sink->state->changes);
    if (transaction)
        add_transaction(job, transaction);
    if (transaction && json_get_boolean(job, "rollback"))
        add_undone(job, &runner->changer->sink->state->changes, transaction->generation);
    if (settings) {
        json_t *commands = json_array();

        VECTOR_FOREACH(argv, settings->changes.gc_commands)
            json_array_append_new(commands, json_strv(*argv));
        json_object_set_new(job, "commands", commands);
        json_object_set_new(job, "build", json_strv(settings->changes.generations.build));
    }
    return job;
}

/* Steps find Nix, its store and this instance where the daemon does. */
static char **step_environment(const Places *places)
{
    char **environment = NULL;

    STRV_FOREACH(variable, environ)
        if (startswith(*variable, "PATH=") || startswith(*variable, "NIX_"))
            strv_add(&environment, *variable);
    if (places->home) {
        _cleanup_free_ char *home = xasprintf("PLANARIAN_HOME=%s", places->home);
        strv_add(&environment, home);
    }
    return environment;
}

/* Results. */

/* export is NULL for a generation from before there was one. */
static char *find_unreadable(const Runner *runner, const char *export)
{
    _cleanup_strv_ char **read = export ? strv_split(export, " ") : kinds_original();
    _cleanup_strv_ char **present = store_decisive_kinds(runner->store), **unreadable = NULL;

    STRV_FOREACH(name, present) {
        _cleanup_free_ char *kind = xmemdup(*name, strcspn(*name, "."));

        if (!strv_contains(read, *name) && !strv_contains(unreadable, kind))
            strv_add(&unreadable, *name);
    }
    return strv_join(unreadable, ", ");
}

static StepOutcome outcome_of(const AgentResult *result)
{
    if (result->end != AGENT_EXITED)
        return result->end == AGENT_LOST ? STEP_LOST : STEP_KILLED;
    return result->succeeded               ? STEP_DONE
           : result->exit_status == ENOSPC ? STEP_NO_SPACE
                                           : STEP_FAILED;
}

static void on_agent_done(const AgentResult *result, void *userdata)
{
    _cleanup_free_ Running *running = userdata;
    Runner *runner = running->runner;
    Changer *changer = runner->changer;
    json_auto_t *answer = json_loads(result->output, 0, NULL);
    _cleanup_free_ char *unreadable =
        running->step == STEP_BUILD
            ? find_unreadable(runner, json_get_string(answer, "journal_kinds"))
            : NULL;
    StepResult step = {
        .outcome = outcome_of(result),
        .detail = json_get_string(answer, "detail") ?: result->detail,
        .facts.generation = json_get_string(answer, "generation"),
        .facts.base = json_get_string(answer, "base"),
        .facts.boot_diff = json_get_string(answer, "boot_diff"),
        .facts.override_hash = json_get_string(answer, "override_hash"),
        .facts.base_override_hash = json_get_string(answer, "base_override_hash"),
        .facts.entry = json_get_string(answer, "entry"),
        .facts.position = json_get_integer(answer, "position"),
        .facts.level = json_get_integer(answer, "level"),
        .base_level = json_get_integer(answer, "base_level"),
        .unreadable = unreadable,
    };
    Running **slot = find_running(runner, running->id);

    /* The answer passes through a file, so only a full disk loses that of a step that succeeded. */
    if (step.outcome == STEP_DONE && !answer &&
        (running->step == STEP_BUILD || running->step == STEP_SURVEY)) {
        step.outcome = STEP_NO_SPACE;
        step.detail = "its result could not be saved";
    }

    VECTOR_REMOVE(runner->running, slot);
    runner->callbacks.set_clock(runner->callbacks.userdata);
    if (running->id != 0)
        changer_finish_step(changer, running->id, &step);
    else
        agent_forget(runner->places->run, 0);
    if (running->step == STEP_SURVEY && step.outcome == STEP_DONE)
        changer_survey(changer, step.facts.base, step.facts.generation);
    if (running->step == STEP_MEASURE && step.outcome == STEP_DONE)
        sink_resolve(changer->sink, NULL, STORAGE_TARGET, "there is space again");
    runner->callbacks.finished(running->step, &step, runner->callbacks.userdata);
}

/* Agents. */

static Running *add_running(Runner *runner, uint64_t id, Step step)
{
    Running *running = *VECTOR_PUSH(runner->running, new0(Running, 1));

    *running = (Running){runner, id, step};
    return running;
}

static void start(Runner *runner, const Settings *settings, const Transaction *transaction,
                  Running *running)
{
    json_auto_t *job = describe_job(runner, settings, transaction);
    _cleanup_free_ char *program = places_helper("planarian-step");
    _cleanup_free_ char *input = json_dumps(job, JSON_COMPACT);
    _cleanup_strv_ char **environment = step_environment(runner->places);
    bool slow = settings && (running->step == STEP_BUILD || running->step == STEP_COLLECT);
    AgentCommand command = {
        .argv = STRV(program, step_names[running->step]),
        .environment = environment,
        .input = input,
        .timeout = slow ? settings->changes.generations.build_timeout
                        : (usec_t)json_get_integer(job, "timeout"),
    };

    running->agent = agent_start(runner->event, runner->places->run, running->id, &command,
                                 on_agent_done, running);
}

void runner_sync(Runner *runner, const Settings *settings)
{
    const State *state = runner->changer->sink->state;
    uint64_t durable = store_status(runner->store)->usage.head.seq;

    VECTOR_FOREACH(agent, state->agents) {
        const Transaction *transaction = change_state_transaction(&state->changes, agent->subject);
        Step step = agent_step(agent);
        bool wanted = transaction ? transaction->step == step : step == STEP_COLLECT && settings;

        if (step == STEP_NONE || agent->id > durable || find_running(runner, agent->id))
            continue;

        /* Adopting an agent that never began reports it as lost. */
        Running *running = add_running(runner, agent->id, step);
        if (wanted && agent->id > runner->inherited)
            start(runner, settings, transaction, running);
        else
            running->agent =
                agent_adopt(runner->event, runner->places->run, agent->id, on_agent_done, running);
    }
}

void runner_look(Runner *runner, const Settings *settings, Step step)
{
    const ChangeState *changes = &runner->changer->sink->state->changes;

    if (!find_running(runner, 0))
        start(runner, settings, change_state_open(changes), add_running(runner, 0, step));
}

void runner_end_agent(Runner *runner, uint64_t agent)
{
    Running **running = find_running(runner, agent);

    if (running)
        agent_end((*running)->agent);
}
