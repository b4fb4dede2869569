/* prober/worker/worker.h: what the parts of a worker share. Kinds see only attempt.h. */
#pragma once
#include "base/heap.h"
#include "prober/worker/attempt.h"
#include "prober/worker/pattern.h"

typedef struct Worker Worker;

/* A probe that the pool has defined here. */
typedef struct KnownProbe {
    ProbeSpec *spec;
    char **secrets;
    Patterns patterns;
    void *cache;
    bool running;
} KnownProbe;

typedef struct Job {
    Attempt attempt;
    Worker *worker;
    KnownProbe *probe;
    uint32_t id;
    bool want_output;
    bool finished;
    bool queueing;
    usec_t started;
    usec_t phase_started;
    HeapEntry deadline;
    struct Job *next_finished;
} Job;

struct Worker {
    sd_event *event;
    Buffer requests, replies;
    VECTOR(KnownProbe *) probes; /* By id. */
    Heap deadlines;
    Job *finished;     /* Not yet released. */
    usec_t report_due; /* When the pool should next hear from us. */
    usec_t trim_due;
    int n_queueing;
    bool owes_waiting; /* Attempts have started since the last WIRE_WAITING. */
};

static inline Job *job_of(const Attempt *attempt)
{
    return CONTAINER_OF(attempt, Job, attempt);
}

/* Writes out the replies. */
void worker_flush(Worker *worker);

/* Serves the pool on standard input and output until it hangs up. */
_Noreturn void worker_run(void);
