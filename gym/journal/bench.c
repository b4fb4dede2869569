/* The journal beside SQLite and the floor, a zero-filled file and fdatasync, on journaled ext4. */
#include <fcntl.h>
#include <openssl/evp.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "gym/bench/median.h"
#include "gym/journal/volume.h"
#include "journal/journal.h"

enum {
    RECORD_SIZE = 200,
    FILE_SIZE = 64 << 20,
    /* The three take short turns, so that the machine's moods fall on all alike. */
    TURNS = 41,
};

static const char payload[RECORD_SIZE] = "a record";
static const JournalEntry entry = {1, JOURNAL_DECISIVE, payload, sizeof payload};

static int floor_fd;
static sqlite3 *database;
static sqlite3_stmt *begin, *insert, *commit;
static JournalIo *io;
static Journal *journal;

static void floor_sync(unsigned records)
{
    static char batch[64 * RECORD_SIZE];
    static off_t offset;
    ssize_t size = records * RECORD_SIZE;

    for (unsigned i = 0; i < records; i++)
        memcpy(batch + i * RECORD_SIZE, payload, RECORD_SIZE);
    expect(pwrite(floor_fd, batch, size, offset) == size && fdatasync(floor_fd) == 0);
    offset += size;
}

static void execute(sqlite3_stmt *statement)
{
    expect(sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK);
}

static void sqlite_sync(unsigned records)
{
    execute(begin);
    for (unsigned i = 0; i < records; i++)
        execute(insert);
    execute(commit);
}

static void journal_sync(unsigned records)
{
    for (unsigned i = 0; i < records; i++)
        journal_append(journal, &entry);
    expect(journal_commit(journal) == 0);
}

static void open_all(void)
{
    JournalImage image = {0};

    volume_mount("mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0", 512);
    must("dd if=/dev/zero of=state/floor bs=4k count=%d conv=fsync status=none", FILE_SIZE / 4096);
    expect((floor_fd = open("state/floor", O_WRONLY | O_CLOEXEC)) >= 0);

    expect(sqlite3_open("state/sqlite", &database) == SQLITE_OK);
    expect(sqlite3_exec(database,
                        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                        "CREATE TABLE log(seq INTEGER PRIMARY KEY, payload BLOB)",
                        NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_prepare_v2(database, "BEGIN", -1, &begin, NULL);
    sqlite3_prepare_v2(database, "INSERT INTO log(payload) VALUES(?)", -1, &insert, NULL);
    sqlite3_prepare_v2(database, "COMMIT", -1, &commit, NULL);
    sqlite3_bind_blob(insert, 1, payload, sizeof payload, SQLITE_STATIC);

    must("mkdir state/journal");
    expect(journal_io_new("state/journal", &io) == 0);
    expect(journal_open(io, FILE_SIZE, &image, &journal) == 0 && journal_commit(journal) == 0);
}

static double seconds_since(usec_t start)
{
    return (double)(clock_now(CLOCK_MONOTONIC) - start) / USEC_PER_SEC;
}

static void race(unsigned records, unsigned syncs)
{
    void (*const runners[])(unsigned) = {journal_sync, floor_sync, sqlite_sync};
    double rates[ELEMENTSOF(runners)][TURNS], rate[ELEMENTSOF(runners)];

    for (size_t turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < ELEMENTSOF(runners); i++) {
            size_t who = (i + turn) % ELEMENTSOF(runners);
            usec_t start = clock_now(CLOCK_MONOTONIC);

            for (unsigned done = 0; done < syncs; done++)
                runners[who](records);
            rates[who][turn] = records * syncs / seconds_since(start);
        }
    for (size_t i = 0; i < ELEMENTSOF(runners); i++)
        rate[i] = median(rates[i], TURNS);
    printf("%2u a sync: %7.0f records/s; floor %7.0f (%.2fx); SQLite %7.0f (%.2fx)\n", records,
           rate[0], rate[1], rate[0] / rate[1], rate[2], rate[0] / rate[2]);
}

static double time_hashing(uint64_t bytes)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    unsigned char digest[EVP_MAX_MD_SIZE];

    EVP_DigestInit_ex2(context, EVP_sha256(), NULL);
    usec_t start = clock_now(CLOCK_MONOTONIC);
    for (uint64_t done = 0; done < bytes; done += RECORD_SIZE) {
        EVP_DigestInit_ex2(context, NULL, NULL);
        EVP_DigestUpdate(context, payload, RECORD_SIZE);
        EVP_DigestFinal_ex(context, digest, NULL);
    }
    return seconds_since(start);
}

static void race_reading(void)
{
    double reading[9], hashing[ELEMENTSOF(reading)];
    uint64_t bytes = 48000000;

    expect(journal_compact(journal, journal_usage(journal).head.seq, NULL, 0) == 0);
    while (journal_usage(journal).used < bytes)
        journal_sync(900);

    for (size_t i = 0; i < ELEMENTSOF(reading); i++) {
        JournalImage image = {0};
        usec_t start = clock_now(CLOCK_MONOTONIC);

        expect(journal_read(io, &image) == 0 && image.used >= bytes);
        journal_image_done(&image);
        reading[i] = seconds_since(start);
        hashing[i] = time_hashing(bytes);
    }

    double read = median(reading, ELEMENTSOF(reading)), hash = median(hashing, ELEMENTSOF(hashing));
    printf("verifying 48 MB: %.0f ms; hashing it %.0f ms (%.2fx)\n", read * 1000, hash * 1000,
           read / hash);
}

SCENARIO(durable_records_a_second, .suite = SUITE_BENCH, .needs_root = true, .seconds_max = 300)
{
    open_all();
    race(1, 100);
    race(64, 40);
    race_reading();
}
