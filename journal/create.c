/* journal/create.c: makes a journal's files, for the first time or in place of damaged ones. */
#include <sys/random.h>

#include "base/alloc.h"
#include "journal/files.h"

Page journal_mark_page(const uint8_t *digest)
{
    Page page = {.bytes = {0}};

    memcpy(page.mark, digest, JOURNAL_HASH_SIZE);
    block_seal(&page, PAGE, MAGIC_MARK);
    return page;
}

uint64_t journal_checkpoint_reserve(uint64_t journal_size)
{
    return MAX(journal_size / 8, 128 << 10);
}

uint64_t journal_size_round(uint64_t size)
{
    return MIN(MAX(size ?: JOURNAL_SIZE_DEFAULT, JOURNAL_SIZE_MIN), FILE_SIZE_MAX) / PAGE * PAGE;
}

static int prepare(JournalIo *io, uint64_t size)
{
    return io->prepare(io, size + 2 * journal_checkpoint_reserve(size) + PAGE);
}

static int remove_file(JournalIo *io, const char *name)
{
    int r = io->unlink(io, name);

    return r == -ENOENT ? 0 : r;
}

static int write_empty_journal(JournalIo *io, const char *name, uint64_t size,
                               const uint8_t *digest)
{
    Page pages[2] = {{.bytes = {0}}, journal_mark_page(digest)};

    pages[0].journal_size = htole64(size);
    block_seal(&pages[0], PAGE, MAGIC_JOURNAL);
    return journal_file_fill(io, name, pages, sizeof pages, size);
}

static int rename_durably(JournalIo *io, const char *from, const char *to)
{
    int r = io->rename(io, from, to);

    return r < 0 ? r : io->sync_directory(io);
}

static int write_replacement(JournalIo *io, uint64_t size, const uint8_t *digest)
{
    int r = remove_file(io, FILE_REPLACEMENT);

    if (r == 0)
        r = prepare(io, size);
    if (r == 0)
        r = write_empty_journal(io, FILE_REPLACEMENT, size, digest);
    if (r < 0)
        remove_file(io, FILE_REPLACEMENT);
    return r;
}

int journal_file_renew(JournalIo *io, uint64_t size, const uint8_t *digest)
{
    int r = write_replacement(io, size, digest);

    return r < 0 ? r : io->rename(io, FILE_REPLACEMENT, FILE_JOURNAL);
}

/* A chain's first checkpoint names a random predecessor, so no two chains share a tag. */
static int encode_first_checkpoint(Buffer *buffer, uint64_t seq, const JournalEntry *entries,
                                   size_t n, uint8_t *ret_digest)
{
    uint8_t previous[JOURNAL_HASH_SIZE];

    if (TEMP_FAILURE_RETRY(getrandom(previous, sizeof previous, 0)) < 0)
        return -errno;
    checkpoint_encode(buffer, &(JournalHead){.seq = seq}, previous, entries, n, ret_digest);
    return 0;
}

/* Half a reservation is of no use, and the disk may be short of space. FILE_CREATING goes last. */
static int remove_unfinished(JournalIo *io)
{
    int r = 0;

    STRV_FOREACH(name, STRV(FILE_CHECKPOINT, FILE_SPARE, FILE_SENTINEL))
        if (r == 0)
            r = remove_file(io, *name);
    if (r == 0)
        r = io->sync_directory(io);
    return r < 0 ? r : remove_file(io, FILE_CREATING);
}

int journal_create(JournalIo *io, uint64_t size, uint8_t *ret_digest)
{
    _cleanup_(buffer_done) Buffer checkpoint = {0};
    uint64_t reserve = journal_checkpoint_reserve(size);
    int r = remove_unfinished(io);

    if (r < 0)
        return r;

    r = encode_first_checkpoint(&checkpoint, 0, NULL, 0, ret_digest);
    if (r == 0)
        r = prepare(io, size);
    if (r == 0)
        r = write_empty_journal(io, FILE_CREATING, size, ret_digest);
    if (r == 0)
        r = io->sync_directory(io);
    if (r == 0)
        r = journal_file_fill(io, FILE_CHECKPOINT, checkpoint.data, checkpoint.size, reserve);
    if (r == 0)
        r = journal_file_fill(io, FILE_SPARE, NULL, 0, reserve);
    if (r == 0)
        r = journal_file_fill(io, FILE_SENTINEL, NULL, 0, PAGE);
    if (r == 0)
        r = io->sync_directory(io);
    if (r == 0)
        r = io->rename(io, FILE_CREATING, FILE_JOURNAL);
    if (r < 0)
        remove_unfinished(io);
    return r;
}

static int keep_damaged(JournalIo *io, const char *name, const char *suffix)
{
    _cleanup_free_ char *kept = xasprintf("%s.%s", name, suffix);
    int r = io->link(io, name, kept);

    return r == -ENOENT ? 0 : r;
}

int journal_replace(JournalIo *io, uint64_t size, const char *suffix, uint64_t seq,
                    const JournalEntry *entries, size_t n)
{
    _cleanup_(buffer_done) Buffer checkpoint = {0};
    uint8_t digest[JOURNAL_HASH_SIZE];
    int r = encode_first_checkpoint(&checkpoint, seq, entries, n, digest);

    size = journal_size_round(size);
    if (r == 0)
        r = write_replacement(io, size, digest);
    if (r == 0)
        r = journal_file_fill(io, FILE_SPARE, checkpoint.data, checkpoint.size,
                              journal_checkpoint_reserve(size));
    if (r == 0)
        r = keep_damaged(io, FILE_JOURNAL, suffix);
    if (r == 0)
        r = keep_damaged(io, FILE_CHECKPOINT, suffix);
    if (r == 0)
        r = io->sync_directory(io);

    /* The checkpoint goes first: after a crash here, a second recovery finds everything in it. */
    if (r == 0)
        r = rename_durably(io, FILE_SPARE, FILE_CHECKPOINT);
    return r < 0 ? r : rename_durably(io, FILE_REPLACEMENT, FILE_JOURNAL);
}
