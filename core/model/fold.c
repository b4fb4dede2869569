/* The fold: how each record changes the state. */
#include "base/strv.h"
#include "core/model/state-private.h"

static int incident_type_from_record(const Record *record)
{
    return name_lookup(incident_type_names, INCIDENT_TYPE_COUNT, record->type);
}

static int apply_to_probe(UnitState *unit, const Record *record)
{
    if (!record->probe || (record->kind == RECORD_PASSED && record->fingerprint == 0))
        return -EBADMSG;

    ProbeMemory *probe =
        unit_state_probe(unit, record->probe) ?: unit_state_add_probe(unit, record->probe);
    if (record->kind == RECORD_PASSED) {
        probe->passed_as = record->fingerprint;
        probe->passed_for = record->invocation;
    } else {
        probe->warned = record->kind == RECORD_WARNED;
    }

    if (record->kind == RECORD_FORGOTTEN || (probe->passed_as == 0 && !probe->warned)) {
        free(probe->name);
        VECTOR_REMOVE(unit->probes, probe);
    }
    return 0;
}

static int open_incident(State *state, UnitState *unit, const Record *record)
{
    int type = incident_type_from_record(record);
    uint64_t last = state->incidents.n > 0 ? state->incidents.items[state->incidents.n - 1]->id : 0;

    if (type < 0 || unit->incident || record->incident <= last)
        return -EBADMSG;

    unit->incident = new0(Incident, 1);
    *unit->incident = (Incident){
        .id = record->incident,
        .type = type,
        .target = xstrdup(unit->id),
        .detail = xstrdup(record->detail),
        .opened_at = record->clock,
        .repairs = record->repairs,
        .regressions = record->regressions,
        .next_step = record->next_step,
    };
    VECTOR_PUSH(state->incidents, unit->incident);
    return 0;
}

static int start_repair(UnitState *unit, const Record *record)
{
    if (unit->repair.running || record->id == 0 || !record->action)
        return -EBADMSG;
    if (record->incident != 0) {
        if (!unit->incident || unit->incident->id != record->incident)
            return -EBADMSG;
        unit->incident->repairs++;
        unit->incident->next_step = record->next_step;
    }
    free(unit->repair.action);
    free(unit->repair.detail);
    unit->repair = (Repair){record->id, xstrdup(record->action), record->clock, .running = true};
    return 0;
}

static void charge_budget(UnitState *unit, const Record *record)
{
    for (size_t i = unit->charges.n; i-- > 0;)
        if (unit->charges.items[i] < record->clock)
            VECTOR_REMOVE(unit->charges, &unit->charges.items[i]);
    VECTOR_PUSH(unit->charges, record->until);
}

static int apply_to_unit(State *state, UnitState *unit, const Record *record)
{
    switch (record->kind) {
    case RECORD_FORGOTTEN:
        if (record->probe)
            return apply_to_probe(unit, record);
        unit_state_forget(unit);
        return 0;
    case RECORD_INCIDENT_OPENED:
        return open_incident(state, unit, record);
    case RECORD_REPAIR_STARTED:
        return start_repair(unit, record);
    case RECORD_REPAIR_FINISHED:
        if (!unit->repair.running)
            return -EBADMSG;
        unit->repair.running = false;
        unit->repair.finished_at = record->clock;
        unit->repair.succeeded = record->succeeded;
        unit->repair.detail = xstrdup(record->detail);
        return 0;
    case RECORD_BUDGET_CHARGED:
        charge_budget(unit, record);
        return 0;
    case RECORD_BUDGET_REFUNDED:
        unit->charges.n = usec_sub(unit->charges.n, 1);
        if (unit->incident)
            unit->incident->next_step = usec_sub(unit->incident->next_step, 1);
        return 0;
    case RECORD_BUDGET_CLEARED:
        VECTOR_CLEAR(unit->charges);
        if (unit->incident) {
            unit->incident->gave_up = false;
            unit->incident->next_step = 0;
        }
        return 0;
    case RECORD_SUPPRESSED:
        override_free(unit->override);
        unit->override = new0(Override, 1);
        *unit->override = (Override){record->until, xstrdup(record->boot_id),
                                     xstrdup(record->reason), record->uid};
        unit->owed_start = false;
        return 0;
    case RECORD_LIFTED:
        unit->override = override_free(unit->override);
        unit->owed_start = record->start;
        return 0;
    case RECORD_RESTORED:
        unit->owed_start = false;
        return 0;
    default:
        return apply_to_probe(unit, record);
    }
}

static void close_incident(State *state, Incident **slot)
{
    Incident *incident = *slot;

    incident->phase = INCIDENT_CLOSED;
    incident->cools_at = 0;
    state_unit(state, incident->target)->incident = NULL;
    VECTOR_REMOVE(state->incidents, slot);
    VECTOR_PUSH(state->closed, incident);
    if (state->closed.n > CLOSED_INCIDENTS_MAX) {
        incident_free(state->closed.items[0]);
        VECTOR_REMOVE(state->closed, state->closed.items);
    }
}

static int apply_to_incident(State *state, const Record *record)
{
    Incident **slot = find_by_id(state->incidents.items, state->incidents.n, record->incident);
    int type = incident_type_from_record(record);

    if (!slot)
        return -EBADMSG;

    Incident *incident = *slot;
    if (record->kind == RECORD_INCIDENT_CLOSED) {
        close_incident(state, slot);
        return 0;
    }
    if ((incident->phase == INCIDENT_COOLING) != (record->kind == RECORD_INCIDENT_REGRESSED))
        return -EBADMSG;

    switch (record->kind) {
    case RECORD_INCIDENT_AFFECTS:
        if (!record->unit)
            return -EBADMSG;
        if (!map_get(&incident->affected, record->unit))
            map_put(&incident->affected, xmemdup(&(char *){xstrdup(record->unit)}, sizeof(char *)));
        return 0;
    case RECORD_REPAIR_WITHHELD:
        if (!record->verdict)
            return -EBADMSG;
        strv_add(&incident->withheld, record->verdict);
        return 0;
    case RECORD_GAVE_UP:
        incident->gave_up = true;
        return 0;
    case RECORD_INCIDENT_HEALED:
        incident->phase = INCIDENT_COOLING;
        incident->cools_at = record->until;
        incident->gave_up = false;
        incident->withheld = strv_free(incident->withheld);
        return 0;
    default: /* Reclassified, or regressed. */
        if (type < 0)
            return -EBADMSG;
        incident->type = type;
        string_assign(&incident->detail, record->detail);
        if (record->kind == RECORD_INCIDENT_REGRESSED) {
            incident->phase = INCIDENT_OPEN;
            incident->opened_at = record->clock;
            incident->cools_at = incident->next_step = 0;
            incident->regressions++;
        }
        return 0;
    }
}

/* Time asleep refills no budget. */
static void postpone_charges(State *state, usec_t slept)
{
    _cleanup_free_ UnitState **units = map_entries(&state->units);

    for (UnitState **unit = units; *unit; unit++)
        VECTOR_FOREACH(charge, (*unit)->charges)
            *charge = usec_add(*charge, slept);
}

static Hold **hold_place(State *state, const char *unit)
{
    return unit ? &state_unit(state, unit)->hold : &state->machine_hold;
}

static bool remove_hold(State *state, uint64_t id)
{
    Hold **slot = find_by_id(state->holds.items, state->holds.n, id);

    if (!slot)
        return false;
    hold_free(TAKE_PTR(*hold_place(state, (*slot)->unit)));
    VECTOR_REMOVE(state->holds, slot);
    return true;
}

/* It takes the place of an earlier one in the same record, so no crash leaves a gap between. */
static int place_hold(State *state, const Record *record)
{
    const Hold *earlier = state_hold(state, record->unit);

    if (record->id == 0 || find_by_id(state->holds.items, state->holds.n, record->id))
        return -EBADMSG;
    if (earlier)
        remove_hold(state, earlier->id);

    Hold *hold = *hold_place(state, record->unit) = new0(Hold, 1);
    *hold = (Hold){record->id, xstrdup(record->unit), record->until, xstrdup(record->reason),
                   record->uid};
    /* A checkpoint may list them in any order. */
    Hold **slot = VECTOR_PUSH(state->holds, hold);
    for (; slot > state->holds.items && slot[-1]->id > hold->id; slot--)
        slot[0] = slot[-1];
    *slot = hold;
    return 0;
}

static int withdraw(State *state, const Record *record)
{
    return remove_hold(state, record->withdraws) ? 0 : change_state_apply(&state->changes, record);
}

static int apply_to_agent(State *state, const Record *record)
{
    AgentState *agent = state_agent(state, record->id);

    if (record->kind == RECORD_AGENT_STARTED ? agent || !record->purpose : !agent)
        return -EBADMSG;
    if (agent) {
        agent_state_done(agent);
        VECTOR_REMOVE(state->agents, agent);
    } else {
        VECTOR_PUSH(state->agents,
                    (AgentState){record->id, xstrdup(record->purpose), xstrdup(record->unit),
                                 record->subject, record->channel});
    }
    return 0;
}

static int queue_notice(State *state, const Record *record)
{
    if (record->id <= (state->notices.n > 0 ? state->notices.items[state->notices.n - 1]->id : 0))
        return -EBADMSG;

    Notice *notice = new0(Notice, 1);
    *notice = (Notice){
        .id = record->id,
        .incident = record->incident,
        .event = xstrdup(record->event),
        .target = xstrdup(record->unit),
        .summary = xstrdup(record->detail),
        .queued_at = record->clock,
        .time = record->time,
    };
    VECTOR_PUSH(state->notices, notice);
    return 0;
}

static int apply_to_notice(State *state, const Record *record)
{
    Notice **slot = find_by_id(state->notices.items, state->notices.n, record->id);

    if (!slot)
        return -EBADMSG;
    if (record->kind == RECORD_NOTICE_DELIVERED) {
        VECTOR_PUSH((*slot)->delivered, record->channel);
    } else {
        notice_free(*slot);
        VECTOR_REMOVE(state->notices, slot);
    }
    return 0;
}

static int apply_decisive(State *state, const Record *record)
{
    switch (record->kind) {
    case RECORD_BOOTED:
        string_assign(&state->boot_id, record->boot_id);
        state->clock_offset = record->clock_offset;
        return 0;
    case RECORD_PASSED:
    case RECORD_WARNED:
    case RECORD_WARNING_ENDED:
    case RECORD_FORGOTTEN:
    case RECORD_INCIDENT_OPENED:
    case RECORD_REPAIR_STARTED:
    case RECORD_REPAIR_FINISHED:
    case RECORD_BUDGET_CHARGED:
    case RECORD_BUDGET_REFUNDED:
    case RECORD_BUDGET_CLEARED:
    case RECORD_SUPPRESSED:
    case RECORD_LIFTED:
    case RECORD_RESTORED:
        return record->unit ? apply_to_unit(state, state_unit(state, record->unit), record)
                            : -EBADMSG;
    case RECORD_INCIDENT_AFFECTS:
    case RECORD_INCIDENT_RECLASSIFIED:
    case RECORD_REPAIR_WITHHELD:
    case RECORD_GAVE_UP:
    case RECORD_INCIDENT_HEALED:
    case RECORD_INCIDENT_REGRESSED:
    case RECORD_INCIDENT_CLOSED:
        return apply_to_incident(state, record);
    case RECORD_RESUMED:
        postpone_charges(state, record->duration);
        return 0;
    case RECORD_HOLD:
        return place_hold(state, record);
    case RECORD_WITHDRAWAL:
        return withdraw(state, record);
    case RECORD_AGENT_STARTED:
    case RECORD_AGENT_ENDED:
        return apply_to_agent(state, record);
    case RECORD_NOTICE_QUEUED:
        return queue_notice(state, record);
    case RECORD_NOTICE_DELIVERED:
    case RECORD_NOTICE_CLOSED:
        return apply_to_notice(state, record);
    case RECORD_DESIRED_ACCEPTED:
        if (record->sequence <= state->desired_sequence)
            return -EBADMSG;
        state->desired_sequence = record->sequence;
        string_assign(&state->desired_digest, record->digest);
        return 0;
    default:
        return change_state_apply(&state->changes, record);
    }
}

int state_apply(State *state, const Record *record)
{
    if (record_kind_info(record->kind)->decisive) {
        int r = apply_decisive(state, record);
        if (r < 0)
            return r;
        if (record->clock >= state->clock) {
            state->clock = record->clock;
            state->time = record->time;
        }
    }
    if (record->seq != 0)
        state->seq = record->seq;
    return 0;
}
