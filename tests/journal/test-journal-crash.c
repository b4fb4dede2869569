/* Crashes and I/O errors at every step: no acknowledged record is lost, no torn one is read. */
#include "tests/journal/ledger.h"

/* Creation, small and large writes, compactions and a change of size. Stops at the first error. */
static int workload(Ledger *ledger)
{
    int r = 0;

    for (int i = 0; r == 0 && i < 9; i++) {
        ledger_append(ledger, 1 + random_below(&ledger->random, 6), i % 2 ? 2400 : 90);
        r = i == 3 || i == 4 || i == 7 ? ledger_compact(ledger) : ledger_commit(ledger);
        if (r == 0 && i == 5) {
            ledger->size += 8192;
            ledger_reopen(ledger);
        }
    }
    return r;
}

typedef enum Mishap {
    POWER_CUT,
    KILLED,
    ONE_ERROR,
    N_MISHAPS
} Mishap;

static void mishap_arm(Ledger *ledger, Mishap mishap, uint64_t steps_before)
{
    fake_disk_fail(ledger->disk, steps_before, mishap == ONE_ERROR ? 1 : UINT64_MAX, EIO);
}

/* Mends the disk, and starts a new writer unless the old one lived. */
static void mishap_end(Ledger *ledger, Mishap mishap)
{
    fake_disk_fail(ledger->disk, 0, 0, 0);
    if (mishap == POWER_CUT)
        fake_disk_power_cut(ledger->disk);
    if (mishap != ONE_ERROR)
        ledger_reopen(ledger);
}

TEST_LOOP(survives_a_mishap_at_every_step, 4 * N_MISHAPS)
{
    Mishap mishap = _i % N_MISHAPS;

    for (uint64_t step = 0;; step++) {
        _cleanup_ledger_ Ledger ledger = ledger_new(_i * 1000 + step);

        mishap_arm(&ledger, mishap, step);
        workload(&ledger);
        if (fake_disk_steps(ledger.disk) <= step) {
            ck_assert_uint_gt(step, 50);
            break;
        }

        mishap_end(&ledger, mishap);
        ledger_write(&ledger, 3, 2400);
        ledger_write(&ledger, 1, 90);
        fake_disk_power_cut(ledger.disk);
        ledger_reopen(&ledger);
    }
}

TEST_LOOP(survives_mishaps_on_top_of_each_other, 40)
{
    _cleanup_ledger_ Ledger ledger = ledger_new(_i);
    Random *random = &ledger.random;

    for (int round = 0; round < 80; round++) {
        Mishap mishap = random_below(random, N_MISHAPS);
        int r = 0;

        mishap_arm(&ledger, mishap, random_below(random, round == 0 ? 20 : 9));
        while (r == 0) {
            ledger_append(&ledger, random_below(random, 8), 1200);
            r = random_chance(random, 8) ? -EXFULL : ledger_commit(&ledger);
            if (r == -EXFULL)
                r = ledger_compact(&ledger);
            if (fake_disk_steps(ledger.disk) > 5000)
                return;
            if (random_chance(random, 20))
                break;
        }

        mishap_end(&ledger, mishap);
    }
}

TEST_LOOP(splits_a_large_batch_into_writes, 8)
{
    _cleanup_ledger_ Ledger ledger = ledger_new(_i);

    ledger.size = 2 << 20;
    ledger_reopen(&ledger);
    ledger_write(&ledger, 1, 10);
    ledger_append(&ledger, 500, 3000);
    fake_disk_fail(ledger.disk, _i, UINT64_MAX, EIO);
    ledger_commit(&ledger);
    ck_assert(_i < 2 || ledger.acknowledged > 1);
    fake_disk_power_cut(ledger.disk);
    ledger_reopen(&ledger);
    ledger_write(&ledger, 100, 3000);
    ck_assert_int_eq(ledger_verify(&ledger, ledger.acknowledged), 0);
}

TEST(compacts_on_a_full_disk)
{
    _cleanup_ledger_ Ledger ledger = ledger_new(1);
    JournalSentinel sentinel;

    fake_disk_set_full(ledger.disk, true);
    ck_assert_int_eq(ledger_commit(&ledger), -ENOSPC);
    ck_assert_int_eq(ledger_verify(&ledger, 0), -ENOENT);
    fake_disk_set_full(ledger.disk, false);
    ledger_write(&ledger, 1, 100);

    fake_disk_set_full(ledger.disk, true);
    for (int i = 0; i < 20; i++) {
        ledger_write(&ledger, 5, 100);
        ck_assert_int_eq(ledger_compact(&ledger), 0);
    }
    ck_assert_int_eq(journal_sentinel_write(ledger.io, &(JournalSentinel){true, 7, 9}), 0);
    fake_disk_power_cut(ledger.disk);
    ledger_reopen(&ledger);
    ck_assert_int_eq(journal_sentinel_read(ledger.io, &sentinel), 0);
    ck_assert(sentinel.raised && sentinel.seq == 7 && sentinel.realtime == 9);
}

TEST(the_reservation_grows_with_the_state)
{
    _cleanup_ledger_ Ledger ledger = ledger_new(1);
    uint64_t bytes;

    ledger_append(&ledger, 10000, 200);
    ck_assert_int_eq(ledger_commit(&ledger), -EXFULL);
    ck_assert_int_eq(ledger_compact(&ledger), 0);

    fake_disk_set_full(ledger.disk, true);
    for (int i = 0; i < 3; i++) {
        ledger_append(&ledger, 2000, 200);
        ck_assert_int_eq(ledger_compact(&ledger), 0);
    }
    ledger_reopen(&ledger);
    ck_assert_int_eq(journal_reservation(ledger.io, &bytes), 0);
    ck_assert_int_eq(ledger.io->unlink(ledger.io, "sentinel"), 0);
    ck_assert_int_eq(journal_reservation(ledger.io, &bytes), -ENOSPC);

    fake_disk_set_full(ledger.disk, false);
    ck_assert_int_eq(ledger_commit(&ledger), 0);
    ck_assert_int_eq(ledger.io->unlink(ledger.io, "checkpoint.spare"), 0);
    ck_assert(journal_check(ledger.journal) == 0 && journal_reservation(ledger.io, &bytes) == 0);
}

typedef struct Race {
    Ledger *ledger;
    unsigned turns; /* The writer stops in the end, or the reader might never. */
    unsigned percent;
} Race;

static void write_meanwhile(void *userdata)
{
    Race *race = userdata;
    Ledger *ledger = race->ledger;

    if (race->turns == 0 || !random_chance(&ledger->random, race->percent))
        return;
    for (race->turns--; random_chance(&ledger->random, 75);) {
        /* An error leaves the writer half way through, as a reader may find it. */
        fake_disk_fail(ledger->disk, random_below(&ledger->random, 16), 1, EIO);
        ledger_append(ledger, 2, 900);
        if (random_chance(&ledger->random, 10) || ledger_commit(ledger) == -EXFULL)
            ledger_compact(ledger);
    }
}

TEST_LOOP(a_reader_beside_a_writer_sees_no_damage, 60)
{
    _cleanup_ledger_ Ledger ledger = ledger_new(_i);
    Race race = {&ledger, .percent = _i % 2 ? 2 : 40};

    fake_disk_on_read(ledger.disk, write_meanwhile, &race);
    for (int i = 0; i < 12; i++) {
        uint64_t before = ledger.acknowledged;

        race.turns = 4;
        int r = ledger_verify(&ledger, before);
        ck_assert_msg(r == 0 || (r == -ENOENT && before == 0), "%s", strerror(-r));
    }
}

TEST(a_reader_follows_until_a_compaction)
{
    _cleanup_ledger_ Ledger ledger = ledger_new(1);
    _cleanup_(journal_image_done) JournalImage image = {0};

    ledger_write(&ledger, 2, 100);
    ck_assert_int_eq(journal_read(ledger.io, &image), 0);
    ledger_write(&ledger, 3, 100);
    ck_assert_int_eq(journal_read_more(ledger.io, &image), 0);
    ledger_check(&ledger, &image, 5);
    ck_assert_int_eq(ledger_compact(&ledger), 0);
    ck_assert_int_eq(journal_read_more(ledger.io, &image), -ESTALE);
}

static int count(const JournalEntry *entry, void *userdata)
{
    ++*(size_t *)userdata;
    return 0;
}

TEST(an_interrupted_recovery_loses_nothing_more)
{
    const JournalEntry kept[3] = {{.kind = 1}, {.kind = 2}, {.kind = 3}};

    for (uint64_t step = 0, done = false; !done; step++) {
        _cleanup_ledger_ Ledger ledger = ledger_new(step);
        _cleanup_strv_ char **lost = NULL;
        uint64_t seq;
        size_t n = 0;

        for (int i = 0; i < 4; i++)
            ledger_write(&ledger, 1, 100);
        fake_disk_platter(ledger.disk, "journal")->data[ledger_locate(&ledger, 2).offset] ^= 1;
        fake_disk_power_cut(ledger.disk);

        fake_disk_fail(ledger.disk, step, UINT64_MAX, EIO);
        done = journal_replace(ledger.io, ledger.size, "old", 4, kept, 3) == 0;
        fake_disk_power_cut(ledger.disk);
        ck_assert_int_eq(journal_salvage(ledger.io, count, &n, &lost, &seq), 0);
        ck_assert(n == 3 && seq == 4);
        ck_assert(!done || (!lost && fake_disk_platter(ledger.disk, "journal.old")));
    }
}
