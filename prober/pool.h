/* prober/pool.h: runs probes in sandboxed workers, never blocking. */
#pragma once
#include <systemd/sd-event.h>

#include "prober/probe.h"

typedef struct ProbePool ProbePool;
typedef struct PooledProbe PooledProbe;

typedef struct ProbePoolOptions {
    const char *program; /* The path of planarian-prober. */
    const char *user;    /* Whom root's probes run as. */
} ProbePoolOptions;

/* The result is borrowed until return. The callback may submit or free any probe. */
typedef void (*ProbeDone)(const ProbeResult *result, void *userdata);

/* Logs what is wrong, and the mend, if probes could not be confined. SIGCHLD must be blocked and
 * SIGPIPE ignored. The pool reaps only its own children. */
int probe_pool_new(sd_event *event, const ProbePoolOptions *options, ProbePool **ret);

/* Kills the workers. Every PooledProbe must have been freed. Accepts and returns NULL. */
ProbePool *probe_pool_free(ProbePool *pool);
DEFINE_CLEANUP(ProbePool *, probe_pool_free);

/* Makes a probe known to the pool, which takes a reference to the spec. */
PooledProbe *pooled_probe_new(ProbePool *pool, ProbeSpec *spec, ProbeDone done, void *userdata);

/* Drops the callback of an outstanding attempt. Accepts and returns NULL. */
PooledProbe *pooled_probe_free(PooledProbe *probe);

/* Queues an attempt: done runs once, later. Probes submitted in one turn of the event loop leave
 * as one batch. Returns false, and does nothing, while a callback is still owed. */
bool pooled_probe_submit(PooledProbe *probe);

/* Whether probe output is sent back; off until set. Only a person reads it, so ticks go without. */
void pooled_probe_want_output(PooledProbe *probe, bool wanted);
