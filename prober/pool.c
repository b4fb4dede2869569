/* prober/pool.c: decides when a queued probe runs, and on which worker. */
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/timer.h"
#include "prober/pool-private.h"
#include "sandbox/layers.h"

#define WORKERS_PER_LANE_MAX 256
#define SHARED_ATTEMPTS_MAX 8192
#define DESCRIPTORS_PER_ATTEMPT 4
#define IDLE_MAX (20 * USEC_PER_SEC)
/* A lane's oldest worker stays long enough to serve probes that run once a minute. */
#define IDLE_MAX_OLDEST (80 * USEC_PER_SEC)
#define PERISHABLE_AGE_MAX USEC_PER_SEC
#define SHUTDOWN_WAIT_MAX (500 * USEC_PER_MSEC)

void pool_wake(ProbePool *pool)
{
    sd_event_source_set_enabled(pool->dispatcher, SD_EVENT_ONESHOT);
}

/* A worker costs memory, so a lane of them widens only as its attempts wait or its queue grows. */
static unsigned active_max(const Lane *lane)
{
    unsigned waiting = lane->n_attempts - lane->n_active;

    if (lane->limits.attempts_per_worker > 1)
        return lane->limits.active_max;
    return MIN(1 + waiting + lane->n_queued / 16, lane->limits.active_max);
}

static bool takes_work(const PoolWorker *worker, usec_t now)
{
    return worker->state <= WORKER_READY && !worker->outdated && worker->profile->probes > 0 &&
           !(worker->profile->perishable && now > worker->started + PERISHABLE_AGE_MAX);
}

/* Returns -EBUSY if the lane is full. */
static int find_worker(ProbePool *pool, Lane *lane, Profile *profile, usec_t now, PoolWorker **ret)
{
    PoolWorker *worker, *idle = NULL;
    unsigned alive = 0;

    TAILQ_FOREACH(worker, &lane->workers, link) {
        if (worker->profile == profile && takes_work(worker, now) &&
            worker->n_attempts < lane->limits.attempts_per_worker) {
            *ret = worker;
            return 0;
        }
        if (worker->state == WORKER_STOPPED)
            continue;
        alive++;
        if (worker->n_attempts == 0)
            idle = worker;
    }
    if (alive >= WORKERS_PER_LANE_MAX) {
        if (!idle)
            return -EBUSY;
        pool_worker_stop(idle, NULL);
    }
    return pool_worker_start(pool, lane, profile, ret);
}

static void dispatch_lane(ProbePool *pool, Lane *lane)
{
    while (lane->n_active < active_max(lane) && lane->n_attempts < lane->limits.attempts_max) {
        PooledProbe *probe = lane_next(lane);
        usec_t now = clock_now(CLOCK_MONOTONIC);
        PoolWorker *worker;

        int r = probe ? find_worker(pool, lane, probe->profile, now, &worker) : -EBUSY;
        if (r == -EBUSY)
            return;
        if (r < 0)
            attempt_park(probe, r);
        else
            attempt_assign(probe, worker, now);
    }
}

/* A command's worker has a copy of the mounts, in which a new one is missing or writable. */
static void notice_new_mounts(ProbePool *pool)
{
    Lane *lane = &pool->lanes[LANE_COMMAND];
    PoolWorker *worker;

    if (lane->n_queued > 0 && poll(&(struct pollfd){pool->mount_table, POLLPRI}, 1, 0) > 0)
        TAILQ_FOREACH(worker, &lane->workers, link)
            worker->outdated = true;
}

static usec_t retirement(const PoolWorker *worker)
{
    return worker->last_used +
           (worker == TAILQ_FIRST(&worker->lane->workers) ? IDLE_MAX_OLDEST : IDLE_MAX);
}

/* Sends the workers their requests and stops the spare ones. Returns when to look again. */
static usec_t tend_workers(Lane *lane, usec_t now)
{
    usec_t due = USEC_INFINITY;
    PoolWorker *worker;

    TAILQ_FOREACH(worker, &lane->workers, link) {
        bool idle = worker->n_attempts == 0;

        if (worker->profile->probes == 0 ||
            (idle && (!takes_work(worker, now) || now >= retirement(worker))))
            pool_worker_stop(worker, NULL);
        else if (idle)
            due = MIN(due, retirement(worker));
        pool_worker_flush(worker);
    }
    return due;
}

static int on_dispatch(sd_event_source *source, void *userdata)
{
    ProbePool *pool = userdata;
    usec_t now = clock_now(CLOCK_MONOTONIC), due = USEC_INFINITY;

    notice_new_mounts(pool);
    for (size_t i = 0; i < LANE_COUNT; i++) {
        dispatch_lane(pool, &pool->lanes[i]);

        usec_t lane_due = tend_workers(&pool->lanes[i], now);
        due = MIN(due, lane_due);
    }
    timer_set_at(pool->deadline_timer, MIN(due, heap_next(&pool->deadlines)));
    return 0;
}

static int on_deadline(sd_event_source *source, usec_t due, void *userdata)
{
    ProbePool *pool = userdata;
    usec_t now;

    /* Replies that had arrived by the loop's time have been read; later ones may not have been. */
    sd_event_now(pool->event, CLOCK_MONOTONIC, &now);
    for (HeapEntry *entry; (entry = heap_pop(&pool->deadlines, now));)
        attempt_on_due(CONTAINER_OF(entry, PooledProbe, due), now);
    pool_wake(pool);
    return 0;
}

static rlim_t raise_descriptor_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max;
}

static void lanes_init(Lane *lanes)
{
    rlim_t sockets = usec_sub(raise_descriptor_limit(), 32) / DESCRIPTORS_PER_ATTEMPT;
    const LaneLimits limits[LANE_COUNT] = {
        [LANE_SHARED] = {.attempts_max = SHARED_ATTEMPTS_MAX,
                         .attempts_per_worker = MAX(MIN(sockets, SHARED_ATTEMPTS_MAX), 2),
                         .active_max = 64,
                         .stall_max = 250 * USEC_PER_MSEC,
                         .allowance = 250 * USEC_PER_MSEC},
        [LANE_BLOCKING] = {.attempts_max = WORKERS_PER_LANE_MAX,
                           .attempts_per_worker = 1,
                           .active_max = 8,
                           .stall_max = 20 * USEC_PER_MSEC,
                           .allowance = 20 * USEC_PER_MSEC},
        [LANE_COMMAND] = {.attempts_max = WORKERS_PER_LANE_MAX,
                          .attempts_per_worker = 1,
                          .active_max = MAX(4, 2 * sysconf(_SC_NPROCESSORS_ONLN)),
                          .stall_max = 250 * USEC_PER_MSEC,
                          .allowance = 30 * USEC_PER_MSEC},
    };

    for (size_t i = 0; i < LANE_COUNT; i++) {
        lanes[i].limits = limits[i];
        for (size_t pace = 0; pace < PACE_COUNT; pace++)
            TAILQ_INIT(&lanes[i].queues[pace]);
        TAILQ_INIT(&lanes[i].workers);
    }
}

static int check_options(const ProbePoolOptions *options)
{
    _cleanup_(identity_done) Identity identity = {0};
    _cleanup_free_ char *problem = NULL;

    int r = identity_find(&(SandboxOptions){.user = options->user}, &identity, &problem);
    if (r < 0) {
        log_error("No probe can run: %s", problem);
        return r;
    }
    if (access(options->program, X_OK) < 0)
        return log_error_errno(errno, "No probe can run until %s is installed", options->program);
    return 0;
}

int probe_pool_new(sd_event *event, const ProbePoolOptions *options, ProbePool **ret)
{
    int r = check_options(options);
    if (r < 0)
        return r;

    _cleanup_(probe_pool_freep) ProbePool *pool = new0(ProbePool, 1);
    *pool = (ProbePool){
        .event = event,
        .program = xstrdup(options->program),
        .user = xstrdup(options->user),
        .mount_table = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
        .deadline_timer = timer_new(event, on_deadline, pool),
    };
    lanes_init(pool->lanes);
    cgroup_tree_init(&pool->cgroups);

    r = sd_event_add_defer(event, &pool->dispatcher, on_dispatch, pool);
    if (r < 0)
        return log_error_errno(r, "Cannot set up the probe pool");
    /* If the core itself was held up, the replies that wait for it count before the deadlines. */
    sd_event_source_set_priority(pool->deadline_timer, SD_EVENT_PRIORITY_NORMAL + 1);
    *ret = TAKE_PTR(pool);
    return 0;
}

ProbePool *probe_pool_free(ProbePool *pool)
{
    usec_t deadline = clock_now(CLOCK_MONOTONIC) + SHUTDOWN_WAIT_MAX;

    if (!pool)
        return NULL;
    for (size_t i = 0; i < LANE_COUNT; i++)
        for (PoolWorker *worker = TAILQ_FIRST(&pool->lanes[i].workers); worker;
             worker = TAILQ_NEXT(worker, link))
            pool_worker_stop(worker, NULL);
    VECTOR_FOREACH(probe, pool->probes)
        if (*probe)
            pooled_probe_destroy(*probe);
    for (size_t i = 0; i < LANE_COUNT; i++)
        for (PoolWorker *worker = TAILQ_FIRST(&pool->lanes[i].workers), *next; worker;
             worker = next) {
            next = TAILQ_NEXT(worker, link);
            sandbox_await(worker->sandbox, deadline);
            pool_worker_free(worker);
        }

    cgroup_tree_done(&pool->cgroups);
    sd_event_source_disable_unref(pool->dispatcher);
    sd_event_source_disable_unref(pool->deadline_timer);
    fd_close(pool->mount_table);
    VECTOR_CLEAR(pool->probes);
    VECTOR_CLEAR(pool->free_ids);
    VECTOR_CLEAR(pool->deadlines);
    free(pool->last_complaint);
    free(pool->program);
    free(pool->user);
    free(pool);
    return NULL;
}
