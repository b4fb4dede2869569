/* journal/salvage.c: finds what still verifies in damaged files. */
#include <inttypes.h>

#include "base/vector.h"
#include "journal/files.h"

typedef VECTOR(const Frame *) Frames;

typedef struct Salvage {
    Buffer checkpoint, journal;
    Frames entries, records;
    char ***lost;
    uint64_t seq; /* The highest seen. */
    bool checkpoint_valid;
    uint8_t digest[JOURNAL_HASH_SIZE];
} Salvage;

static void salvage_done(Salvage *salvage)
{
    buffer_done(&salvage->checkpoint);
    buffer_done(&salvage->journal);
    VECTOR_CLEAR(salvage->entries);
    VECTOR_CLEAR(salvage->records);
}

_printf_(2, 3) static void note_loss(Salvage *salvage, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *text = xvasprintf(format, arguments);
    va_end(arguments);
    strv_add(salvage->lost, text);
}

/* Pages that cannot be read count as damaged. */
static int load_readable(JournalIo *io, const char *name, Buffer *buffer)
{
    _cleanup_file_ JournalFile file = {0};
    int r = journal_file_open(io, name, JOURNAL_READ, &file);

    for (uint64_t at = 0; r == 0 && at < MIN(file.size, FILE_SIZE_MAX); at += PAGE) {
        r = journal_file_load(&file, at, at + PAGE, buffer);
        if (r == -EIO) {
            memset(buffer->data + at, 0, buffer->size - at);
            r = 0;
        }
    }
    return r == -ENOENT ? 0 : r;
}

static void find_frames(const Buffer *buffer, uint64_t tag, Frames *frames)
{
    for (uint64_t offset = 0; (offset = frame_search(buffer, offset, tag)) < buffer->size;) {
        const Frame *frame = frame_at(buffer, offset, tag);
        if (frame)
            VECTOR_PUSH(*frames, frame);
        offset += frame ? frame_length(frame) : 1;
    }
}

static void salvage_checkpoint(Salvage *salvage)
{
    Buffer *checkpoint = &salvage->checkpoint;
    const CheckpointHeader *header = (const CheckpointHeader *)checkpoint->data;

    /* Damage to the reserved space alone costs nothing. */
    if (checkpoint->size >= sizeof *header && le64toh(header->length) < checkpoint->size &&
        block_is_valid(header, le64toh(header->length), MAGIC_CHECKPOINT))
        buffer_truncate(checkpoint, le64toh(header->length));

    salvage->checkpoint_valid = header && !checkpoint_verify(checkpoint, salvage->digest);
    find_frames(checkpoint, TAG_CHECKPOINT, &salvage->entries);
    if (salvage->checkpoint_valid) {
        salvage->seq = le64toh(header->seq);
    } else if (salvage->entries.n > 0) {
        salvage->seq = le64toh(salvage->entries.items[0]->seq);
        note_loss(salvage, "any of the checkpoint's entries but the %zu that are intact",
                  salvage->entries.n);
    } else {
        note_loss(salvage, "the checkpoint, with all that was decided before it");
    }
}

/* Under whichever tag has records: the mark's, the checkpoint's, or the first frame's own. */
static void find_records(Salvage *salvage)
{
    const Buffer *journal = &salvage->journal;

    if (journal->size < RECORDS_OFFSET + sizeof(Frame)) {
        note_loss(salvage, "the journal file, with any records after %" PRIu64, salvage->seq);
        return;
    }

    const Page *mark = (const Page *)(journal->data + MARK_OFFSET);
    const Frame *first = (const Frame *)(journal->data + RECORDS_OFFSET);
    if (block_is_valid(mark, PAGE, MAGIC_MARK))
        find_frames(journal, digest_tag(mark->mark), &salvage->records);
    else if (salvage->checkpoint_valid)
        find_frames(journal, digest_tag(salvage->digest), &salvage->records);
    else if (frame_at(journal, RECORDS_OFFSET, le64toh(first->tag)))
        find_frames(journal, le64toh(first->tag), &salvage->records);
}

/* Leaves the records after the checkpoint, in order. A later write replaces a torn one. */
static void drop_superseded(Salvage *salvage)
{
    const Frame **records = salvage->records.items;
    size_t kept = 0;

    for (size_t i = 0; i < salvage->records.n; i++) {
        if (le64toh(records[i]->seq) <= salvage->seq)
            continue;
        while (kept > 0 && le64toh(records[kept - 1]->seq) >= le64toh(records[i]->seq))
            kept--;
        records[kept++] = records[i];
    }
    salvage->records.n = kept;
}

static int visit_records(Salvage *salvage, JournalVisitor visitor, void *userdata)
{
    _cleanup_(EVP_MD_CTX_freep) EVP_MD_CTX *hasher = hasher_new();
    uint8_t hash[JOURNAL_HASH_SIZE];
    int r = 0;

    for (size_t i = 0; r == 0 && i < salvage->records.n; i++) {
        const Frame *frame = salvage->records.items[i];
        const Frame *next = i + 1 < salvage->records.n ? salvage->records.items[i + 1] : NULL;
        JournalEntry entry = frame_entry(&salvage->journal, frame, false);

        if (entry.seq == salvage->seq + 2)
            note_loss(salvage, "record %" PRIu64, entry.seq - 1);
        else if (entry.seq > salvage->seq + 2)
            note_loss(salvage, "records %" PRIu64 " to %" PRIu64, salvage->seq + 1, entry.seq - 1);
        salvage->seq = entry.seq;

        frame_hash(hasher, frame, hash);
        if (next && le64toh(next->seq) == entry.seq + 1 &&
            memcmp(next->previous, hash, sizeof hash) != 0)
            note_loss(salvage, "record %" PRIu64 ", which the hash chain disowns", entry.seq);
        else
            r = visitor(&entry, userdata);
    }
    return r;
}

int journal_salvage(JournalIo *io, JournalVisitor visitor, void *userdata, char ***lost,
                    uint64_t *ret_seq)
{
    _cleanup_(salvage_done) Salvage salvage = {.lost = lost};
    int r = load_readable(io, FILE_CHECKPOINT, &salvage.checkpoint);

    if (r == 0)
        r = load_readable(io, FILE_JOURNAL, &salvage.journal);
    if (r < 0)
        return r;

    salvage_checkpoint(&salvage);
    find_records(&salvage);
    drop_superseded(&salvage);

    for (size_t i = 0; r == 0 && i < salvage.entries.n; i++) {
        JournalEntry entry = frame_entry(&salvage.checkpoint, salvage.entries.items[i], true);
        r = visitor(&entry, userdata);
    }
    if (r == 0)
        r = visit_records(&salvage, visitor, userdata);
    *ret_seq = salvage.seq;
    return r;
}
