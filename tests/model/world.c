#include "tests/model/world.h"

#include "base/strv.h"
#include "tests/manifest/loading.h"
#include "tests/model/seeds.h"

#define TICK SECONDS(5)
#define SETTINGS "builtin_units: false\nnotify: [{command: [/bin/true]}]\n"

#define insist(world, condition, id)                                                            \
    SEED_INSIST((world)->seed, condition, "%s, at %s: %s", id, FORMAT_DURATION((world)->awake), \
                #condition)

const Actor administrator = {.administrator = true};

/* An effect on its way. */
struct Pending {
    Effect effect;
    char *text; /* The unit's id, or the notice. */
    uint64_t seq;
    usec_t ordered_at;
    usec_t due;
    bool started;
    bool hung;
    bool by_hand;
};

static usec_t steady_now(const World *world)
{
    return world->boottime + world->state.clock_offset;
}

Model *world_model(World *world)
{
    world->sink.now = (Moment){steady_now(world), world->realtime};
    return world->model;
}

Unit *world_unit(World *world, const char *id)
{
    return model_unit(world_model(world), id);
}

Service *world_service(World *world, const char *id)
{
    Service *service = map_get(&world->services, id);

    if (!service) {
        service = new0(Service, 1);
        *service = (Service){xstrdup(id), .phase = SERVICE_ACTIVE, .invocation = 1};
        map_put(&world->services, service);
    }
    return service;
}

/* Looking it up by name each time would take an eighth of a simulation. */
static Service *service_of(World *world, Unit *unit)
{
    if (!unit->watcher)
        unit->watcher = world_service(world, unit->id);
    return unit->watcher;
}

static void report_phase(World *world, Service *service)
{
    Unit *unit = world_unit(world, service->id);

    if (!unit || !unit->config->systemd)
        return;
    if (service->phase != SERVICE_ACTIVE && service->troubled_since == 0)
        service->troubled_since = steady_now(world);
    model_service_changed(world->model, unit,
                          &(ServiceState){service->phase, service->invocation,
                                          world->boottime - service->started_at});
}

void world_set_phase(World *world, const char *id, ServicePhase phase)
{
    Service *service = world_service(world, id);

    if (phase == SERVICE_ACTIVE) {
        service->invocation++;
        service->started_at = world->boottime;
        if (service->ailment == SICK || service->ailment == HUNG)
            service->ailment = WELL;
    }
    service->phase = phase;
    report_phase(world, service);
}

static bool is_down(const Service *service)
{
    return service->phase != SERVICE_ACTIVE ||
           (service->ailment != WELL && service->ailment != UNASKABLE && service->ailment != SLOW &&
            !service->only_probe);
}

static bool has_dependency_down(World *world, const UnitConfig *unit)
{
    VECTOR_FOREACH(edge, unit->edges)
        if (edge->confidence >= CONFIDENCE_TRAVERSABLE &&
            (is_down(world_service(world, edge->unit)) ||
             has_dependency_down(world, config_find_unit(world->config, edge->unit))))
            return true;
    return false;
}

static void check_dependencies(World *world, const Service *service, const UnitConfig *unit)
{
    VECTOR_FOREACH(edge, unit->edges) {
        const Service *dependency = world_service(world, edge->unit);

        if (edge->confidence < CONFIDENCE_TRAVERSABLE)
            continue;
        insist(world, dependency->phase == SERVICE_ACTIVE, service->id);
        insist(world, outcome_is_good(dependency->last_outcome), service->id);
        insist(world, dependency->last_asked_at >= service->troubled_since, service->id);
        check_dependencies(world, service, config_find_unit(world->config, edge->unit));
    }
}

static void check_repair(World *world, const Unit *unit)
{
    const Service *service = world_service(world, unit->id);
    bool dead = service->phase == SERVICE_DEAD || service->phase == SERVICE_PULLED_DOWN;
    bool hung = service->timeouts >= UNKNOWNS_MAX && world->canary_calm;
    bool failing = service->last_outcome == OUTCOME_FAIL || service->only_probe;
    unsigned in_window = 1;

    for (size_t i = service->repairs_forgiven; i < service->repairs.n; i++)
        in_window += service->repairs.items[i] + unit->config->budget_window > world->awake;

    insist(world, in_window <= unit->config->budget_repairs, unit->id);
    insist(world, dead || (service->phase == SERVICE_ACTIVE && (hung || failing)), unit->id);
    insist(world, !state_hold(&world->state, unit->id) && !state_hold(&world->state, NULL),
           unit->id);
    insist(world, !unit->state->override && !unit->config->external, unit->id);
    check_dependencies(world, service, unit->config);
}

static ProbeResult result_for(World *world, const Probe *probe)
{
    static const Outcome outcomes[AILMENT_COUNT] = {
        [SICK] = OUTCOME_FAIL,      [HUNG] = OUTCOME_TIMEOUT,    [BROKEN] = OUTCOME_FAIL,
        [SILENT] = OUTCOME_TIMEOUT, [UNASKABLE] = OUTCOME_ERROR, [UNRESOLVED] = OUTCOME_FAIL,
        [SLOW] = OUTCOME_WARN};
    const Service *service = service_of(world, probe->unit);
    Ailment ailment = !service->only_probe || streq(service->only_probe, probe->config->name)
                          ? service->ailment
                          : WELL;
    ProbeResult result = {outcomes[ailment], ailment == UNRESOLVED ? FAULT_RESOLUTION : FAULT_OTHER,
                          PHASE_READ, .detail = "as made up"};

    if (probe->spec->kind == PROBE_PROCESS)
        result.pid = (pid_t)service->invocation;
    if (world->overloaded)
        result.outcome = OUTCOME_TIMEOUT;
    else if (outcome_is_good(result.outcome) &&
             (service->phase != SERVICE_ACTIVE || has_dependency_down(world, probe->unit->config)))
        result.outcome = OUTCOME_FAIL;
    return result;
}

static void drop_probe(World *world, const Probe *probe)
{
    for (size_t i = world->pending.n; i-- > 0;)
        if (world->pending.items[i].effect.probe == probe)
            VECTOR_REMOVE(world->pending, &world->pending.items[i]);
}

static void on_effect(const Effect *effect, void *userdata)
{
    World *world = userdata;
    Pending pending = {*effect, .seq = world->state.seq, .ordered_at = world->awake,
                       .by_hand = world->person_asks,
                       .due = world->boottime + 1000 + random_below(&world->random, 20000)};

    if (effect->kind == EFFECT_DROP_PROBE)
        drop_probe(world, effect->probe);
    if (effect->kind == EFFECT_DROP_PROBE || effect->kind == EFFECT_UNWATCH)
        return;

    if (effect->kind == EFFECT_PROBE) {
        service_of(world, effect->probe->unit)->asked++;
        if (result_for(world, effect->probe).outcome == OUTCOME_TIMEOUT)
            pending.due += effect->probe->spec->timeout;
    } else if (effect->kind == EFFECT_NOTIFY) {
        pending.text = xasprintf("%s %s", effect->notice->event, effect->notice->target);
    } else if (effect->unit) {
        pending.text = xstrdup(effect->unit->id);
        if (effect->id != 0 && !world->person_asks)
            check_repair(world, effect->unit);
    }
    VECTOR_PUSH(world->pending, pending);
}

static void answer_probe(World *world, Probe *probe)
{
    Service *service = service_of(world, probe->unit);
    ProbeResult result = result_for(world, probe);

    if (probe_is_readiness(probe)) {
        service->last_outcome = result.outcome;
        service->last_asked_at = probe->asked_at;
        service->timeouts = result.outcome == OUTCOME_TIMEOUT ? service->timeouts + 1 : 0;
        if (!outcome_is_good(result.outcome) && service->troubled_since == 0)
            service->troubled_since = steady_now(world);
    }
    model_probe_done(world->model, probe, &result);
}

static void report_end(World *world, const Pending *pending, const char *failure)
{
    if (pending->effect.agent != 0)
        model_agent_ended(world->model, pending->effect.agent, failure);
    else
        model_repair_done(world->model, pending->text, pending->effect.id, failure);
}

static bool notice_fails(const World *world, const char *notice)
{
    return world->notices_fail ||
           (world->refused_notices && strstr(notice, world->refused_notices));
}

/* Returns whether it has more to do. */
static bool act(World *world, Pending *pending)
{
    const Effect *effect = &pending->effect;
    Service *service = effect->kind == EFFECT_NOTIFY ? NULL : world_service(world, pending->text);

    if (!service && world->notice_timeout != 0 && !pending->started && !pending->hung &&
        notice_fails(world, pending->text)) {
        pending->hung = true;
        pending->due = world->boottime + world->notice_timeout;
        return true;
    }
    if (!pending->started) {
        if (store_status(world->store)->usage.head.seq < pending->seq &&
            store_flush(world->store) < 0) {
            model_repair_refund(world->model, pending->text, effect->id);
            report_end(world, pending, "not durable");
            return false;
        }
        if (!service && !notice_fails(world, pending->text))
            strv_add(&world->notices, pending->text);
        if (service && effect->id != 0 && !pending->by_hand)
            VECTOR_PUSH(service->repairs, pending->ordered_at);
        world->last_acted_on = MAX(world->last_acted_on, effect->id);
        pending->started = true;
        pending->due =
            world->boottime + (service && service->repair_hangs ? USEC_PER_HOUR : 100000);
        return true;
    }

    if (service)
        world_set_phase(world, service->id,
                        effect->kind == EFFECT_STOP ? SERVICE_STOPPED : SERVICE_ACTIVE);
    report_end(world, pending,
               !service && notice_fails(world, pending->text) ? "nobody answers" : NULL);
    return false;
}

static void carry_out(World *world, Pending pending)
{
    switch (pending.effect.kind) {
    case EFFECT_WATCH:
        world_service(world, pending.text)->watched++;
        report_phase(world, world_service(world, pending.text));
        break;
    case EFFECT_PROBE:
        answer_probe(world, pending.effect.probe);
        break;
    case EFFECT_CANARY:
        world->canary_calm = !world->overloaded;
        model_canary_done(world->model, world->overloaded);
        break;
    default:
        if (act(world, &pending)) {
            VECTOR_PUSH(world->pending, pending);
            return;
        }
    }
    free(pending.text);
}

static void pass_time(World *world, usec_t duration)
{
    world->boottime += duration;
    world->realtime += duration;
}

static usec_t settle(World *world)
{
    usec_t wake = model_settle(world_model(world));

    insist(world, wake > steady_now(world), "the model");
    VECTOR_FOREACH(unit, world->model->units)
        if ((*unit)->status == STATUS_RUNNING)
            service_of(world, *unit)->troubled_since = 0;
    return wake - steady_now(world);
}

void world_run(World *world, usec_t duration)
{
    for (usec_t end = world->awake + duration; world->awake < end;) {
        usec_t wait = settle(world), until_tick = TICK - world->awake % TICK;
        Pending *first = NULL;

        wait = MIN(wait, MIN(until_tick, end - world->awake));
        VECTOR_FOREACH(pending, world->pending)
            if (usec_sub(pending->due, world->boottime) <= wait &&
                (!first || pending->due < first->due))
                first = pending;
        if (first)
            wait = usec_sub(first->due, world->boottime);

        pass_time(world, wait);
        world->awake += wait;
        if (wait == until_tick)
            model_tick(world_model(world));
        if (first) {
            Pending next = *first;

            VECTOR_REMOVE(world->pending, first);
            world_model(world);
            carry_out(world, next);
        }
    }
    model_tick(world_model(world));
    settle(world);
}

static void on_record(const Record *record, void *userdata)
{
    store_append(((World *)userdata)->store, record);
}

static bool agent_still_runs(const World *world, uint64_t id)
{
    VECTOR_FOREACH(pending, world->pending)
        if (pending->effect.agent == id)
            return true;
    return false;
}

static void start_daemon(World *world)
{
    _cleanup_free_ char *boot_id = xasprintf("boot %u", world->boot);

    ck_assert_int_eq(store_open_io(NULL, fake_disk_io(world->disk), JOURNAL_SIZE_MIN, &world->state,
                                   NULL, &world->store),
                     0);
    insist(world, store_status(world->store)->health == STORE_OK,
           store_status(world->store)->problem);
    insist(world, world->state.seq >= world->last_acted_on, "the journal");

    world->sink = (Sink){.state = &world->state, .write = on_record, .userdata = world};
    bool rebooted = sink_start_clock(&world->sink, boot_id, world->boottime, world->realtime) &&
                    world->boot > 0;
    world->model = model_new(&world->sink, rebooted, on_effect, world);
    model_configure(world->model, world->config, &world->conditions);
    for (size_t i = world->state.agents.n; i-- > 0;)
        if (!agent_still_runs(world, world->state.agents.items[i].id))
            model_agent_ended(world->model, world->state.agents.items[i].id, "lost");
}

static void stop_daemon(World *world, bool keep_running_effects)
{
    world->model = model_free(world->model);
    world->store = store_free(world->store);
    state_done(&world->state);
    world->canary_calm = false;
    for (size_t i = world->pending.n; i-- > 0;) {
        Pending *pending = &world->pending.items[i];

        if (!pending->started || !keep_running_effects) {
            free(pending->text);
            VECTOR_REMOVE(world->pending, pending);
        }
    }
}

void world_crash(World *world, bool reboot)
{
    _cleanup_free_ Service **services = map_entries(&world->services);

    stop_daemon(world, !reboot);
    fake_disk_fail(world->disk, 0, 0, 0);
    if (reboot) {
        fake_disk_power_cut(world->disk);
        world->boot++;
        world->boottime = SECONDS(10);
        world->realtime += SECONDS(10);
        world->awake += SECONDS(10);
    }
    for (Service **service = services; *service; service++) {
        (*service)->troubled_since = 0;
        if (reboot)
            **service = (Service){(*service)->id,
                                  (*service)->ailment,
                                  (*service)->only_probe,
                                  SERVICE_ACTIVE,
                                  (*service)->invocation + 1,
                                  world->boottime,
                                  .repairs = (*service)->repairs,
                                  .repairs_forgiven = (*service)->repairs_forgiven};
    }
    start_daemon(world);
}

void world_suspend(World *world, usec_t duration)
{
    pass_time(world, duration);
    model_resumed(world_model(world), duration);
    store_flush(world->store);
}

void world_reload(World *world, const char *manifest)
{
    _cleanup_config_ Config *old = world->config;

    world->config = must_config(SETTINGS, manifest);
    model_configure(world_model(world), world->config, &world->conditions);
}

void world_clear(World *world, const char *id)
{
    Service *service = world_service(world, id);

    model_clear(world_model(world), world_unit(world, id), &administrator);
    service->repairs_forgiven = service->repairs.n;
    VECTOR_FOREACH(pending, world->pending)
        pending->by_hand |= streq(pending->text, id);
}

void world_repair_by_hand(World *world, const char *id)
{
    world->person_asks = true;
    model_repair_now(world_model(world), world_unit(world, id), &administrator);
    world->person_asks = false;
}

const char *world_notices(const World *world)
{
    static char *joined;

    free(joined);
    return joined = strv_join(world->notices, ", ");
}

World *world_new(uint64_t seed, const char *manifest)
{
    World *world = new0(World, 1);

    *world = (World){seed,
                     {seed},
                     USEC_PER_DAY,
                     20000 * USEC_PER_DAY,
                     .disk = fake_disk_new(seed),
                     .config = must_config(SETTINGS, manifest)};
    start_daemon(world);
    return world;
}

static void service_free(void *entry)
{
    Service *service = entry;

    VECTOR_CLEAR(service->repairs);
    free(service->id);
    free(service);
}

World *world_free(World *world)
{
    stop_daemon(world, false);
    VECTOR_CLEAR(world->pending);
    map_clear(&world->services, service_free);
    fake_disk_free(world->disk);
    config_free(world->config);
    strv_free(world->notices);
    free(world);
    return NULL;
}
