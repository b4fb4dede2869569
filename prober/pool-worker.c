/* prober/pool-worker.c: the pool's end of one worker. Nothing that a worker says is trusted. */
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "prober/pool-private.h"
#include "prober/wire.h"

/* WIRE_WAITING, WIRE_SPOILED and WIRE_RESULT. */
#define REPLIES_PER_ATTEMPT 3
#define MALFORMED "the worker sent a malformed reply"

void pool_worker_stop(PoolWorker *worker, const char *misdeed)
{
    if (worker->state == WORKER_STOPPED)
        return;
    worker->state = WORKER_STOPPED;
    worker->misdeed = misdeed;
    sandbox_kill(worker->sandbox);
    worker->reader = sd_event_source_disable_unref(worker->reader);
    worker->writer = sd_event_source_disable_unref(worker->writer);
}

void pool_worker_free(PoolWorker *worker)
{
    pool_worker_stop(worker, NULL);
    TAILQ_REMOVE(&worker->lane->workers, worker, link);
    sandbox_free(worker->sandbox);
    cgroup_leaf_remove(&worker->pool->cgroups, worker->cgroup);
    profile_unref(&worker->pool->profiles, worker->profile);
    buffer_done(&worker->requests);
    buffer_done(&worker->replies);
    VECTOR_CLEAR(worker->knows);
    free(worker);
}

void pool_worker_flush(PoolWorker *worker)
{
    if (worker->requests.size == 0 || worker->state == WORKER_STOPPED)
        return;

    ssize_t n = write(sd_event_source_get_io_fd(worker->writer), worker->requests.data,
                      worker->requests.size);
    if (n < 0 && errno != EAGAIN) {
        pool_worker_stop(worker, "the worker died");
        return;
    }
    buffer_consume(&worker->requests, MAX(n, 0));
    sd_event_source_set_enabled(worker->writer,
                                worker->requests.size > 0 ? SD_EVENT_ON : SD_EVENT_OFF);
}

static int on_writable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    pool_worker_flush(userdata);
    return 0;
}

void pool_worker_request_run(PoolWorker *worker, const PooledProbe *probe)
{
    WireRun run = {usec_add(probe->since, probe->spec->timeout), probe->memo, probe->want_output};

    while (worker->knows.n <= probe->id)
        VECTOR_PUSH(worker->knows, false);
    if (!worker->knows.items[probe->id])
        wire_put_spec(&worker->requests, probe->id, probe->spec);
    worker->knows.items[probe->id] = true;
    wire_put(&worker->requests, WIRE_RUN, probe->id, &run, sizeof(run));

    worker->replies_allowed += REPLIES_PER_ATTEMPT;
    worker->reply_size_max = MAX(
        worker->reply_size_max, wire_result_size_max(run.want_output ? probe->spec->bytes_max : 0));
}

void pool_worker_request_forget(PoolWorker *worker, uint32_t id)
{
    if (worker->state == WORKER_READY && id < worker->knows.n &&
        TAKE(worker->knows.items[id], false))
        wire_put(&worker->requests, WIRE_FORGET, id, NULL, 0);
}

static void take_greeting(PoolWorker *worker, const WireHeader *header)
{
    PooledProbe *probe;

    if (header->type != WIRE_READY) {
        pool_worker_stop(worker, MALFORMED);
        return;
    }
    if (header->id != wire_version()) {
        pool_worker_stop(worker, "planarian-prober is of another version: restart planariad");
        return;
    }
    worker->state = WORKER_READY;
    TAILQ_FOREACH(probe, &worker->attempts, link)
        attempt_dispatch(probe, clock_now(CLOCK_MONOTONIC));
}

/* A death is acted on at once, and a full disk collects garbage: not every kind may claim them. */
static bool fits(const ProbeResult *result, const ProbeSpec *spec)
{
    if (result->fault == FAULT_PROCESS_DEAD || result->pid != 0)
        if (spec->kind != PROBE_PROCESS)
            return false;
    if (result->fault == FAULT_NO_SPACE || result->fault == FAULT_READ_ONLY)
        if (spec->kind != PROBE_FILESYSTEM)
            return false;
    return result->output_size <= spec->bytes_max;
}

static void take_result(PoolWorker *worker, const WireMessage *message)
{
    ProbePool *pool = worker->pool;
    uint32_t id = message->header.id;
    PooledProbe *probe = id < pool->probes.n ? pool->probes.items[id] : NULL;
    ProbeResult result;

    if (!probe || probe->worker != worker) {
        /* A draining worker may be answering an attempt that was abandoned. */
        if (worker->state != WORKER_DRAINING)
            pool_worker_stop(worker, MALFORMED);
    } else if (wire_get_result(message, &result) < 0 || !fits(&result, probe->spec))
        pool_worker_stop(worker, MALFORMED);
    else
        attempt_conclude(probe, &result);
}

static void take_reply(PoolWorker *worker, const WireMessage *message)
{
    PooledProbe *probe;

    if (worker->state == WORKER_STARTING) {
        take_greeting(worker, &message->header);
        return;
    }
    if (worker->replies_allowed-- == 0) {
        pool_worker_stop(worker, MALFORMED);
        return;
    }

    switch (message->header.type) {
    case WIRE_RESULT:
        take_result(worker, message);
        break;
    case WIRE_WAITING: /* The active attempts are the latest. */
        for (probe = TAILQ_LAST(&worker->attempts, ProbeQueue); probe && probe->active;
             probe = TAILQ_PREV(probe, ProbeQueue, link))
            attempt_relax(probe);
        break;
    case WIRE_SPOILED:
        worker->state = WORKER_DRAINING;
        break;
    default:
        pool_worker_stop(worker, MALFORMED);
    }
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    PoolWorker *worker = userdata;
    WireMessage message;
    size_t offset = 0;
    int r = 0;

    ssize_t n = buffer_read(&worker->replies, fd, 32 * KIB);
    if (n <= 0 && n != -EAGAIN)
        pool_worker_stop(worker, "the worker died");
    while (worker->state != WORKER_STOPPED &&
           (r = wire_next(&worker->replies, &offset, worker->reply_size_max, &message)) > 0)
        take_reply(worker, &message);
    if (r < 0)
        pool_worker_stop(worker, MALFORMED);
    buffer_consume(&worker->replies, offset);
    if (worker->n_attempts == 0)
        worker->replies_allowed = 0;
    pool_wake(worker->pool);
    return 0;
}

static void on_ended(const siginfo_t *status, const char *complaint, void *userdata)
{
    PoolWorker *worker = userdata;
    ProbePool *pool = worker->pool;

    pool_worker_stop(worker, "the worker died");
    const char *reason =
        isempty(complaint) ? worker->misdeed ?: "the worker was stopped" : complaint;
    if (worker->misdeed && !streq(reason, pool->last_complaint)) {
        log_warning("Lost a probe worker (%s %d): %s",
                    status->si_code == CLD_EXITED ? "exit status" : "signal", status->si_status,
                    reason);
        string_assign(&pool->last_complaint, reason);
    }

    for (PooledProbe *probe; (probe = TAILQ_FIRST(&worker->attempts));)
        attempt_give_up(probe, OUTCOME_ERROR, "%.*s",
                        (int)MIN(strcspn(reason, "\n"), WIRE_DETAIL_MAX), reason);
    if (worker->holds)
        attempt_unpark(worker->holds);
    pool_worker_free(worker);
    pool_wake(pool);
}

/* The source takes over the descriptor. */
static int watch(PoolWorker *worker, int fd, uint32_t events, sd_event_io_handler_t handler,
                 sd_event_source **ret)
{
    int r = sd_event_add_io(worker->pool->event, ret, fd, events, handler, worker);

    if (r < 0) {
        close(fd);
        return r;
    }
    return sd_event_source_set_io_fd_own(*ret, true);
}

int pool_worker_start(ProbePool *pool, Lane *lane, Profile *profile, PoolWorker **ret)
{
    _cleanup_strv_ char **arguments = strv_copy(profile->arguments);
    PoolWorker *worker = new0(PoolWorker, 1);
    int fds[2];

    *worker = (PoolWorker){.pool = pool,
                           .lane = lane,
                           .profile = profile,
                           .cgroup = ++pool->workers_started,
                           .started = clock_now(CLOCK_MONOTONIC)};
    cgroup_leaf_request(&pool->cgroups, worker->cgroup, &arguments);
    int r = sandbox_start(pool->event, arguments, STRV(pool->program), on_ended, worker, fds,
                          &worker->sandbox);
    if (r < 0) {
        free(worker);
        return r;
    }

    profile->references++;
    TAILQ_INIT(&worker->attempts);
    TAILQ_INSERT_TAIL(&lane->workers, worker, link);
    r = watch(worker, fds[0], EPOLLOUT, on_writable, &worker->writer);
    int s = watch(worker, fds[1], EPOLLIN, on_readable, &worker->reader);
    if (r < 0 || s < 0) {
        pool_worker_stop(worker, NULL);
        return MIN(r, s);
    }
    sd_event_source_set_enabled(worker->writer, SD_EVENT_OFF);
    *ret = worker;
    return 0;
}
