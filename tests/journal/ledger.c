#include "tests/journal/ledger.h"

#include <inttypes.h>

Ledger ledger_new(uint64_t seed)
{
    Ledger ledger = {.disk = fake_disk_new(seed), .size = JOURNAL_SIZE_MIN, .random = {seed}};

    ledger.io = fake_disk_io(ledger.disk);
    ledger_reopen(&ledger);
    return ledger;
}

static void forget_after(Ledger *ledger, uint64_t seq)
{
    while (ledger->payloads.n > seq)
        buffer_done(&ledger->payloads.items[--ledger->payloads.n]);
}

void ledger_done(Ledger *ledger)
{
    forget_after(ledger, 0);
    VECTOR_CLEAR(ledger->payloads);
    journal_free(ledger->journal);
    journal_io_free(ledger->io);
    fake_disk_free(ledger->disk);
}

void ledger_reopen(Ledger *ledger)
{
    _cleanup_(journal_image_done) JournalImage image = {0};

    ledger->journal = journal_free(ledger->journal);
    int r = journal_open(ledger->io, ledger->size, &image, &ledger->journal);
    ck_assert_msg(r == 0, "open: %s", image.problem ?: strerror(-r));
    ledger_check(ledger, &image, ledger->acknowledged);
    forget_after(ledger, image.head.seq);
}

static JournalEntry entry_of(const Ledger *ledger, size_t i)
{
    return (JournalEntry){
        .kind = 1 + i % 7,
        .record_class = i % 3 ? JOURNAL_DECISIVE : JOURNAL_INFORMATIONAL,
        .payload = buffer_text(&ledger->payloads.items[i]),
        .size = ledger->payloads.items[i].size,
    };
}

void ledger_append(Ledger *ledger, size_t n, size_t size_max)
{
    while (n-- > 0) {
        /* Few sizes and few contents, so that the remains of torn writes fit their successors. */
        size_t size = size_max * random_below(&ledger->random, 4) / 3;
        Buffer *payload = VECTOR_PUSH(ledger->payloads, (Buffer){0});

        memset(buffer_extend(payload, size), (int)random_below(&ledger->random, 2), size);
        JournalEntry entry = entry_of(ledger, ledger->payloads.n - 1);
        ck_assert(journal_append(ledger->journal, &entry) == 0);
    }
}

static int acknowledge(Ledger *ledger, int r)
{
    ledger->acknowledged = MAX(ledger->acknowledged, journal_usage(ledger->journal).head.seq);
    ck_assert(r < 0 || ledger->acknowledged == ledger->payloads.n);
    return r;
}

int ledger_commit(Ledger *ledger)
{
    uint64_t before = journal_usage(ledger->journal).head.seq;
    int r = journal_commit(ledger->journal);

    /* What was merely found on opening has been promised to nobody. */
    return r < 0 && journal_usage(ledger->journal).head.seq == before ? r : acknowledge(ledger, r);
}

int ledger_compact(Ledger *ledger)
{
    size_t n = ledger->payloads.n;
    _cleanup_free_ JournalEntry *entries = new0(JournalEntry, n + 1);

    for (size_t i = 0; i < n; i++)
        entries[i] = entry_of(ledger, i);

    int r = journal_compact(ledger->journal, n, entries, n);
    return r < 0 ? r : acknowledge(ledger, r);
}

void ledger_write(Ledger *ledger, size_t n, size_t size_max)
{
    ledger_append(ledger, n, size_max);
    ck_assert_int_eq(ledger_commit(ledger), 0);
}

typedef struct Comparison {
    const Ledger *ledger;
    size_t n;
} Comparison;

static int compare(const JournalEntry *entry, void *userdata)
{
    Comparison *comparison = userdata;

    if (comparison->n == comparison->ledger->payloads.n)
        return -ERANGE;

    JournalEntry wanted = entry_of(comparison->ledger, comparison->n++);
    return entry->kind != wanted.kind || entry->record_class != wanted.record_class ||
           entry->size != wanted.size || memcmp(entry->payload, wanted.payload, wanted.size) != 0 ||
           (!entry->in_checkpoint && entry->seq != comparison->n);
}

void ledger_check(const Ledger *ledger, const JournalImage *image, uint64_t seq_min)
{
    Comparison comparison = {ledger};

    ck_assert_msg(journal_visit(image, compare, &comparison) == 0, "record %zu was never written",
                  comparison.n);
    ck_assert_msg(comparison.n == image->head.seq && comparison.n >= seq_min,
                  "read %zu records up to %" PRIu64 ", with %" PRIu64 " acknowledged", comparison.n,
                  image->head.seq, seq_min);
}

int ledger_verify(const Ledger *ledger, uint64_t seq_min)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    int r = journal_read(ledger->io, &image);

    if (r == 0)
        ledger_check(ledger, &image, seq_min);
    return r;
}

static int find(const JournalEntry *entry, void *userdata)
{
    JournalEntry *wanted = userdata;

    if (entry->in_checkpoint || entry->seq != wanted->seq)
        return 0;
    *wanted = *entry;
    wanted->payload = NULL;
    return 1;
}

JournalEntry ledger_locate(const Ledger *ledger, uint64_t seq)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    JournalEntry entry = {.seq = seq};

    ck_assert(journal_read(ledger->io, &image) == 0 && journal_visit(&image, find, &entry) == 1);
    return entry;
}
