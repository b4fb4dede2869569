#include "core/store/store.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/timer.h"
#include "core/store/job.h"
#include "core/store/mirror.h"
#include "core/store/recover.h"

enum {
    BACKLOG_MAX = 16 << 20,
    OPENING_HEADS_MAX = 128,
};
#define RETRY_MIN (100 * USEC_PER_MSEC)
#define RETRY_MAX (5 * USEC_PER_SEC)
#define COMPACTION_RETRY USEC_PER_MINUTE
#define STALL_MAX (30 * USEC_PER_SEC)

typedef enum RecoveryStage {
    RECOVERY_NONE,
    RECOVERY_WANTED,
    RECOVERY_RUNNING,
    RECOVERY_OVER, /* Whoever asked for it has yet to hear. */
} RecoveryStage;

struct Store {
    State *state;
    StoreCallbacks callbacks;
    StoreStatus status;
    JournalIo *io;
    Journal *journal; /* NULL if it could not be opened. */
    uint64_t size;
    char *damage;
    bool state_is_whole; /* All of the journal was folded. */
    Mirror mirror;
    JournalHead opening_heads[OPENING_HEADS_MAX];
    size_t n_opening_heads;
    KindSet kinds;
    KindSet kinds_since_snapshot; /* Those in it, too. */

    Batch queue;
    size_t backlog; /* The bytes that are not durable, here or in the journal's queue. */
    bool gap;       /* Records were dropped, so only a checkpoint can catch up. */
    uint64_t decisive_seq;
    bool must_compact;
    bool must_clear;
    usec_t compact_after;

    RecoveryStage recovery_stage;
    Recovery recovery;
    StoreRecovered recovered;
    void *recovered_userdata;

    Job job;
    bool job_fills_gap;
    Worker *worker;
    bool busy;
    usec_t retry;
    bool report_durable, report_health;
    sd_event_source *finished, *soon, *timer;
};

_printf_(3, 4) static void set_health(Store *store, StoreHealth health, const char *format, ...)
{
    StoreStatus *status = &store->status;
    va_list arguments;

    if (status->health == health)
        return;
    status->health = health;
    store->report_health = true;

    va_start(arguments, format);
    vsnprintf(status->problem, sizeof status->problem, format, arguments);
    va_end(arguments);
    log_message(health == STORE_OK ? LOG_NOTICE : LOG_ERR, "%s", status->problem);
    if (health == STORE_OK)
        status->problem[0] = '\0';
}

static void set_damaged(Store *store, const char *damage)
{
    string_assign(&store->damage, damage);
    batch_done(&store->queue);
    set_health(store, STORE_INTEGRITY,
               "Integrity failure: %s. Nothing will be changed until 'planarian journal recover'",
               damage);
}

static void run_soon(Store *store)
{
    if (store->soon)
        sd_event_source_set_enabled(store->soon, SD_EVENT_ONESHOT);
}

static bool wants_compaction(const Store *store)
{
    const JournalUsage *usage = &store->status.usage;

    return store->must_compact || store->gap ||
           (usage->size > 0 && usage->used >= usage->size / 4 * 3 &&
            clock_now(CLOCK_MONOTONIC) >= store->compact_after);
}

static bool has_work(const Store *store)
{
    if (store->recovery_stage == RECOVERY_WANTED)
        return true;
    return store->status.health != STORE_INTEGRITY &&
           (store->status.health != STORE_OK || store->status.usage.size == 0 ||
            store->queue.entries.n > 0 || store->must_clear || wants_compaction(store));
}

static void add_to_snapshot(const Record *record, void *userdata)
{
    Store *store = userdata;

    batch_add(record, &store->job.snapshot);
    kind_set_add(&store->kinds, record);
    kind_set_add(&store->kinds_since_snapshot, record);
}

static void prepare_recovery(Store *store)
{
    store->recovery = (Recovery){
        .io = store->io,
        .journal = store->journal,
        .size = store->size ?: store->status.usage.size,
        .problem = xstrdup(store->damage),
        .actor = store->recovery.actor,
        .seq_min = store->state->seq,
    };
    if (store->state_is_whole)
        recovery_keep_state(&store->recovery, store->state);
    store->job = (Job){.recovery = &store->recovery};
    store->recovery_stage = RECOVERY_RUNNING;
}

static void finish_recovery(Store *store)
{
    if (store->recovery.error != -EALREADY)
        set_damaged(store, store->recovery.problem);
    store->recovery_stage = RECOVERY_OVER;
    store->retry = 0; /* Its timer was stopped. */
    run_soon(store);
}

static void prepare_job(Store *store)
{
    const StoreStatus *status = &store->status;

    if (store->recovery_stage == RECOVERY_WANTED) {
        prepare_recovery(store);
        return;
    }
    store->job = (Job){
        .io = store->io,
        .journal = store->journal,
        .records = TAKE(store->queue, (Batch){0}),
        .seq = store->state->seq,
        .compact = wants_compaction(store),
        /* Only a lost decision is for a person to resolve; a lost remark is not. */
        .raise_sentinel = !status->sentinel.raised && store->decisive_seq > status->usage.head.seq,
        .clear_sentinel = TAKE(store->must_clear, false),
        .sentinel = status->sentinel,
    };
    if (store->job.compact) {
        store->kinds_since_snapshot = (KindSet){0};
        state_snapshot(store->state, add_to_snapshot, store);
    }
    store->must_compact = false;
    store->job_fills_gap = TAKE(store->gap, false);
}

static void open_gap(Store *store)
{
    batch_done(&store->queue);
    store->gap = true;
}

static void judge_job(Store *store)
{
    _cleanup_free_ char *damage = TAKE_PTR(store->job.damage);
    int error = store->job.error;

    if (error == 0)
        set_health(store, STORE_OK, "The journal can be written again");
    else if (error == -EBADMSG)
        set_damaged(
            store, damage ?: "the journal or its checkpoint was removed or cut short while in use");
    else if (error_is_no_space(error))
        set_health(store, STORE_NO_SPACE,
                   "NoSpace: the journal cannot be written, because its filesystem is full");
    else
        set_health(store, STORE_IO_ERROR, "The journal cannot be written: %s", strerror(-error));
}

static void finish_job(Store *store)
{
    const Job *job = &store->job;
    StoreStatus *status = &store->status;

    if (job->recovery) {
        finish_recovery(store);
        return;
    }
    store->report_durable |= job->compact || job->usage.head.seq > status->usage.head.seq;
    store->report_health |= job->sentinel.raised != status->sentinel.raised;
    if (job->sentinel.raised && !status->sentinel.raised)
        log_error("RecoveryFailed: record %" PRIu64 " did not fit in the journal's reserved space. "
                  "Nothing will be changed until 'planarian resolve " STORE_SENTINEL_ID "'",
                  job->sentinel.seq);
    status->usage = job->usage;
    status->sentinel = job->sentinel;
    status->reserved = job->reserved;
    status->reservation_intact = job->reservation_intact;

    if (job->compact)
        status->compaction_error = job->compaction_error;
    if (job->compact && job->compaction_error == 0)
        store->kinds = store->kinds_since_snapshot;
    if (job->error == 0 && job->compact && job->compaction_error < 0) {
        log_warning_errno(job->compaction_error, "Cannot compact the journal");
        store->compact_after = clock_now(CLOCK_MONOTONIC) + COMPACTION_RETRY;
    }

    if (job->error == 0) {
        store->backlog = store->queue.bytes;
        store->retry = 0;
    } else {
        store->must_clear |= job->clear_sentinel;
        store->must_compact |= job->compact || job->error == -EXFULL;
        if (store->job_fills_gap)
            open_gap(store);
    }
    if (job->error != -EXFULL) {
        judge_job(store);
        if (job->error < 0)
            store->retry = MIN(MAX(2 * store->retry, RETRY_MIN), RETRY_MAX);
    }

    if (store->timer)
        timer_set_after(store->timer, store->retry ?: USEC_INFINITY);
    run_soon(store);
}

static void await_job(Store *store)
{
    if (!TAKE(store->busy, false))
        return;
    worker_wait(store->worker);
    finish_job(store);
}

static void start_job(Store *store)
{
    if (store->busy || !has_work(store))
        return;
    prepare_job(store);
    store->busy = true;
    worker_start(store->worker, &store->job);
    /* A large journal may take longer to recover, and no stall outranks an Integrity failure. */
    timer_set_after(store->timer, store->job.recovery ? USEC_INFINITY : STALL_MAX);
}

static int on_finished(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    await_job(userdata);
    return 0;
}

static void end_recovery(Store *store)
{
    recovery_done(&store->recovery);
    store->recovery_stage = RECOVERY_NONE;
}

static int on_soon(sd_event_source *source, void *userdata)
{
    Store *store = userdata;
    const StoreCallbacks *callbacks = &store->callbacks;

    if (TAKE(store->report_health, false) && callbacks->health)
        callbacks->health(&store->status, callbacks->userdata);
    if (TAKE(store->report_durable, false) && callbacks->durable)
        callbacks->durable(store->status.usage.head.seq, callbacks->userdata);
    if (store->recovery_stage == RECOVERY_OVER) {
        store->recovered(store->recovery.error, store->recovery.lost, store->recovered_userdata);
        end_recovery(store);
    }
    if (store->retry == 0 || store->recovery_stage == RECOVERY_WANTED)
        start_job(store);
    return 0;
}

static int on_timer(sd_event_source *source, uint64_t now, void *userdata)
{
    Store *store = userdata;

    if (store->busy) {
        set_health(store, STORE_IO_ERROR, "The journal's disk has not answered for %s",
                   FORMAT_DURATION(STALL_MAX));
        run_soon(store);
    }
    start_job(store);
    return 0;
}

void store_append(Store *store, const Record *record)
{
    Batch *queue = &store->queue;
    size_t before = queue->bytes;

    mirror_record(&store->mirror, record);
    kind_set_add(&store->kinds, record);
    kind_set_add(&store->kinds_since_snapshot, record);
    if (record_kind_info(record->kind)->decisive)
        store->decisive_seq = record->seq;
    if (store->status.health == STORE_INTEGRITY || store->gap)
        return;

    batch_add(record, queue);
    store->backlog += queue->bytes - before;
    if (store->backlog > BACKLOG_MAX || queue->bytes - before > JOURNAL_PAYLOAD_MAX)
        open_gap(store);
    run_soon(store);
}

void store_compact(Store *store)
{
    store->must_compact = true;
    store->status.compaction_error = 0;
    run_soon(store);
}

void store_clear_sentinel(Store *store)
{
    store->must_clear = store->status.sentinel.raised;
    run_soon(store);
}

int store_flush(Store *store)
{
    await_job(store);
    while (has_work(store)) {
        prepare_job(store);
        job_run(&store->job);
        finish_job(store);
        if (store->job.error < 0 && store->job.error != -EXFULL)
            return store->job.error;
    }
    return store->status.health == STORE_INTEGRITY ? -EBADMSG : 0;
}

const StoreStatus *store_status(const Store *store)
{
    return &store->status;
}

const JournalHead *store_opening_heads(const Store *store, size_t *ret_n)
{
    *ret_n = store->n_opening_heads;
    return store->opening_heads;
}

char **store_decisive_kinds(const Store *store)
{
    return kind_set_words(&store->kinds);
}

const char *store_why_blocked(const Store *store)
{
    const StoreStatus *status = &store->status;

    if (status->health == STORE_INTEGRITY)
        return "the journal has an Integrity failure (see \"planarian journal verify\")";
    if (status->sentinel.raised)
        return "RecoveryFailed: the journal met NoSpace; once there is some, run \"planarian "
               "resolve " STORE_SENTINEL_ID " --manual-repaired\"";
    if (status->health == STORE_NO_SPACE)
        return "NoSpace: the journal cannot be written";
    return status->health == STORE_IO_ERROR ? "the journal cannot be written" : NULL;
}

int store_recover_later(Store *store, const Actor *actor, StoreRecovered done, void *userdata)
{
    if (store->recovery_stage != RECOVERY_NONE)
        return -EBUSY;
    store->recovery_stage = RECOVERY_WANTED;
    store->recovery.actor = actor;
    store->recovered = done;
    store->recovered_userdata = userdata;
    run_soon(store);
    return 0;
}

int store_recover(Store *store, const Actor *actor, char ***ret_lost)
{
    int r = store_recover_later(store, actor, NULL, NULL);
    if (r < 0)
        return r;

    store_flush(store);
    r = store->recovery.error;
    if (r == 0)
        *ret_lost = TAKE_PTR(store->recovery.lost);
    end_recovery(store);
    return r;
}

static void note_skipped(Store *store, uint16_t kind)
{
    Record record = {
        .kind = RECORD_SKIPPED,
        .seq = store->state->seq + 1,
        .time = clock_now(CLOCK_REALTIME),
        .skipped_kind = kind,
    };

    state_apply(store->state, &record);
    store_append(store, &record);
}

static void load(Store *store)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    StoreStatus *status = &store->status;
    ReplayFindings findings = {0};

    int r = journal_open(store->io, store->size, &image, &store->journal);
    r = replay_image(store->state, &image, r, &findings);
    store->kinds = findings.decisive;
    store->n_opening_heads = journal_recent_heads(&image, store->opening_heads, OPENING_HEADS_MAX);
    int sentinel_result = journal_sentinel_read(store->io, &status->sentinel);
    status->usage = (JournalUsage){image.head, image.base.seq, image.size, image.used};
    status->reservation_intact = journal_reservation(store->io, &status->reserved) == 0;

    if (r < 0 || sentinel_result < 0) {
        _cleanup_free_ char *unreadable =
            xasprintf("the journal cannot be read (%s)", strerror(-(r ?: sentinel_result)));
        set_damaged(store, image.problem ?: unreadable);
    } else {
        store->state_is_whole = true;
        if (image.torn)
            log_warning("Dropped an unfinished write after record %" PRIu64, image.head.seq);
        VECTOR_FOREACH(kind, findings.skipped)
            note_skipped(store, *kind);
    }
    VECTOR_CLEAR(findings.skipped);
}

static int attach(Store *store, sd_event *event)
{
    int r = worker_new(&store->worker);

    if (r >= 0)
        r = sd_event_add_io(event, &store->finished, worker_fd(store->worker), EPOLLIN, on_finished,
                            store);
    if (r >= 0)
        r = sd_event_add_defer(event, &store->soon, on_soon, store);
    store->timer = timer_new(event, on_timer, store);
    return r;
}

int store_open_io(sd_event *event, JournalIo *io, uint64_t size, State *state,
                  const StoreCallbacks *callbacks, Store **ret)
{
    _cleanup_(store_freep) Store *store = new0(Store, 1);

    *store = (Store){.state = state, .io = io, .size = size};
    if (callbacks)
        store->callbacks = *callbacks;

    int r = io->lock(io);
    if (r >= 0 && event)
        r = attach(store, event);
    if (r < 0)
        return r;

    load(store);
    store_flush(store);
    store->report_health = false;
    *ret = TAKE_PTR(store);
    return 0;
}

int store_open(sd_event *event, const Places *places, uint64_t size, State *state,
               const StoreCallbacks *callbacks, Store **ret)
{
    JournalIo *io;
    int r = directory_make(places->journal, 0700);

    if (r >= 0)
        r = journal_io_new(places->journal, &io);
    if (r < 0)
        return r;

    /* In case they are new. Where this fails, so will the first write, which is reported. */
    file_sync_parent(places->journal);
    file_sync_parent(places->state);
    return store_open_io(event, io, size, state, callbacks, ret);
}

Store *store_free(Store *store)
{
    if (!store)
        return NULL;
    await_job(store);
    mirror_flush(&store->mirror);
    sd_event_source_disable_unref(store->finished);
    sd_event_source_disable_unref(store->soon);
    sd_event_source_disable_unref(store->timer);
    worker_free(store->worker);
    end_recovery(store);
    batch_done(&store->queue);
    journal_free(store->journal);
    journal_io_free(store->io);
    free(store->damage);
    free(store);
    return NULL;
}
