/* prober/worker/attempt.h: one run of one probe inside a worker, as a kind sees it. */
#pragma once
#include <systemd/sd-event.h>

#include "base/buffer.h"
#include "prober/probe.h"

typedef struct Attempt {
    sd_event *event;
    const ProbeSpec *spec;
    usec_t deadline;    /* On CLOCK_MONOTONIC. The worker enforces it, with a timeout result. */
    ProbeResult result; /* A kind sets fault, pid, memo and cert_expiry. */
    uint64_t memo;      /* From an earlier result of this probe, or 0. */
    bool at_proxy;      /* Nothing shows yet that the probe has got past its proxy. */
    Buffer output;
    void *state;  /* The kind's own, for this attempt. */
    void **cache; /* The kind's own, kept between attempts of this spec. */
} Attempt;

typedef struct KindOperations {
    /* Ends in attempt_finish(), before it returns or from the event loop. */
    void (*start)(Attempt *attempt);
    /* Releases attempt->state. It runs after every attempt, finished or timed out, and never
     * from inside a callback of the kind. Optional, as is the next. */
    void (*release)(Attempt *attempt);
    void (*cache_free)(void *cache);
} KindOperations;

#define AS_DECLARATION(id, name, ...) extern const KindOperations kind_##name;
PROBE_KINDS(AS_DECLARATION)
#undef AS_DECLARATION

/* Charges the time so far to the previous phase. An attempt starts in PHASE_RUN. */
void attempt_enter(Attempt *attempt, Phase phase);

/* Keeps output up to bytes_max. Returns false, and marks it truncated, if some did not fit. */
bool attempt_keep(Attempt *attempt, const void *data, size_t size);

/* Gives the verdict. Only the first call counts. */
void attempt_finish(Attempt *attempt, Outcome outcome, const char *format, ...) _printf_(3, 4);
void attempt_time_out(Attempt *attempt);
/* A failed call on a path is a failure, or an error if the cause lies on our side. */
void attempt_finish_errno(Attempt *attempt, int error, const char *action, const char *path);
bool attempt_is_finished(const Attempt *attempt);

/* Tells the pool at once that this attempt uses no CPU for now, so that others may start. Only a
 * kind that blocks calls it, and at most once. */
void attempt_announce_waiting(Attempt *attempt);

/* Says whether the attempt stands in a short queue that others share, as at the door of a bus.
 * While any does, the worker does not ask the pool for more. It must end before the release does.
 */
void attempt_set_queueing(Attempt *attempt, bool queueing);

/* Has the worker replaced after this attempt, which has left something behind in it. */
void attempt_spoil_worker(Attempt *attempt);

/* Searches the output from *offset, where ^ also matches, and moves *offset past the match. A bad
 * or too costly pattern finishes the attempt. */
bool attempt_find(Attempt *attempt, const char *pattern, size_t *offset);

/* Judges attempt->output by the spec's expect and reject. Returns true if it is acceptable;
 * otherwise the attempt has been finished. */
bool attempt_judge_output(Attempt *attempt);
