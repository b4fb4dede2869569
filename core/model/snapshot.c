/* The state as records, which is all that a checkpoint holds. */
#include "base/strv.h"
#include "core/model/state.h"

typedef struct Emitter {
    RecordVisitor emit;
    void *userdata;
} Emitter;

#define EMIT(out, ...) ((out)->emit(&(Record){__VA_ARGS__}, (out)->userdata))

static void emit_incident(const Emitter *out, const Incident *incident)
{
    _cleanup_free_ char ***affected = map_entries(&incident->affected);
    uint64_t id = incident->id;

    EMIT(out, RECORD_INCIDENT_OPENED, .clock = incident->opened_at, .incident = id,
         .unit = incident->target, .type = incident_type_names[incident->type],
         .detail = incident->detail, .repairs = incident->repairs,
         .regressions = incident->regressions, .next_step = incident->next_step);
    for (char ***unit = affected; *unit; unit++)
        EMIT(out, RECORD_INCIDENT_AFFECTS, .incident = id, .unit = **unit);
    STRV_FOREACH(verdict, incident->withheld)
        EMIT(out, RECORD_REPAIR_WITHHELD, .incident = id, .verdict = *verdict);
    if (incident->gave_up)
        EMIT(out, RECORD_GAVE_UP, .incident = id);
    if (incident->phase == INCIDENT_COOLING)
        EMIT(out, RECORD_INCIDENT_HEALED, .incident = id, .until = incident->cools_at);
    if (incident->phase == INCIDENT_CLOSED)
        EMIT(out, RECORD_INCIDENT_CLOSED, .incident = id);
}

static void emit_unit(const Emitter *out, const UnitState *unit)
{
    const Repair *repair = &unit->repair;
    const Override *override = unit->override;

    VECTOR_FOREACH(probe, unit->probes) {
        if (probe->passed_as != 0)
            EMIT(out, RECORD_PASSED, .unit = unit->id, .probe = probe->name,
                 .fingerprint = probe->passed_as, .invocation = probe->passed_for);
        if (probe->warned)
            EMIT(out, RECORD_WARNED, .unit = unit->id, .probe = probe->name);
    }
    VECTOR_FOREACH(charge, unit->charges)
        EMIT(out, RECORD_BUDGET_CHARGED, .unit = unit->id, .until = *charge);

    if (repair->id != 0)
        EMIT(out, RECORD_REPAIR_STARTED, .clock = repair->started_at, .id = repair->id,
             .unit = unit->id, .action = repair->action);
    if (repair->id != 0 && !repair->running)
        EMIT(out, RECORD_REPAIR_FINISHED, .clock = repair->finished_at, .unit = unit->id,
             .succeeded = repair->succeeded, .detail = repair->detail);

    if (override)
        EMIT(out, RECORD_SUPPRESSED, .unit = unit->id, .until = override->until,
             .boot_id = override->boot_id, .reason = override->reason, .uid = override->by);
    if (unit->owed_start)
        EMIT(out, RECORD_LIFTED, .unit = unit->id, .start = true);
}

static void emit_notice(const Emitter *out, const Notice *notice)
{
    EMIT(out, RECORD_NOTICE_QUEUED, .time = notice->time, .clock = notice->queued_at,
         .id = notice->id, .incident = notice->incident, .event = notice->event,
         .unit = notice->target, .detail = notice->summary);
    VECTOR_FOREACH(channel, notice->delivered)
        EMIT(out, RECORD_NOTICE_DELIVERED, .id = notice->id, .channel = *channel);
}

void state_snapshot(const State *state, RecordVisitor emit, void *userdata)
{
    const Emitter *out = &(Emitter){emit, userdata};
    _cleanup_free_ UnitState **units = map_entries(&state->units);

    VECTOR_FOREACH(incident, state->closed)
        emit_incident(out, *incident);
    VECTOR_FOREACH(incident, state->incidents)
        emit_incident(out, *incident);
    for (UnitState **unit = units; *unit; unit++)
        emit_unit(out, *unit);
    VECTOR_FOREACH(hold, state->holds)
        EMIT(out, RECORD_HOLD, .id = (*hold)->id, .unit = (*hold)->unit, .until = (*hold)->until,
             .reason = (*hold)->reason, .uid = (*hold)->by);
    VECTOR_FOREACH(agent, state->agents)
        EMIT(out, RECORD_AGENT_STARTED, .id = agent->id, .purpose = agent->purpose,
             .unit = agent->unit, .subject = agent->subject, .channel = agent->channel);
    VECTOR_FOREACH(notice, state->notices)
        emit_notice(out, *notice);
    if (state->desired_sequence != 0)
        EMIT(out, RECORD_DESIRED_ACCEPTED, .sequence = state->desired_sequence,
             .digest = state->desired_digest);
    change_state_snapshot(&state->changes, emit, userdata);

    /* Last, so that its two clocks are the ones that stay. */
    EMIT(out, RECORD_BOOTED, .time = state->time, .clock = state->clock, .boot_id = state->boot_id,
         .clock_offset = state->clock_offset);
}
