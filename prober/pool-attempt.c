/* prober/pool-attempt.c: a probe's way from the queue to its one result. */
#include "prober/pool-private.h"

/* A probe that took this long goes behind the others next time, by as much again. */
#define SLOW (500 * USEC_PER_MSEC)
/* However long the others have waited, they get only one turn after this many prompt ones. */
#define PROMPT_TURNS 16
#define STARTUP_ACTIVE_MAX USEC_PER_SEC
#define STARTUP_MAX (30 * USEC_PER_SEC)

static void set_due(PooledProbe *probe, usec_t due)
{
    heap_set(&probe->pool->deadlines, &probe->due, due);
}

static ProbeQueue *queue_of(PooledProbe *probe)
{
    return &probe->lane->queues[probe->pace];
}

static void enqueue(PooledProbe *probe)
{
    probe->state = PROBE_QUEUED;
    TAILQ_INSERT_TAIL(queue_of(probe), probe, link);
    probe->lane->n_queued++;
}

/* Takes the probe out of whatever it is in. */
static void detach(PooledProbe *probe)
{
    PoolWorker *worker = TAKE_PTR(probe->worker);

    if (probe->state == PROBE_QUEUED) {
        TAILQ_REMOVE(queue_of(probe), probe, link);
        probe->lane->n_queued--;
    }
    if (worker) {
        TAILQ_REMOVE(&worker->attempts, probe, link);
        worker->n_attempts--;
        probe->lane->n_attempts--;
        probe->lane->n_attempts_at[probe->pace]--;
        probe->lane->n_active -= TAKE(probe->active, false);
    }
    set_due(probe, USEC_INFINITY);
    probe->state = PROBE_IDLE;
}

PooledProbe *pooled_probe_new(ProbePool *pool, ProbeSpec *spec, ProbeDone done, void *userdata)
{
    PooledProbe *probe = new0(PooledProbe, 1);

    *probe = (PooledProbe){
        .pool = pool,
        .lane = &pool->lanes[probe_kinds[spec->kind].lane],
        .spec = probe_spec_ref(spec),
        .profile = profile_get(&pool->profiles, spec, pool->user),
        .done = done,
        .userdata = userdata,
        .id = pool->free_ids.n > 0 ? pool->free_ids.items[--pool->free_ids.n] : pool->probes.n,
    };
    if (probe->id == pool->probes.n)
        VECTOR_PUSH(pool->probes, NULL);
    pool->probes.items[probe->id] = probe;
    probe->profile->probes++;
    return probe;
}

void pooled_probe_destroy(PooledProbe *probe)
{
    ProbePool *pool = probe->pool;
    PoolWorker *worker;

    detach(probe);
    if (probe->held_by)
        probe->held_by->holds = NULL;
    TAILQ_FOREACH(worker, &probe->lane->workers, link)
        pool_worker_request_forget(worker, probe->id);
    pool->probes.items[probe->id] = NULL;
    VECTOR_PUSH(pool->free_ids, probe->id);
    profile_unref(&pool->profiles, probe->profile);
    probe_spec_unref(probe->spec);
    free(probe);
}

PooledProbe *pooled_probe_free(PooledProbe *probe)
{
    if (!probe)
        return NULL;
    probe->profile->probes--;
    probe->done = NULL;
    pool_wake(probe->pool);
    if (!probe->worker)
        pooled_probe_destroy(probe);
    return NULL;
}

void pooled_probe_want_output(PooledProbe *probe, bool wanted)
{
    probe->want_output = wanted;
}

bool pooled_probe_submit(PooledProbe *probe)
{
    if (probe->state != PROBE_IDLE)
        return false;
    probe->since = clock_now(CLOCK_MONOTONIC);
    if (probe->held_by)
        attempt_park(probe, 0);
    else
        enqueue(probe);
    pool_wake(probe->pool);
    return true;
}

/* Hung probes may fill half of the lane, and with the slow ones three quarters. */
static PooledProbe *next_laggard(const Lane *lane)
{
    PooledProbe *slow = TAILQ_FIRST(&lane->queues[PACE_SLOW]);
    PooledProbe *hung = TAILQ_FIRST(&lane->queues[PACE_HUNG]);
    unsigned quarter = lane->limits.attempts_max / 4;

    if (lane->n_attempts - lane->n_attempts_at[PACE_PROMPT] >= 3 * quarter)
        return NULL;
    if (!hung || lane->n_attempts_at[PACE_HUNG] >= 2 * quarter)
        return slow;
    return slow && slow->since < hung->since + SLOW ? slow : hung;
}

PooledProbe *lane_next(const Lane *lane)
{
    PooledProbe *prompt = TAILQ_FIRST(&lane->queues[PACE_PROMPT]), *laggard = next_laggard(lane);

    if (!prompt || !laggard)
        return prompt ?: laggard;
    return lane->prompt_in_a_row >= PROMPT_TURNS && prompt->since >= laggard->since + SLOW ? laggard
                                                                                           : prompt;
}

void attempt_park(PooledProbe *probe, int error)
{
    detach(probe);
    probe->state = PROBE_PARKED;
    probe->error = error;
    set_due(probe, usec_add(probe->since, error ? 0 : probe->spec->timeout));
}

void attempt_unpark(PooledProbe *probe)
{
    probe->held_by = NULL;
    if (probe->state != PROBE_PARKED)
        return;
    detach(probe);
    enqueue(probe);
}

/* When the pool stops waiting for the worker. */
static usec_t patience_ends(const PooledProbe *probe)
{
    if (probe->worker->state == WORKER_STARTING)
        return probe->since + STARTUP_MAX;
    return usec_add(probe->since + probe->lane->limits.allowance, probe->spec->timeout);
}

void attempt_assign(PooledProbe *probe, PoolWorker *worker, usec_t now)
{
    detach(probe);
    probe->state = PROBE_ASSIGNED;
    probe->worker = worker;
    probe->active = true;
    TAILQ_INSERT_TAIL(&worker->attempts, probe, link);
    worker->n_attempts++;
    worker->last_used = probe->since = now;
    probe->lane->n_attempts++;
    probe->lane->n_attempts_at[probe->pace]++;
    probe->lane->prompt_in_a_row =
        probe->pace == PACE_PROMPT ? probe->lane->prompt_in_a_row + 1 : 0;
    probe->lane->n_active++;

    if (worker->state == WORKER_STARTING)
        set_due(probe, now + STARTUP_ACTIVE_MAX);
    else
        attempt_dispatch(probe, now);
}

void attempt_dispatch(PooledProbe *probe, usec_t now)
{
    probe->since = now;
    set_due(probe, MIN(patience_ends(probe), now + probe->lane->limits.stall_max));
    pool_worker_request_run(probe->worker, probe);
}

void attempt_relax(PooledProbe *probe)
{
    probe->lane->n_active -= TAKE(probe->active, false);
    set_due(probe, patience_ends(probe));
}

void attempt_conclude(PooledProbe *probe, ProbeResult *result)
{
    usec_t now = clock_now(CLOCK_MONOTONIC);

    if (probe->active)
        probe->lane->last_progress = now;
    detach(probe);
    result->duration = now - probe->since;
    probe->pace = result->duration >= probe->spec->timeout ? PACE_HUNG
                  : result->duration >= SLOW               ? PACE_SLOW
                                                           : PACE_PROMPT;
    probe->memo = result->memo ?: probe->memo;
    if (probe->done)
        probe->done(result, probe->userdata);
    else
        pooled_probe_destroy(probe);
}

void attempt_give_up(PooledProbe *probe, Outcome outcome, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *detail = xvasprintf(format, arguments);
    va_end(arguments);
    attempt_conclude(probe,
                     &(ProbeResult){outcome, .phase = PHASE_RUN, .detail = detail, .output = ""});
}

static void abandon(PooledProbe *probe)
{
    PoolWorker *worker = probe->worker;

    if (worker->state == WORKER_STARTING || worker->state == WORKER_STOPPED) {
        pool_worker_stop(worker, "the worker did not start in time");
        attempt_give_up(probe, OUTCOME_ERROR, "%s", worker->misdeed ?: "the worker was stopped");
    } else if (probe_kinds[probe->spec->kind].lane == LANE_SHARED) {
        worker->state = WORKER_DRAINING;
        attempt_give_up(probe, OUTCOME_ABANDONED, "the worker did not answer in time");
    } else {
        /* It is blocked on the target. Until it dies, another attempt would only pile up on it. */
        pool_worker_stop(worker, NULL);
        worker->holds = probe;
        probe->held_by = worker;
        attempt_give_up(probe, OUTCOME_TIMEOUT, "still running after %s",
                        FORMAT_DURATION(probe->spec->timeout));
    }
}

void attempt_on_due(PooledProbe *probe, usec_t now)
{
    usec_t stalled = probe->lane->last_progress + probe->lane->limits.stall_max;

    if (probe->state == PROBE_PARKED && probe->error)
        attempt_give_up(probe, OUTCOME_ERROR, "cannot start a worker: %s", strerror(-probe->error));
    else if (probe->state == PROBE_PARKED)
        attempt_give_up(probe, OUTCOME_TIMEOUT, "an earlier attempt is still stuck in the kernel");
    else if (now >= patience_ends(probe))
        abandon(probe);
    else if (now >= stalled)
        attempt_relax(probe);
    else
        set_due(probe, MIN(patience_ends(probe), stalled));
}
