/* prober/pool-private.h: what the parts of the pool share.
 *
 * Few attempts at a time are "active", which means that they may want the CPU, so that none spends
 * its timeout in the run queue. One that merely waits for its target stops counting as soon as its
 * worker says so. That is why wedged targets hold nothing up. */
#pragma once
#include <sys/queue.h>

#include "base/buffer.h"
#include "base/heap.h"
#include "prober/pool.h"
#include "prober/profile.h"
#include "sandbox/cgroup.h"
#include "sandbox/sandbox.h"

typedef struct PoolWorker PoolWorker;
typedef TAILQ_HEAD(ProbeQueue, PooledProbe) ProbeQueue;

typedef struct LaneLimits {
    unsigned attempts_max;
    unsigned attempts_per_worker;
    unsigned active_max;
    usec_t
        stall_max; /* If none finishes for this long, the active ones are hogs and stop counting. */
    usec_t allowance; /* How long past a deadline its worker may stay silent. */
} LaneLimits;

/* How a probe's last attempt went. Each pace has a queue, so that none waits behind a worse one. */
typedef enum Pace {
    PACE_PROMPT,
    PACE_SLOW,
    PACE_HUNG,
    PACE_COUNT,
} Pace;

typedef struct Lane {
    LaneLimits limits;
    ProbeQueue queues[PACE_COUNT];
    unsigned n_queued, n_attempts, n_active, n_attempts_at[PACE_COUNT];
    unsigned prompt_in_a_row;
    usec_t last_progress;
    TAILQ_HEAD(, PoolWorker) workers; /* Oldest first, so that the spare ones fall idle. */
} Lane;

typedef enum ProbeState {
    PROBE_IDLE,
    PROBE_QUEUED,
    PROBE_PARKED,   /* It cannot run: see held_by and error. */
    PROBE_ASSIGNED, /* To a worker, which may still be starting. */
} ProbeState;

struct PooledProbe {
    ProbePool *pool;
    Lane *lane;
    ProbeSpec *spec;
    Profile *profile;
    ProbeDone done; /* NULL once freed: it lingers until its worker has answered. */
    void *userdata;
    PoolWorker *worker;
    PoolWorker *held_by; /* Killed over an earlier attempt, but not yet dead. */
    TAILQ_ENTRY(PooledProbe) link;
    HeapEntry due;
    usec_t since; /* When it was queued, and then when it was dispatched. */
    uint64_t memo;
    uint32_t id;
    int error;
    ProbeState state;
    Pace pace;
    bool active, want_output;
};

typedef enum WorkerState {
    WORKER_STARTING,
    WORKER_READY,
    WORKER_DRAINING, /* It is stopped once its attempts are over. */
    WORKER_STOPPED,  /* Killed, and freed when it has been reaped. */
} WorkerState;

struct PoolWorker {
    ProbePool *pool;
    Lane *lane;
    Profile *profile;
    TAILQ_ENTRY(PoolWorker) link;
    WorkerState state;
    bool outdated; /* Its view of the mounts. It gets no further work. */
    Sandbox *sandbox;
    unsigned cgroup;
    sd_event_source *reader, *writer;
    Buffer requests, replies;
    VECTOR(bool) knows; /* By probe id. */
    size_t reply_size_max;
    size_t replies_allowed; /* So that it cannot keep the loop busy. */
    ProbeQueue attempts;
    unsigned n_attempts;
    PooledProbe *holds;
    const char *misdeed; /* Why it was stopped, if that was its fault. */
    usec_t started, last_used;
};

enum {
    LANE_COUNT = LANE_COMMAND + 1
};

struct ProbePool {
    sd_event *event;
    char *program, *user;
    CgroupTree cgroups;
    unsigned workers_started;
    int mount_table;
    Map profiles;
    Lane lanes[LANE_COUNT];
    VECTOR(PooledProbe *) probes; /* By id. */
    VECTOR(uint32_t) free_ids;
    Heap deadlines;
    sd_event_source *dispatcher, *deadline_timer;
    char *last_complaint;
};

/* Has the dispatcher run later in this turn of the loop. */
void pool_wake(ProbePool *pool);

/* The queued probe whose turn it is, or NULL. */
PooledProbe *lane_next(const Lane *lane);
void pooled_probe_destroy(PooledProbe *probe);

void attempt_assign(PooledProbe *probe, PoolWorker *worker, usec_t now);
/* Starts the attempt's clock and asks its worker, which is ready, to run it. */
void attempt_dispatch(PooledProbe *probe, usec_t now);
void attempt_on_due(PooledProbe *probe, usec_t now);
/* Stops counting the attempt as active. */
void attempt_relax(PooledProbe *probe);
/* Both end the attempt and run the callback, after which the probe may be gone. */
void attempt_conclude(PooledProbe *probe, ProbeResult *result);
void attempt_give_up(PooledProbe *probe, Outcome outcome, const char *format, ...) _printf_(3, 4);
/* Has it end soon with that error; or, if that is 0, wait for the worker that holds it. */
void attempt_park(PooledProbe *probe, int error);
/* Lets go of a probe that a dead worker held. */
void attempt_unpark(PooledProbe *probe);

int pool_worker_start(ProbePool *pool, Lane *lane, Profile *profile, PoolWorker **ret);
void pool_worker_request_run(PoolWorker *worker, const PooledProbe *probe);
void pool_worker_request_forget(PoolWorker *worker, uint32_t id);
void pool_worker_flush(PoolWorker *worker);
/* Runs no callback: its attempts fail once it is dead. */
void pool_worker_stop(PoolWorker *worker, const char *misdeed);
void pool_worker_free(PoolWorker *worker);
