#include "core/model/sink.h"

uint64_t sink_record(Sink *sink, Record *record)
{
    record->seq = sink_next_id(sink);
    record->clock = sink->now.clock;
    record->time = sink->now.time;

    /* A record that the fold refuses would make the journal unreadable, so it must not get there.
     */
    if (state_apply(sink->state, record) < 0)
        abort();
    sink->write(record, sink->userdata);
    return record->seq;
}

uint64_t sink_record_by(Sink *sink, const Actor *actor, Record *record)
{
    record_set_actor(record, actor);
    return sink_record(sink, record);
}

bool sink_start_clock(Sink *sink, const char *boot_id, usec_t boottime, usec_t realtime)
{
    const State *state = sink->state;

    if (streq(state->boot_id, boot_id)) {
        sink->now = (Moment){boottime + state->clock_offset, realtime};
        return false;
    }

    /* Only the wall clock can tell how long the machine was off, and it is at least this boot. */
    sink->now = (Moment){state->clock + MAX(usec_sub(realtime, state->time), boottime), realtime};
    RECORD(sink, RECORD_BOOTED, .boot_id = boot_id, .clock_offset = sink->now.clock - boottime);
    return true;
}

void sink_notify(Sink *sink, const char *event, uint64_t incident, const char *target,
                 const char *summary)
{
    RECORD(sink, RECORD_NOTICE_QUEUED, .id = sink_next_id(sink), .event = event,
           .incident = incident, .unit = target, .detail = summary);
}

void sink_raise(Sink *sink, IncidentType type, const char *target, const char *detail)
{
    if (state_unit(sink->state, target)->incident)
        return;

    uint64_t id = sink_id_after_notice(sink);
    sink_notify(sink, "opened", id, target, detail);
    RECORD(sink, RECORD_INCIDENT_OPENED, .incident = id, .unit = target,
           .type = incident_type_names[type], .detail = detail);
}

void sink_resolve(Sink *sink, const Actor *actor, const char *target, const char *detail)
{
    const UnitState *unit = map_get(&sink->state->units, target);

    if (!unit || !unit->incident)
        return;

    uint64_t id = unit->incident->id;
    if (unit->incident->phase == INCIDENT_OPEN)
        sink_notify(sink, "resolved", id, target, detail);
    RECORD_BY(sink, actor, RECORD_INCIDENT_CLOSED, .incident = id, .unit = target,
              .detail = detail);
}
