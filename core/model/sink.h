/* core/model/sink.h: how a pure decision learns the time and leaves its records. */
#pragma once
#include "core/model/state.h"

typedef struct Moment {
    /* The steady clock, which every decision uses. It runs through suspend, goes on where it left
     * off after a restart or a reboot, and takes no notice of the wall clock being set. */
    usec_t clock;
    usec_t time; /* The wall clock. */
} Moment;

typedef struct Sink {
    State *state;
    Moment now; /* Set by the caller before each step. */
    RecordVisitor write;
    void *userdata;
} Sink;

/* The sequence number of the next record, and so the id of whatever it makes. */
static inline uint64_t sink_next_id(const Sink *sink)
{
    return sink->state->seq + 1;
}

/* Stamps the record, folds it and hands it on. Returns its sequence number. */
uint64_t sink_record(Sink *sink, Record *record);
#define RECORD(sink, ...) sink_record(sink, &(Record){__VA_ARGS__})

/* The same, on behalf of whoever asked. */
uint64_t sink_record_by(Sink *sink, const Actor *actor, Record *record);
#define RECORD_BY(sink, actor, ...) sink_record_by(sink, actor, &(Record){__VA_ARGS__})

/* Takes up the steady clock in this boot, journaling Booted if the boot is new, and returns
 * whether it is. From then on, the steady clock is CLOCK_BOOTTIME plus state->clock_offset. */
bool sink_start_clock(Sink *sink, const char *boot_id, usec_t boottime, usec_t realtime);

/* The id of what is recorded right after the next notice. */
static inline uint64_t sink_id_after_notice(const Sink *sink)
{
    return sink_next_id(sink) + 1;
}

/* Queues a notice for a person. The daemon sends it, even if another process queued it. Queue it
 * before recording what it tells: a write torn between the two then repeats it, and loses nothing.
 */
void sink_notify(Sink *sink, const char *event, uint64_t incident, const char *target,
                 const char *summary);

/* Opens an incident that is about no unit's probes, and tells a person, unless the target already
 * has one. It stays open until sink_resolve(), or an administrator acknowledges it. */
void sink_raise(Sink *sink, IncidentType type, const char *target, const char *detail);
/* Closes the target's incident, if it has one, and says why. */
void sink_resolve(Sink *sink, const Actor *actor, const char *target, const char *detail);
