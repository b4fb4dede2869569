/* prober/worker/worker.c: takes requests from the pool, runs them and enforces their deadlines. */
#include "prober/worker/worker.h"

#include <err.h>
#include <malloc.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "prober/secrets.h"
#include "prober/wire.h"

/* While attempts are under way, results gather for this long, so that many share one write. */
#define REPORT_DELAY (2 * USEC_PER_MSEC)
/* The kernel may prolong a wait by a thousandth, so long ones are taken in steps. */
#define WAIT_MAX (5 * USEC_PER_SEC)
/* So many attempts at once take megabytes, which go back to the kernel when the burst is over. */
#define BURST 32
#define BURST_OVER (200 * USEC_PER_MSEC)

#define AS_OPERATIONS(id, name, ...) [PROBE_##id] = &kind_##name,
static const KindOperations *const operations[PROBE_KIND_COUNT] = {PROBE_KINDS(AS_OPERATIONS)};

void worker_flush(Worker *worker)
{
    if (fd_write_all(STDOUT_FILENO, worker->replies.data, worker->replies.size) < 0)
        _exit(EXIT_SUCCESS);
    buffer_truncate(&worker->replies, 0);
}

static void release_finished(Worker *worker)
{
    for (Job *job; (job = worker->finished); free(job)) {
        const KindOperations *kind = operations[job->probe->spec->kind];

        worker->finished = job->next_finished;
        if (kind->release)
            kind->release(&job->attempt);
        buffer_done(&job->attempt.output);
        job->probe->running = false;
    }
}

static int define(KnownProbe **slot, const WireMessage *message)
{
    ProbeSpec *spec;

    if (*slot || wire_get_spec(message, &spec) < 0)
        return -EBADMSG;
    *slot = new0(KnownProbe, 1);
    **slot = (KnownProbe){.spec = spec, .secrets = secrets_collect(spec)};
    return 0;
}

static void forget(KnownProbe *probe)
{
    const KindOperations *kind = operations[probe->spec->kind];

    if (probe->cache && kind->cache_free)
        kind->cache_free(probe->cache);
    patterns_done(&probe->patterns);
    strv_free(probe->secrets);
    probe_spec_unref(probe->spec);
    free(probe);
}

static void start(Worker *worker, uint32_t id, const WireRun *run)
{
    KnownProbe *probe = worker->probes.items[id];
    usec_t now = clock_now(CLOCK_MONOTONIC);
    Job *job = xmalloc(sizeof(Job));

    *job = (Job){
        .attempt = {.event = worker->event,
                    .spec = probe->spec,
                    .deadline = run->deadline,
                    .result.phase = PHASE_RUN,
                    .memo = run->memo,
                    .cache = &probe->cache},
        .worker = worker,
        .probe = probe,
        .id = id,
        .want_output = run->want_output,
        .started = now,
        .phase_started = now,
    };
    probe->running = worker->owes_waiting = true;
    worker->report_due = MIN(worker->report_due, now + REPORT_DELAY);
    heap_set(&worker->deadlines, &job->deadline, run->deadline);
    if (worker->deadlines.n > BURST)
        worker->trim_due = now + BURST_OVER;
    operations[probe->spec->kind]->start(&job->attempt);
}

static int obey(Worker *worker, const WireMessage *message)
{
    uint32_t id = message->header.id;
    WireRun run;

    while (worker->probes.n <= id)
        VECTOR_PUSH(worker->probes, NULL);

    KnownProbe **slot = &worker->probes.items[id];
    if (message->header.type == WIRE_DEFINE)
        return define(slot, message);
    if (!*slot || (*slot)->running)
        return -EBADMSG;
    if (message->header.type == WIRE_FORGET) {
        forget(TAKE_PTR(*slot));
        return 0;
    }
    if (message->header.type != WIRE_RUN || message->header.size != sizeof(run))
        return -EBADMSG;
    memcpy(&run, message->payload, sizeof(run));
    start(worker, id, &run);
    return 0;
}

static int on_requests(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    Worker *worker = userdata;
    WireMessage message;
    size_t offset = 0;

    if (buffer_read(&worker->requests, fd, 64 * KIB) <= 0)
        _exit(EXIT_SUCCESS);
    while (wire_next(&worker->requests, &offset, SIZE_MAX, &message) > 0)
        if (obey(worker, &message) < 0)
            errx(EX_PROTOCOL, "cannot understand a request");
    buffer_consume(&worker->requests, offset);
    return 0;
}

/* The pool holds back further attempts until those it has sent finish, or are merely waiting. */
static void report(Worker *worker, usec_t now, bool idle)
{
    bool all_finished = heap_next(&worker->deadlines) == USEC_INFINITY;

    if (!all_finished && now < worker->report_due) {
        if (worker->replies.size > 0)
            worker->report_due = MIN(worker->report_due, now + REPORT_DELAY);
        return;
    }
    if (!all_finished && idle && worker->owes_waiting)
        wire_put(&worker->replies, WIRE_WAITING, 0, NULL, 0);
    if (all_finished || idle)
        worker->owes_waiting = false;
    worker_flush(worker);
    worker->report_due = worker->owes_waiting ? now + REPORT_DELAY : USEC_INFINITY;
}

void worker_run(void)
{
    Worker worker = {.report_due = USEC_INFINITY, .trim_due = USEC_INFINITY};
    bool idle = false;

    if (sd_event_default(&worker.event) < 0 ||
        sd_event_add_io(worker.event, NULL, STDIN_FILENO, EPOLLIN, on_requests, &worker) < 0)
        errx(EX_USAGE, "planariad runs this program");
    wire_put(&worker.replies, WIRE_READY, wire_version(), NULL, 0);

    for (;;) {
        usec_t now = clock_now(CLOCK_MONOTONIC);

        for (HeapEntry *entry; (entry = heap_pop(&worker.deadlines, now));)
            attempt_time_out(&CONTAINER_OF(entry, Job, deadline)->attempt);
        release_finished(&worker);
        report(&worker, now, idle);
        if (now >= worker.trim_due) {
            malloc_trim(0);
            worker.trim_due = USEC_INFINITY;
        }

        usec_t due = MIN(heap_next(&worker.deadlines), worker.report_due);
        due = MIN(due, worker.trim_due);
        int r = sd_event_run(worker.event,
                             due == USEC_INFINITY ? due : MIN(usec_sub(due, now), WAIT_MAX));
        if (r < 0)
            errx(EX_SOFTWARE, "the event loop failed: %s", strerror(-r));
        idle = r == 0 && worker.n_queueing == 0;
    }
}
