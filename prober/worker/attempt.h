/* prober/worker/attempt.h: one run of one probe inside a worker, as a kind sees it. */
#pragma once
#include <systemd/sd-event.h>

#include "base/buffer.h"
#include "prober/probe.h"

typedef struct Attempt {
    sd_event *event;
    const ProbeSpec *spec;
    usec_t deadline;    /* On CLOCK_MONOTONIC. The worker enforces it, with a timeout result. */
    ProbeResult result; /* A kind sets fault, pid and cert_expiry. */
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

/* Charges the time so far to the previous phase. An attempt starts in PHASE_RUN. */
void attempt_enter(Attempt *attempt, Phase phase);

/* Keeps output up to bytes_max. Returns false, and marks it truncated, if some did not fit. */
bool attempt_keep(Attempt *attempt, const void *data, size_t size);

/* Gives the verdict. Only the first call counts. */
void attempt_finish(Attempt *attempt, Outcome outcome, const char *format, ...) _printf_(3, 4);
bool attempt_is_finished(const Attempt *attempt);

/* Judges attempt->output by the spec's expect and reject. Returns true if it is acceptable;
 * otherwise the attempt has been finished. */
bool attempt_judge_output(Attempt *attempt);
