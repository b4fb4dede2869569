/* Which units exist and are desired, given the configuration and who is logged in. */
#include "base/strv.h"
#include "core/model/model-private.h"
#include "core/targets.h"

static void probe_free(Model *model, Probe *probe)
{
    EFFECT(model, EFFECT_DROP_PROBE, .probe = probe);
    heap_set(&model->probe_queue, &probe->next_run, USEC_INFINITY);
    probe_spec_unref(probe->spec);
    free(probe->evidence.detail);
    free(probe);
}

static void forget_service(Unit *unit)
{
    free((char *)unit->service.detail);
    free((char *)unit->service.name);
    strv_free(unit->service.requires);
    unit->service = (ServiceState){0};
    unit->invocation = 0;
}

static void unit_free(Model *model, Unit *unit)
{
    VECTOR_FOREACH(probe, unit->probes)
        probe_free(model, *probe);
    VECTOR_CLEAR(unit->probes);
    EFFECT(model, EFFECT_UNWATCH, .unit = unit);
    heap_set(&model->wake_queue, &unit->wake, USEC_INFINITY);
    if (model->hang_repair == unit)
        model->hang_repair = NULL;
    map_remove(&model->units_by_id, unit->id);
    forget_service(unit);
    VECTOR_CLEAR(unit->dependencies);
    free(unit->session);
    free(unit->id);
    free(unit);
}

static ProbeSpec *spec_for(const Unit *unit, ProbeSpec *configured)
{
    if (!unit->instance)
        return probe_spec_ref(configured);

    ProbeSpec *spec = probe_spec_copy(configured);
    spec->as_user = true;
    spec->uid = unit->uid;
    string_assign(&spec->session, unit->session);
    return spec;
}

/* The probe that already asks this same question, which keeps its evidence, or a new one. */
static Probe *take_probe(Unit *unit, Map *old_probes, const ProbeConfig *config)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = spec_for(unit, config->spec);
    Probe *probe = map_get(old_probes, config->name);

    if (probe && probe_spec_equal(probe->spec, spec)) {
        map_remove(old_probes, config->name);
    } else {
        probe = new0(Probe, 1);
        *probe = (Probe){.unit = unit,
                         .spec = TAKE_PTR(spec),
                         .fingerprint = probe_spec_fingerprint(config->spec)};
    }
    probe->name = config->name;
    probe->config = config;
    return probe;
}

static void bind_unit(Model *model, Unit *unit, const UnitConfig *config)
{
    bool other_service = !unit->config || !streq(unit->config->systemd, config->systemd) ||
                         unit->config->user_scope != config->user_scope;
    Map old_probes = {0};

    VECTOR_FOREACH(probe, unit->probes)
        map_put(&old_probes, *probe);
    VECTOR_CLEAR(unit->probes);
    VECTOR_FOREACH(probe, config->probes)
        VECTOR_PUSH(unit->probes, take_probe(unit, &old_probes, probe));

    _cleanup_free_ Probe **dropped = map_entries(&old_probes);
    map_clear(&old_probes, NULL);
    for (Probe **probe = dropped; *probe; probe++) {
        if ((*probe)->spec->kind == PROBE_PROCESS && !config->systemd)
            unit->invocation = 0;
        probe_free(model, *probe);
    }
    unit->culprit = NULL;
    unit->config = config;

    if (other_service) {
        forget_service(unit);
        unit->service_since = model_now(model);
        EFFECT(model, EFFECT_WATCH, .unit = unit);
    }
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_desired(const Model *model, const Unit *unit)
{
    const Conditions *conditions = &model->conditions;

    if (unit->config->user_scope && !unit->instance)
        return false;
    switch (unit->config->desired) {
    case DESIRED_SESSION:
        return conditions->sessions.n > 0;
    case DESIRED_GRAPHICAL_SESSION:
        VECTOR_FOREACH(session, conditions->sessions)
            if (session->graphical)
                return true;
        return false;
    case DESIRED_ON_AC:
        return !conditions->on_battery;
    case DESIRED_DEVICE:
        return model->n_units_with_device > 0 &&
               bsearch(&unit->config->id, conditions->units_with_device, model->n_units_with_device,
                       sizeof(char *), compare_ids);
    default:
        return true;
    }
}

/* A unit met for the first time has most likely been up for long, and a failure is shown at once.
 * It gets its grace where there is reason to think that it is starting. */
static void meet_unit(Model *model, Unit *unit)
{
    const Repair *repair = &unit->state->repair;

    /* An earlier daemon's repair of a hang is still the only one that may run. */
    if (repair->running && unit_open_incident(unit) &&
        unit->state->incident->type == INCIDENT_DIAGNOSTIC)
        model->hang_repair = unit;
    unit->status = STATUS_UNKNOWN;
    unit->desired = is_desired(model, unit);
    if (model->new_boot || unit->config->grace_given || unit->config->desired != DESIRED_ALWAYS ||
        unit->instance)
        unit_begin(model, unit, model_now(model));
    else if (repair->succeeded)
        unit_begin(model, unit, repair->finished_at);
}

static void enrol(Model *model, const UnitConfig *config, const Session *session)
{
    bool per_session = session && config->desired == DESIRED_GRAPHICAL_SESSION;
    _cleanup_free_ char *id = !session ? xstrdup(config->id)
                              : per_session
                                  ? xasprintf("%s@%u.%s", config->id, session->uid, session->id)
                                  : xasprintf("%s@%u", config->id, session->uid);
    Unit *unit = model_unit(model, id);
    bool known = unit;

    if (!known) {
        unit = new0(Unit, 1);
        unit->state = state_unit(model->sink->state, id);
        unit->id = TAKE_PTR(id);
        unit->instance = session;
        unit->uid = session ? session->uid : 0;
        unit->session = per_session ? xstrdup(session->id) : NULL;
        map_put(&model->units_by_id, unit);
    }
    unit->mark = true;
    if (unit->config != config)
        bind_unit(model, unit, config);
    if (!known)
        meet_unit(model, unit);
}

/* An instance's probes run as its user, and none ever runs as root. */
static bool has_instance_for(const UnitConfig *config, const Session *session)
{
    return config->user_scope && (session->uid != 0 || config->probes.n == 0) &&
           (session->graphical || config->desired != DESIRED_GRAPHICAL_SESSION);
}

/* A user-scoped unit that has no instance is listed under its own id, as inactive. */
static void enrol_instances(Model *model, const UnitConfig *config)
{
    size_t instances = 0;

    VECTOR_FOREACH(session, model->conditions.sessions)
        if (has_instance_for(config, session)) {
            enrol(model, config, session);
            instances++;
        }
    if (instances == 0)
        enrol(model, config, NULL);
}

static void forget_departed_probes(Model *model, const UnitState *state, const UnitConfig *config)
{
    _cleanup_free_ bool *kept = new0(bool, state->probes.n + 1);

    VECTOR_FOREACH(probe, config->probes) {
        const ProbeMemory *memory = unit_state_probe(state, probe->name);

        if (memory)
            kept[memory - state->probes.items] = true;
    }
    for (size_t i = state->probes.n; i-- > 0;)
        if (!kept[i]) {
            _cleanup_free_ char *name = xstrdup(state->probes.items[i].name);

            RECORD(model->sink, RECORD_FORGOTTEN, .unit = state->id, .probe = name);
        }
}

/* Drops what the journal remembers of units and probes that are gone. An override stays. */
static void forget_departed(Model *model, UnitState *state)
{
    const Unit *unit = model_unit(model, state->id);
    const UnitConfig *config = unit ? unit->config : config_find_unit(model->config, state->id);
    _cleanup_free_ char *id = xstrdup(state->id);

    if (!unit && state->incident && state->incident->type < INCIDENT_INTEGRITY &&
        !streq(id, STORAGE_TARGET)) {
        _cleanup_free_ char *summary = xasprintf("%s is no longer watched.", id);

        sink_resolve(model->sink, NULL, id, summary);
    }

    if (config) {
        forget_departed_probes(model, state, config);
    } else if (!state->repair.running) {
        if (state->probes.n > 0 || state->charges.n > 0 || state->repair.id != 0 ||
            state->owed_start)
            RECORD(model->sink, RECORD_FORGOTTEN, .unit = id);
        state_release_unit(model->sink->state, id);
    }
}

void roster_update_desired(Model *model)
{
    VECTOR_FOREACH(each, model->units) {
        Unit *unit = *each;
        bool desired = is_desired(model, unit);

        if (desired && !unit->desired)
            unit_begin(model, unit, model_now(model));
        unit->desired = desired;
        VECTOR_FOREACH(probe, unit->probes)
            probe_schedule(model, *probe);
        unit_touch(model, unit);
    }
}

void roster_update(Model *model)
{
    VECTOR_FOREACH(unit, model->units)
        (*unit)->mark = false;
    VECTOR_FOREACH(config, model->config->units)
        enrol_instances(model, config);

    _cleanup_free_ Unit **units = map_entries(&model->units_by_id);
    model->units.n = model->storage.n = model->dirty.n = 0;
    for (Unit **unit = units; *unit; unit++) {
        (*unit)->dirty = false;
        if (!(*unit)->mark) {
            unit_free(model, *unit);
            continue;
        }
        VECTOR_PUSH(model->units, *unit);
        if ((*unit)->config->storage != STORAGE_NONE)
            VECTOR_PUSH(model->storage, *unit);
    }

    _cleanup_free_ UnitState **states = map_entries(&model->sink->state->units);
    for (UnitState **state = states; *state; state++)
        forget_departed(model, *state);

    diagnosis_link(model);
    roster_update_desired(model);
}

void roster_free(Model *model)
{
    VECTOR_FOREACH(unit, model->units)
        unit_free(model, *unit);
    VECTOR_CLEAR(model->units);
    VECTOR_CLEAR(model->storage);
}
