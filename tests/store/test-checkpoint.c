/* Checkpoint + tail = full history, for every kind and field in the record tables. */
#include "core/store/store.h"
#include "tests/journal/fake-disk.h"
#include "tests/store/quiet.h"
#include "tests/store/random-record.h"
#include "tests/test.h"

static void assert_same(const State *full, const State *rebuilt)
{
    _cleanup_free_ char *a = state_text(full), *b = state_text(rebuilt);
    size_t line = 0, i = 0;

    for (; a[i] && a[i] == b[i]; i++)
        if (a[i] == '\n')
            line = i + 1;
    ck_assert_msg(a[i] == b[i], "full history: %.300s\nrebuilt: %.300s", a + line, b + line);
    ck_assert_uint_eq(full->seq, rebuilt->seq);
}

/* One state sees every record. The other is rebuilt from the disk again and again, and must go on
 * accepting and refusing the same records. */
TEST_LOOP(checkpoint_and_tail_equal_full_history, 12)
{
    _cleanup_(fake_disk_freep) FakeDisk *disk = fake_disk_new(_i);
    _cleanup_(state_done) State full = {0}, rebuilt = {0};
    RecordDealer dealer = {{_i}};

    log_to_file();
    for (int life = 0; life < 12; life++) {
        _cleanup_(store_freep) Store *store = NULL;

        state_done(&rebuilt);
        fake_disk_power_cut(disk);
        ck_assert(
            !store_open_io(NULL, fake_disk_io(disk), JOURNAL_SIZE_MIN, &rebuilt, NULL, &store));
        ck_assert_str_eq(store_status(store)->problem, "");
        assert_same(&full, &rebuilt);

        dealer_refocus(&dealer, 0);
        for (int i = 0; i < 100; i++) {
            Record record = dealer_advance(&dealer, &full, &rebuilt);

            store_append(store, &record);
            if (random_chance(&dealer.random, 1))
                store_compact(store);
            if (random_chance(&dealer.random, 20))
                ck_assert(store_flush(store) == 0);
        }
        ck_assert(store_flush(store) == 0);
    }
}

static void apply(const Record *record, void *state)
{
    state_apply(state, record);
}

static void must_apply(const Record *record, void *state)
{
    ck_assert_msg(state_apply(state, record) == 0, "%s", record_kind_info(record->kind)->name);
}

TEST(a_request_for_approval_goes_with_its_transaction)
{
    _cleanup_(state_done) State state = {0}, rebuilt = {0};

    for (uint64_t id = 1; id <= FINISHED_TRANSACTIONS_MAX + 1; id++) {
        must_apply(&(Record){RECORD_TRANSACTION, id, .id = id, .epoch = 1, .state = "Prepared"},
                   &state);
        if (id == 1)
            must_apply(&(Record){RECORD_APPROVAL_REQUESTED, id, .id = 1, .subject = id,
                                 .approver = "administrator"},
                       &state);
        must_apply(&(Record){RECORD_TRANSACTION, id, .id = id, .epoch = 1, .state = "Rejected"},
                   &state);
    }
    state_snapshot(&state, must_apply, &rebuilt);
    ck_assert_uint_eq(rebuilt.changes.approvals.n, 0);
}

TEST(an_epoch_does_not_wrap_to_one_that_no_checkpoint_can_hold)
{
    _cleanup_(state_done) State state = {0};

    must_apply(&(Record){RECORD_TRANSACTION, .id = 1, .epoch = UINT64_MAX, .state = "Prepared"},
               &state);
    ck_assert_int_eq(state_apply(&state, &(Record){RECORD_LEASE, .id = 1}), -EBADMSG);
}

/* NULL if the record is refused. */
static char *text_after(const State *state, const Record *record)
{
    _cleanup_(state_done) State copy = {0};

    state_snapshot(state, apply, &copy);
    return state_apply(&copy, record) < 0 ? NULL : state_text(&copy);
}

static bool changes_checkpoint(RecordDealer *dealer, const State *state, const Record *record,
                               const RecordField *field)
{
    Record other = *record;

    dealer_change(dealer, &other, field);
    _cleanup_free_ char *a = text_after(state, record), *b = text_after(state, &other);
    if (streq(a, b) && field->type == FIELD_TEXT) {
        RECORD_TEXT(&other, field) = NULL;
        free(b);
        b = text_after(state, &other);
    }
    return !streq(a, b);
}

static bool shown[RECORD_NUMBERS][RECORD_NUMBERS];

/* A kind with a decisive field that has not been seen to matter, or 0. */
static RecordKind first_unshown(const char **ret_field)
{
    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++)
        for (unsigned number = 0; record_kind_info(kind) && number < RECORD_NUMBERS; number++)
            if (record_field_is_decisive(kind, number) && !shown[kind][number]) {
                *ret_field = record_field(number)->name;
                return kind;
            }
    return 0;
}

/* The test above cannot see what the fold keeps and the snapshot leaves out, nor kinds that the
 * dealer never gets past the fold. This one does: it wants each decisive field to matter once. */
TEST(every_decisive_field_reaches_the_checkpoint)
{
    RecordDealer dealer = {{1}, .with_checkpoint_entries = true};
    const char *field;
    RecordKind wanted;

    for (int round = 0; (wanted = first_unshown(&field)); round++) {
        _cleanup_(state_done) State before = {0}, after = {0};

        ck_assert_msg(round < 1000, "%s.%s was never seen to change a checkpoint",
                      record_kind_info(wanted)->name, field);
        dealer_refocus(&dealer, wanted);
        for (int i = 0; i < 100; i++) {
            Record record = dealer_advance(&dealer, &after, NULL);

            for (unsigned number = 0; number < RECORD_NUMBERS; number++)
                if (record_field_is_decisive(record.kind, number) && !shown[record.kind][number])
                    shown[record.kind][number] =
                        changes_checkpoint(&dealer, &before, &record, record_field(number));
            state_apply(&before, &record);
        }
    }
}
