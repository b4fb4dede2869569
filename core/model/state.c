/* Looking things up in the state, and freeing it. */
#include "core/model/state-private.h"

#include "base/strv.h"

const char *const incident_type_names[] = {"unit", "diagnostic", "storage", "integrity",
                                           "recovery"};
const char *const incident_phase_names[] = {"open", "cooling", "closed"};

UnitState *state_unit(State *state, const char *id)
{
    UnitState *unit = map_get(&state->units, id);

    if (!unit) {
        unit = new0(UnitState, 1);
        unit->id = xstrdup(id);
        map_put(&state->units, unit);
    }
    return unit;
}

void unit_state_forget(UnitState *unit)
{
    VECTOR_FOREACH(probe, unit->probes)
        free(probe->name);
    VECTOR_CLEAR(unit->probes);
    VECTOR_CLEAR(unit->charges);
    free(unit->repair.action);
    free(unit->repair.detail);
    unit->repair = (Repair){0};
    unit->owed_start = false;
}

static void unit_state_free(void *pointer)
{
    UnitState *unit = pointer;

    unit_state_forget(unit);
    override_free(unit->override);
    free(unit->id);
    free(unit);
}

void state_release_unit(State *state, const char *id)
{
    UnitState *unit = map_get(&state->units, id);

    if (!unit || unit->probes.n > 0 || unit->charges.n > 0 || unit->repair.id != 0 ||
        unit->override || unit->owed_start || unit->incident || unit->hold)
        return;
    map_remove(&state->units, id);
    unit_state_free(unit);
}

/* The place of the first probe whose name is not below this one. */
static size_t probe_place(const UnitState *unit, const char *name)
{
    size_t low = 0, high = unit->probes.n;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (strcmp(unit->probes.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ProbeMemory *unit_state_probe(const UnitState *unit, const char *name)
{
    size_t i = probe_place(unit, name);

    return i < unit->probes.n && streq(unit->probes.items[i].name, name) ? &unit->probes.items[i]
                                                                         : NULL;
}

ProbeMemory *unit_state_add_probe(UnitState *unit, const char *name)
{
    size_t i = probe_place(unit, name);
    ProbeMemory *last = VECTOR_PUSH(unit->probes, (ProbeMemory){0}), *slot = &unit->probes.items[i];

    memmove(slot + 1, slot, (last - slot) * sizeof *slot);
    *slot = (ProbeMemory){xstrdup(name)};
    return slot;
}

static int compare_id(const void *key, const void *item)
{
    uint64_t wanted = *(const uint64_t *)key, id = **(const uint64_t *const *)item;

    return (wanted > id) - (wanted < id);
}

void *find_by_id(void *items, size_t n, uint64_t id)
{
    return n > 0 ? bsearch(&id, items, n, sizeof(void *), compare_id) : NULL;
}

Incident *state_incident(const State *state, uint64_t id)
{
    Incident **slot = find_by_id(state->incidents.items, state->incidents.n, id);

    return slot ? *slot : NULL;
}

Notice *state_notice(const State *state, uint64_t id)
{
    Notice **slot = find_by_id(state->notices.items, state->notices.n, id);

    return slot ? *slot : NULL;
}

AgentState *state_agent(const State *state, uint64_t id)
{
    VECTOR_FOREACH(agent, state->agents)
        if (agent->id == id)
            return agent;
    return NULL;
}

Hold *state_hold(const State *state, const char *unit)
{
    const UnitState *held = map_get(&state->units, unit);

    return !unit ? state->machine_hold : held ? held->hold : NULL;
}

bool notice_was_delivered(const Notice *notice, uint64_t channel)
{
    VECTOR_FOREACH(delivered, notice->delivered)
        if (*delivered == channel)
            return true;
    return false;
}

Override *override_free(Override *override)
{
    if (override) {
        free(override->boot_id);
        free(override->reason);
        free(override);
    }
    return NULL;
}

static void affected_free(void *entry)
{
    free(*(char **)entry);
    free(entry);
}

void incident_free(Incident *incident)
{
    free(incident->target);
    free(incident->detail);
    map_clear(&incident->affected, affected_free);
    strv_free(incident->withheld);
    free(incident);
}

void hold_free(Hold *hold)
{
    free(hold->unit);
    free(hold->reason);
    free(hold);
}

void agent_state_done(AgentState *agent)
{
    free(agent->purpose);
    free(agent->unit);
}

void notice_free(Notice *notice)
{
    free(notice->event);
    free(notice->target);
    free(notice->summary);
    VECTOR_CLEAR(notice->delivered);
    free(notice);
}

void state_done(State *state)
{
    map_clear(&state->units, unit_state_free);
    VECTOR_FOREACH(incident, state->incidents)
        incident_free(*incident);
    VECTOR_FOREACH(incident, state->closed)
        incident_free(*incident);
    VECTOR_FOREACH(hold, state->holds)
        hold_free(*hold);
    VECTOR_FOREACH(agent, state->agents)
        agent_state_done(agent);
    VECTOR_FOREACH(notice, state->notices)
        notice_free(*notice);
    VECTOR_CLEAR(state->incidents);
    VECTOR_CLEAR(state->closed);
    VECTOR_CLEAR(state->holds);
    VECTOR_CLEAR(state->agents);
    VECTOR_CLEAR(state->notices);
    free(state->boot_id);
    free(state->desired_digest);
    change_state_done(&state->changes);
    *state = (State){0};
}
