/* The store on a disk that fills, fails and holds records from the future. */
#include <unistd.h>

#include "core/store/history.h"
#include "core/store/kinds.h"
#include "core/store/replay.h"
#include "core/store/store.h"
#include "tests/journal/fake-disk.h"
#include "tests/store/quiet.h"
#include "tests/store/random-record.h"

typedef struct Rig {
    FakeDisk *disk;
    sd_event *event;
    State state;
    Store *store;
    uint64_t durable;
    unsigned health_changes;
} Rig;

static Rig rig;

static void on_durable(uint64_t seq, void *userdata)
{
    rig.durable = seq;
}

static void on_health(const StoreStatus *status, void *userdata)
{
    rig.health_changes++;
}

static void shut(void)
{
    rig.store = store_free(rig.store);
    state_done(&rig.state);
}

static const StoreStatus *reopen(void)
{
    shut();
    fake_disk_power_cut(rig.disk);
    ck_assert_int_eq(store_open_io(rig.event, fake_disk_io(rig.disk), JOURNAL_SIZE_MIN, &rig.state,
                                   &(StoreCallbacks){on_durable, on_health}, &rig.store),
                     0);
    return store_status(rig.store);
}

static const StoreStatus *begin(void)
{
    log_to_file();
    rig.disk = fake_disk_new(1);
    ck_assert(sd_event_new(&rig.event) >= 0);
    return reopen();
}

#define APPEND(...) append((Record){__VA_ARGS__})

static void append(Record record)
{
    record.seq = rig.state.seq + 1;
    if (state_apply(&rig.state, &record) < 0)
        ck_abort_msg("the fold refuses a %s", record_kind_info(record.kind)->name);
    store_append(rig.store, &record);
}

/* Check's own timeout bounds the wait. */
#define RUN_UNTIL(condition) \
    while (!(condition))     \
    sd_event_run(rig.event, UINT64_MAX)

static bool is_suppressed(const char *unit)
{
    return state_unit(&rig.state, unit)->override;
}

TEST(commits_a_burst_with_one_sync_and_limits_its_log)
{
    begin();
    APPEND(RECORD_DAEMON_STARTED);
    RUN_UNTIL(rig.durable == 1);

    uint64_t steps = fake_disk_steps(rig.disk);
    for (int i = 0; i < 500; i++)
        APPEND(RECORD_STATUS_CHANGED, .unit = "service:a\n\033[2J", .status = "running");
    ck_assert_uint_eq(fake_disk_steps(rig.disk), steps);
    RUN_UNTIL(rig.durable == 501);
    ck_assert_uint_eq(fake_disk_steps(rig.disk), steps + 2);

    reopen();
    ck_assert_uint_eq(rig.state.seq, 501);
    ck_assert_uint_eq(logged_lines("\n"), 201);
    ck_assert(logged_lines("301 records were not logged") == 1 && logged_lines("\033") == 0);
}

TEST(admits_one_writer)
{
    _cleanup_(state_done) State state = {0};
    Store *second;

    begin();
    ck_assert_int_eq(store_open_io(NULL, fake_disk_io(rig.disk), 0, &state, NULL, &second), -EBUSY);
}

TEST(compacts_at_three_quarters)
{
    const JournalUsage *usage = &begin()->usage;

    APPEND(RECORD_SUPPRESSED, .unit = "a");
    APPEND(RECORD_WARNED, .unit = "a", .probe = "p");
    APPEND(RECORD_WARNING_ENDED, .unit = "a", .probe = "p");
    _cleanup_strv_ char **before = store_decisive_kinds(rig.store);
    while (usage->checkpoint_seq == 0) {
        ck_assert_uint_lt(usage->used, usage->size * 3 / 4);
        APPEND(RECORD_REQUESTED);
        ck_assert_int_eq(store_flush(rig.store), 0);
    }
    ck_assert_uint_gt(usage->checkpoint_seq, 40);

    _cleanup_strv_ char **after = store_decisive_kinds(rig.store);
    ck_assert(strv_contains(before, "Warned.probe") && !strv_contains(after, "Warned"));
    ck_assert(strv_contains(after, "StopAndSuppress.unit") && !strv_contains(after, "Requested"));
    reopen();
    ck_assert(is_suppressed("a"));
}

/* A short outage, and one so long that records have to be dropped for a checkpoint. */
TEST_LOOP(resumes_unaided_after_errors, 2)
{
    const StoreStatus *status = begin();
    char detail[4096] = {0};

    fake_disk_fail(rig.disk, 1, UINT64_MAX, _i ? EROFS : EIO);
    APPEND(RECORD_SUPPRESSED, .unit = "a");
    RUN_UNTIL(rig.health_changes == 1);
    ck_assert(status->health == STORE_IO_ERROR && store_why_blocked(rig.store));

    memset(detail, 'x', sizeof detail - 1);
    for (int i = 0; i < (_i ? 5000 : 5); i++)
        APPEND(RECORD_REQUESTED, .detail = detail);
    ck_assert_int_lt(store_flush(rig.store), 0);
    APPEND(RECORD_SUPPRESSED, .unit = "b");
    ck_assert_uint_eq(rig.durable, 0);

    fake_disk_fail(rig.disk, 0, 0, 0);
    RUN_UNTIL(rig.durable == rig.state.seq);
    ck_assert(!store_why_blocked(rig.store) && rig.health_changes == 2);
    ck_assert_uint_eq(status->usage.checkpoint_seq, _i ? rig.state.seq : 0);
    ck_assert_uint_eq(logged_lines("cannot be written"), 1);

    APPEND(RECORD_SUPPRESSED, .unit = "c");
    ck_assert_int_eq(store_flush(rig.store), 0);
    ck_assert_int_eq(reopen()->health, STORE_OK);
    ck_assert(is_suppressed("a") && is_suppressed("b") && is_suppressed("c"));
}

TEST(a_decision_without_space_raises_the_sentinel_until_it_is_cleared)
{
    const StoreStatus *status = begin();

    fake_disk_fail(rig.disk, 0, 1, ENOSPC);
    APPEND(RECORD_REQUESTED);
    RUN_UNTIL(rig.durable == 1);
    ck_assert(!store_why_blocked(rig.store));

    fake_disk_fail(rig.disk, 0, 1, ENOSPC);
    APPEND(RECORD_SUPPRESSED, .unit = "a");
    RUN_UNTIL(rig.durable == 2);
    ck_assert(status->health == STORE_OK && status->sentinel.seq == 2);
    store_compact(rig.store);
    ck_assert_int_eq(store_flush(rig.store), 0);
    ck_assert(reopen()->sentinel.raised && store_why_blocked(rig.store));

    /* Not before the resolution is durable. */
    fake_disk_fail(rig.disk, 0, 1, EIO);
    APPEND(RECORD_SENTINEL_RESOLVED);
    store_clear_sentinel(rig.store);
    ck_assert(store_flush(rig.store) == -EIO && store_status(rig.store)->sentinel.raised);
    RUN_UNTIL(!store_why_blocked(rig.store));
    ck_assert(!reopen()->sentinel.raised && rig.state.seq == 3);
}

TEST(mutation_stops_even_if_the_sentinel_cannot_be_written)
{
    const StoreStatus *status = begin();

    fake_disk_fail(rig.disk, 0, UINT64_MAX, ENOSPC);
    APPEND(RECORD_SUPPRESSED, .unit = "a");
    ck_assert_int_eq(store_flush(rig.store), -ENOSPC);
    ck_assert(store_why_blocked(rig.store) && strstr(status->problem, "NoSpace"));
    fake_disk_fail(rig.disk, 0, 0, 0);
    RUN_UNTIL(!store_why_blocked(rig.store));
}

/* As another build would have written it. */
static void plant(JournalEntry entry, bool in_checkpoint)
{
    _cleanup_(journal_io_freep) JournalIo *io = fake_disk_io(rig.disk);
    _cleanup_(journal_image_done) JournalImage image = {0};
    _cleanup_(journal_freep) Journal *journal = NULL;

    shut();
    ck_assert(journal_open(io, 0, &image, &journal) == 0);
    if (in_checkpoint)
        ck_assert(journal_compact(journal, 5, &entry, 1) == 0);
    else
        ck_assert(journal_append(journal, &entry) == 0 && journal_commit(journal) == 0);
}

TEST_LOOP(an_unknown_informational_kind_is_skipped_once, 2)
{
    begin();
    plant((JournalEntry){9000, JOURNAL_INFORMATIONAL, "?", 1}, _i);
    plant((JournalEntry){9000, JOURNAL_INFORMATIONAL, "?", 1}, false);
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(reopen()->health, STORE_OK);
        ck_assert_uint_eq(rig.state.seq, _i ? 7 : 3);
    }
    ck_assert_uint_eq(logged_lines("Skipped skipped_kind=9000"), 1);
}

static const struct {
    JournalEntry entry;
    const char *problem;
} unreadable[] = {
    {{9000, JOURNAL_DECISIVE}, "(kind 9000) is decisive"},
    {{9000, 7}, "(kind 9000) is decisive"},
    {{RECORD_BOOTED, JOURNAL_DECISIVE, "\xfa\x80\0\0", 4}, "decisive field 250"},
    {{RECORD_BOOTED, JOURNAL_DECISIVE, "\1\0\xff", 3}, "does not parse"},
    {{RECORD_BOOTED, JOURNAL_INFORMATIONAL}, "wrong class"},
    {{RECORD_INCIDENT_CLOSED, JOURNAL_DECISIVE}, "contradicts"},
};

TEST_LOOP(what_cannot_be_folded_is_an_integrity_failure, 2 * ELEMENTSOF(unreadable))
{
    _cleanup_strv_ char **lost = NULL;

    begin();
    plant(unreadable[_i / 2].entry, _i % 2);
    uint64_t steps = fake_disk_steps(rig.disk);
    const StoreStatus *status = reopen();
    ck_assert(status->health == STORE_INTEGRITY && store_why_blocked(rig.store));
    ck_assert_ptr_nonnull(strstr(status->problem, unreadable[_i / 2].problem));

    APPEND(RECORD_DAEMON_STARTED);
    store_compact(rig.store);
    ck_assert_int_eq(store_flush(rig.store), -EBADMSG);
    ck_assert_uint_eq(fake_disk_steps(rig.disk), steps + 1); /* The sync on opening. */

    ck_assert_int_eq(store_recover(rig.store, NULL, &lost), 0);
    ck_assert(strv_length(lost) == 1 && strstr(lost[0], unreadable[_i / 2].problem));
    ck_assert(reopen()->health == STORE_OK && state_hold(&rig.state, NULL));
    ck_assert_int_eq(store_recover(rig.store, NULL, &lost), -EALREADY);
}

/* Each record is the damaged one in turn, but for the interlock's own. */
TEST_LOOP(recovery_carries_the_interlock_past_the_damage, 6)
{
    _cleanup_strv_ char **lost = NULL;

    begin();
    APPEND(RECORD_HOLD, .id = 1, .until = 99);
    STRV_FOREACH(state,
                 STRV("Prepared", "Staged", "Built", "Activating", "Reverting", "RecoveryFailed")) {
        ck_assert_int_eq(store_flush(rig.store), 0);
        APPEND(RECORD_TRANSACTION, .id = 2, .epoch = 1, .state = *state,
               .generation = streq(*state, "Built") ? "g" : NULL);
    }
    APPEND(RECORD_SUPPRESSED, .unit = "b");
    ck_assert_int_eq(store_flush(rig.store), 0);
    fake_disk_platter(rig.disk, "journal")->data[8192 + 4096 * _i + 66] ^= 1;

    ck_assert_int_eq(reopen()->health, STORE_INTEGRITY);
    ck_assert_int_eq(store_recover(rig.store, NULL, &lost), 0);
    _cleanup_free_ char *damaged = xasprintf("record %d", _i + 1);
    ck_assert_str_eq(lost[0], damaged);

    const StoreStatus *status = reopen();
    ck_assert(status->health == STORE_OK && rig.state.seq > 8 && is_suppressed("b"));
    ck_assert(!state_hold(&rig.state, NULL)->until);
    /* Without the record that names its generation, the transaction cannot be rebuilt. */
    ck_assert(_i == 3 ? status->sentinel.raised
                      : change_state_interlock(&rig.state.changes) != NULL);
}

TEST(a_journal_removed_while_in_use_is_recovered_from_memory)
{
    _cleanup_strv_ char **lost = NULL;
    const StoreStatus *status = begin();
    _cleanup_(journal_io_freep) JournalIo *io = fake_disk_io(rig.disk);

    APPEND(RECORD_SUPPRESSED, .unit = "a");
    RUN_UNTIL(rig.durable == 1);
    io->unlink(io, "journal");
    APPEND(RECORD_SUPPRESSED, .unit = "b");
    RUN_UNTIL(rig.health_changes == 1);
    ck_assert(status->health == STORE_INTEGRITY && rig.durable == 1);

    ck_assert(store_recover(rig.store, NULL, &lost) == 0 && !lost);
    ck_assert(reopen()->health == STORE_OK && is_suppressed("a") && is_suppressed("b"));
}

static _Atomic bool disk_is_asked, disk_answers;

static void stall(void *userdata)
{
    for (disk_is_asked = true; !disk_answers;)
        usleep(1000);
}

static void on_recovered(int error, char *const *lost, void *userdata)
{
    *(int *)userdata = error;
}

TEST(the_loop_goes_on_while_a_slow_disk_is_recovered)
{
    int result = INT_MAX;

    begin();
    plant(unreadable[0].entry, false);
    reopen();
    fake_disk_on_read(rig.disk, stall, NULL);
    ck_assert_int_eq(store_recover_later(rig.store, NULL, on_recovered, &result), 0);
    while (!disk_is_asked)
        sd_event_run(rig.event, USEC_PER_MSEC);

    APPEND(RECORD_DAEMON_STARTED);
    ck_assert_int_eq(store_recover_later(rig.store, NULL, on_recovered, &result), -EBUSY);
    disk_answers = true;
    RUN_UNTIL(result != INT_MAX);
    ck_assert(result == 0 && reopen()->health == STORE_OK && state_hold(&rig.state, NULL));
}

/* In the middle and at the very end; found by a compaction, and by being asked to recover. */
TEST_LOOP(an_edit_under_a_running_store_is_not_compacted_away, 4)
{
    _cleanup_strv_ char **lost = NULL;
    const StoreStatus *status = begin();
    _cleanup_(journal_io_freep) JournalIo *io = fake_disk_io(rig.disk);
    uint64_t size;

    STRV_FOREACH(unit, STRV("a", "b")) {
        APPEND(RECORD_SUPPRESSED, .unit = *unit);
        ck_assert_int_eq(store_flush(rig.store), 0);
    }
    io->write(io, io->open(io, "journal", JOURNAL_CREATE, &size), "?", 1,
              8192 + _i % 2 * 4096 + 66);

    if (_i < 2) {
        store_compact(rig.store);
        ck_assert_int_eq(store_flush(rig.store), -EBADMSG);
        ck_assert(status->usage.checkpoint_seq == 0 && strstr(status->problem, "record"));
    }
    ck_assert(store_recover(rig.store, NULL, &lost) == 0 && !lost);
    ck_assert(reopen()->health == STORE_OK && is_suppressed("a") && is_suppressed("b"));
}

TEST(time_queries_miss_nothing_across_a_clock_step)
{
    _cleanup_(places_done) Places places;
    _cleanup_(json_decrefp) json_t *history = NULL;
    static const usec_t times[] = {500, 900, 100, 550, 950, 600};

    log_to_file();
    places_init(&places, test_directory());
    ck_assert_int_eq(store_open(NULL, &places, JOURNAL_SIZE_MIN, &rig.state, NULL, &rig.store), 0);
    for (size_t i = 0; i < ELEMENTSOF(times); i++)
        APPEND(RECORD_STATUS_CHANGED, .time = times[i], .unit = i == 3 ? "a@1000" : "a");
    APPEND(RECORD_STATUS_CHANGED, .time = 550, .unit = "ab");
    ck_assert_int_eq(store_flush(rig.store), 0);

    RecordFilter filter = {.unit = "a", .since = 500, .until = 600};
    ck_assert_int_eq(history_read(&places, &filter, 2, &history), 0);
    const json_t *records = json_object_get(history, "records");
    ck_assert(json_array_size(records) == 2 && json_get_integer(history, "omitted") == 1);
    ck_assert_int_eq(json_get_integer(json_array_get(records, 0), "seq"), 4);
    ck_assert_int_eq(json_get_integer(json_array_get(records, 1), "seq"), 6);
}
