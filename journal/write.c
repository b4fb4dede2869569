/* journal/write.c: the one writer: group commit and compaction. */
#include <inttypes.h>

#include "base/alloc.h"
#include "journal/files.h"

struct Journal {
    JournalIo *io;
    EVP_MD_CTX *hasher;
    JournalFile file;
    uint64_t size_wanted;

    JournalUsage usage;
    uint8_t digest[JOURNAL_HASH_SIZE]; /* Of the checkpoint that the directory shows. */
    JournalHead base;
    bool truncated; /* The mark names that checkpoint. */
    bool settled;   /* All of the above is known to be on the disk. */

    Buffer queue; /* Unsealed frames. */
    JournalHead appended;
    char *pages; /* The write being made. */
};

int journal_open(JournalIo *io, uint64_t size, JournalImage *image, Journal **ret)
{
    _cleanup_file_ JournalFile file = {0};

    /* The last writer may have died before its sync, or after a failed one, which leaves the cache
     * showing records that the disk will never hold. Building on those would make a hole. */
    if (journal_file_open(io, FILE_JOURNAL, JOURNAL_READ, &file) == 0) {
        journal_file_sync(&file);
        io->evict(io, file.handle);
    }

    int r = journal_read(io, image);
    /* Else the whole file, which is mostly unused space, would count as the daemon's memory. */
    if (file.io)
        io->evict(io, file.handle);
    if (r < 0 && r != -ENOENT)
        return r;

    Journal *journal = *ret = new0(Journal, 1);
    *journal = (Journal){
        .io = io,
        .hasher = hasher_new(),
        .pages = journal_pages_new(),
        .size_wanted = journal_size_round(size ?: image->size),
        .usage = {image->head, image->base.seq, image->size, image->used},
        .base = image->base,
        .truncated = image->truncated,
        .appended = image->head,
    };
    memcpy(journal->digest, image->digest, JOURNAL_HASH_SIZE);
    return 0;
}

Journal *journal_free(Journal *journal)
{
    if (!journal)
        return NULL;
    journal_file_close(&journal->file);
    EVP_MD_CTX_free(journal->hasher);
    buffer_done(&journal->queue);
    free(journal->pages);
    free(journal);
    return NULL;
}

JournalUsage journal_usage(const Journal *journal)
{
    return journal->usage;
}

/* Best effort: without them the journal still works until the disk is full. */
static void reserve(Journal *journal, uint64_t spare_size)
{
    uint64_t size;
    int r = journal_file_size(journal->io, FILE_SENTINEL, &size);

    if (r == -ENOENT || (r == 0 && size == 0))
        journal_file_fill(journal->io, FILE_SENTINEL, NULL, 0, PAGE);

    spare_size = MAX(spare_size, journal_checkpoint_reserve(journal->usage.size));
    r = journal_file_size(journal->io, FILE_SPARE, &size);
    if (r == -ENOENT || (r == 0 && size < spare_size))
        journal_file_fill(journal->io, FILE_SPARE, NULL, 0, spare_size);
}

int journal_check(Journal *journal)
{
    uint64_t size;

    if (journal->usage.size == 0)
        return 0;

    /* The next write opens the file by name, and so never goes to one that was moved away. */
    journal_file_close(&journal->file);
    int r = journal_file_size(journal->io, FILE_JOURNAL, &size);
    if (r == 0 && size != journal->usage.size)
        return -EBADMSG;
    if (r == 0)
        r = journal_file_size(journal->io, FILE_CHECKPOINT, &size);
    if (r == -ENOENT || (r == 0 && size == 0))
        return -EBADMSG;
    if (r == 0 && journal->settled)
        reserve(journal, 0);
    return r;
}

int journal_verify(Journal *journal, char **ret_problem)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    const JournalHead *head = &journal->usage.head;
    uint8_t hash[JOURNAL_HASH_SIZE];

    if (journal->usage.size == 0)
        return 0;

    int r = journal_read(journal->io, &image);
    if (r < 0 && r != -EBADMSG && r != -ENOENT)
        return r;

    /* -ESTALE is an unfinished compaction, whose checkpoint is ahead of the durable head. */
    int found = r < 0 ? r : journal_hash_at(&image, head->seq, hash);
    if (found == -ESTALE || (found == 0 && memcmp(hash, head->hash, sizeof hash) == 0))
        return 0;
    *ret_problem = TAKE_PTR(image.problem)
                       ?: xasprintf("record %" PRIu64 " is not as it was written", head->seq);
    return -EBADMSG;
}

static int open_file(Journal *journal)
{
    if (journal->file.io)
        return 0;
    return journal_file_open(journal->io, FILE_JOURNAL, JOURNAL_WRITE, &journal->file);
}

static int create(Journal *journal)
{
    int r = journal_create(journal->io, journal->size_wanted, journal->digest);

    if (r < 0)
        return r;
    journal->usage.size = journal->size_wanted;
    journal->usage.used = RECORDS_OFFSET;
    journal->truncated = true;
    return 0;
}

/* Finishes whatever a creation, a compaction or a crash left open. No write comes before this. */
static int settle(Journal *journal)
{
    JournalUsage *usage = &journal->usage;
    int r = usage->size == 0 ? create(journal) : 0;

    if (r == 0)
        r = open_file(journal);
    if (r < 0 || journal->settled)
        return r;

    r = journal->io->sync_directory(journal->io);
    if (r < 0)
        return r;

    if (journal->truncated) {
        /* What a torn write left could join up with later records, and look like tampering. */
        uint64_t start = next_write_offset(usage->used);
        r = journal_file_zero(&journal->file, start, MIN(start + WRITE_MAX, usage->size));
    } else {
        *(Page *)journal->pages = journal_mark_page(journal->digest);
        r = journal_file_write(&journal->file, journal->pages, PAGE, MARK_OFFSET);
    }
    if (r == 0)
        r = journal_file_sync(&journal->file);
    if (r < 0)
        return r;

    if (!journal->truncated)
        *usage = (JournalUsage){journal->base, journal->base.seq, usage->size, RECORDS_OFFSET};
    journal->truncated = journal->settled = true;
    reserve(journal, 0);
    return 0;
}

int journal_append(Journal *journal, const JournalEntry *entry)
{
    JournalHead *head = &journal->appended;

    if (entry->size > JOURNAL_PAYLOAD_MAX)
        return -EMSGSIZE;
    head->seq++;
    frame_hash(journal->hasher, frame_add(&journal->queue, entry, head->seq, head->hash),
               head->hash);
    return 0;
}

/* Writes as much of the queue as one write may hold. A failed write is made again at the same
 * offset and starts with the same frames, so no mix of the attempts can mislead a reader. */
static int commit_one_write(Journal *journal)
{
    JournalUsage *usage = &journal->usage;
    Buffer *queue = &journal->queue;
    uint64_t start = next_write_offset(usage->used), tag = digest_tag(journal->digest);
    uint64_t room = MIN(WRITE_MAX, usage->size - MIN(start, usage->size));
    size_t size = 0;
    uint32_t n = 0;

    while (size < queue->size) {
        Frame *frame = (Frame *)(queue->data + size);
        if (size + frame_length(frame) > room)
            break;
        frame_seal(frame, tag, n++);
        size += frame_length(frame);
    }
    if (n == 0)
        return -EXFULL;

    size_t padded = roundup(size, PAGE);
    memset(mempcpy(journal->pages, queue->data, size), 0, padded - size);

    int r = journal_file_write(&journal->file, journal->pages, padded, start);
    if (r == 0)
        r = journal_file_sync(&journal->file);
    if (r < 0)
        return r;

    buffer_consume(queue, size);
    usage->used = start + size;
    usage->head.seq += n;
    memcpy(usage->head.hash,
           queue->size > 0 ? ((Frame *)queue->data)->previous : journal->appended.hash,
           JOURNAL_HASH_SIZE);
    return 0;
}

int journal_commit(Journal *journal)
{
    int r = settle(journal);

    while (r == 0 && journal->queue.size > 0)
        r = commit_one_write(journal);
    return r;
}

/* One empty record of kind 0 stands in the chain for all those that were never appended. */
static JournalHead head_at(Journal *journal, uint64_t seq)
{
    _cleanup_(buffer_done) Buffer gap = {0};
    JournalHead head = journal->appended;

    assert(seq >= head.seq);
    if (seq > head.seq)
        frame_hash(journal->hasher, frame_add(&gap, &(JournalEntry){0}, seq, head.hash), head.hash);
    head.seq = seq;
    return head;
}

/* Best effort, while the journal is empty: a disk without room for it keeps the old size. */
static void resize(Journal *journal)
{
    if (journal_file_renew(journal->io, journal->size_wanted, journal->digest) < 0)
        return;
    journal_file_close(&journal->file);
    journal->usage.size = journal->size_wanted;
    journal->settled = false;
}

int journal_compact(Journal *journal, uint64_t seq, const JournalEntry *entries, size_t n)
{
    _cleanup_(buffer_done) Buffer checkpoint = {0};
    JournalHead head = head_at(journal, seq);
    uint8_t digest[JOURNAL_HASH_SIZE];

    /* Until the last swap is durable, the spare may be the checkpoint that a crash brings back. */
    int r = settle(journal);
    if (r < 0)
        return r;

    checkpoint_encode(&checkpoint, &head, journal->digest, entries, n, digest);
    uint64_t room = MAX(journal_checkpoint_reserve(journal->size_wanted), 2 * checkpoint.size);
    reserve(journal, room);
    r = journal_file_fill(journal->io, FILE_SPARE, checkpoint.data, checkpoint.size, 0);
    if (r == 0)
        r = journal->io->exchange(journal->io, FILE_SPARE, FILE_CHECKPOINT);
    if (r < 0)
        return r;

    memcpy(journal->digest, digest, sizeof digest);
    journal->base = journal->appended = head;
    journal->truncated = journal->settled = false;
    buffer_done(&journal->queue);
    r = settle(journal);
    if (r < 0)
        return r;

    reserve(journal, room);
    if (journal->usage.size != journal->size_wanted)
        resize(journal);
    return settle(journal);
}
