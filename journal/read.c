/* journal/read.c: verifies a journal, telling a torn tail and a busy writer from damage. */
#include <inttypes.h>

#include "base/alloc.h"
#include "journal/files.h"

enum {
    SCAN_STEP = 256 << 10,
    ATTEMPTS_MAX = 1000,
};

_printf_(2, 3) static int damaged(JournalImage *image, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    free(image->problem);
    image->problem = xvasprintf(format, arguments);
    va_end(arguments);
    return -EBADMSG;
}

static const Frame *record_at(const JournalImage *image, uint64_t offset)
{
    return (const Frame *)(image->records.data + offset);
}

/* Whether a frame with that number and place in its write claims to lie at offset. */
static bool claims(const JournalImage *image, uint64_t offset, uint64_t seq, uint32_t index)
{
    return offset + sizeof(Frame) <= image->records.size &&
           le64toh(record_at(image, offset)->seq) == seq &&
           le32toh(record_at(image, offset)->index) == index;
}

/* The record after the one at offset, or the first if that is 0. A new write outranks whatever a
 * torn one left in the page before it. */
static const Frame *record_after(const JournalImage *image, uint64_t offset)
{
    const Frame *last = offset > 0 ? record_at(image, offset) : NULL, *frame = NULL;
    uint64_t seq = (last ? le64toh(last->seq) : image->base.seq) + 1;
    uint64_t end = last ? offset + frame_length(last) : RECORDS_OFFSET;
    uint64_t tag = digest_tag(image->digest);

    if (claims(image, next_write_offset(end), seq, 0))
        frame = frame_at(&image->records, next_write_offset(end), tag);
    if (!frame && last && claims(image, end, seq, le32toh(last->index) + 1))
        frame = frame_at(&image->records, end, tag);
    return frame;
}

/* Moves the head along the chain for as long as there is a next record. */
static int follow_chain(JournalFile *file, JournalImage *image)
{
    _cleanup_(EVP_MD_CTX_freep) EVP_MD_CTX *hasher = hasher_new();
    Buffer *records = &image->records;

    buffer_truncate(records, MIN(records->size, image->used));
    for (;;) {
        uint64_t reach = next_write_offset(image->used) + WRITE_MAX;
        if (records->size < MIN(reach, file->size)) {
            int r = journal_file_load(file, records->size, reach + SCAN_STEP, records);
            if (r < 0)
                return r;
        }

        const Frame *frame = record_after(image, image->last_offset);
        if (!frame)
            return 0;
        if (memcmp(frame->previous, image->head.hash, JOURNAL_HASH_SIZE) != 0)
            return damaged(image, "the hash chain breaks between records %" PRIu64 " and %" PRIu64,
                           image->head.seq, image->head.seq + 1);

        frame_hash(hasher, frame, image->head.hash);
        image->head.seq++;
        image->last_offset = (const char *)frame - records->data;
        image->used = image->last_offset + frame_length(frame);
    }
}

/* A write begins only once the one before is durable. So a frame from a write that began after the
 * missing record proves that the record was acknowledged; so does the record itself, misplaced. */
static int proves_damage(JournalFile *file, const JournalImage *image, const Frame *header,
                         uint64_t offset)
{
    _cleanup_(buffer_done) Buffer whole = {0};
    uint64_t missing = image->head.seq + 1, seq = le64toh(header->seq);

    if (frame_length(header) > WRITE_MAX ||
        (seq != missing && seq <= missing + le32toh(header->index)))
        return false;

    int r = journal_file_load(file, offset, offset + frame_length(header), &whole);
    if (r < 0)
        return r;
    /* The header may have been read while a writer was half way through it. */
    return frame_at(&whole, 0, digest_tag(image->digest)) &&
           memcmp(whole.data, header, sizeof(Frame)) == 0;
}

/* Searches the rest of the file, since a hole may be of any size. Returns 1 for damage. */
static int scan_tail(JournalFile *file, JournalImage *image)
{
    _cleanup_(buffer_done) Buffer window = {0};
    uint64_t tag = digest_tag(image->digest);
    int r = 0;

    for (uint64_t start = MAX(image->last_offset + 1, RECORDS_OFFSET); r == 0 && start < file->size;
         start += SCAN_STEP) {
        buffer_truncate(&window, 0);
        r = journal_file_load(file, start, start + SCAN_STEP + sizeof(Frame), &window);
        for (uint64_t at = 0; r == 0 && (at = frame_search(&window, at, tag)) < window.size; at++) {
            image->torn |= start + at >= image->used;
            r = proves_damage(file, image, (const Frame *)(window.data + at), start + at);
        }
    }
    return r;
}

static int read_records(JournalFile *file, JournalImage *image)
{
    int r = follow_chain(file, image);
    if (r == 0)
        r = scan_tail(file, image);
    if (r <= 0)
        return r;

    /* A writer may have overtaken us. If so, the missing record is there by now. */
    uint64_t seq = image->head.seq;
    image->torn = false;
    r = follow_chain(file, image);
    if (r < 0 || image->head.seq > seq)
        return r;
    return damaged(image, "record %" PRIu64 ", after offset %" PRIu64 ", is damaged or missing",
                   seq + 1, image->used);
}

static int read_checkpoint(JournalIo *io, JournalImage *image)
{
    int r = journal_file_load_all(io, FILE_CHECKPOINT, &image->checkpoint);
    const char *wrong = r == -ENOENT  ? "is missing"
                        : r == -EFBIG ? "is too large to be one"
                        : r == 0      ? checkpoint_verify(&image->checkpoint, image->digest)
                                      : NULL;

    if (r < 0 || wrong) {
        buffer_done(&image->checkpoint);
        return wrong ? damaged(image, "the checkpoint %s", wrong) : r;
    }

    /* Let the reserved space go. */
    Buffer *checkpoint = &image->checkpoint;
    checkpoint->capacity = checkpoint->size + 1;
    checkpoint->data = xreallocarray(checkpoint->data, checkpoint->capacity, 1);

    const CheckpointHeader *header = (const CheckpointHeader *)checkpoint->data;
    image->base.seq = le64toh(header->seq);
    memcpy(image->base.hash, header->head, JOURNAL_HASH_SIZE);
    image->head = image->base;
    return 0;
}

static int read_header(JournalFile *file, JournalImage *image)
{
    Page page;

    if (file->size < RECORDS_OFFSET)
        return damaged(image, "the journal file is %s", file->size == 0 ? "empty" : "cut short");

    int r = journal_file_read(file, &page, PAGE, 0);
    if (r < 0)
        return r;
    if (!block_is_valid(&page, PAGE, MAGIC_JOURNAL))
        return damaged(image, "the journal's header is damaged");
    if (le32toh(page.block.format) != JOURNAL_FORMAT)
        return damaged(image, "the journal has format %" PRIu32 ", and this build reads format %d",
                       le32toh(page.block.format), JOURNAL_FORMAT);
    if (le64toh(page.journal_size) != file->size)
        return damaged(image, "the journal file has %" PRIu64 " bytes instead of %" PRIu64,
                       file->size, (uint64_t)le64toh(page.journal_size));
    image->size = file->size;
    return 0;
}

static int explain_absence(JournalIo *io, JournalImage *image)
{
    uint64_t size;

    /* The second look at the file allows for a failed creation that is clearing up. */
    STRV_FOREACH(name, STRV(FILE_CHECKPOINT, FILE_SPARE, FILE_SENTINEL))
        if (journal_file_size(io, *name, &size) == 0 &&
            journal_file_size(io, FILE_CREATING, &size) == -ENOENT &&
            journal_file_size(io, *name, &size) == 0)
            return damaged(image, "the journal file is missing beside its %s", *name);
    return -ENOENT;
}

static int read_once(JournalIo *io, JournalFile *file, JournalImage *image)
{
    int r = read_header(file, image);
    if (r == 0)
        r = read_checkpoint(io, image);
    if (r < 0)
        return r;

    const Page *mark = (const Page *)image->mark.data;
    const CheckpointHeader *header = (const CheckpointHeader *)image->checkpoint.data;
    bool valid = block_is_valid(mark, PAGE, MAGIC_MARK);
    image->truncated = valid && memcmp(mark->mark, image->digest, JOURNAL_HASH_SIZE) == 0;
    if (valid && !image->truncated && memcmp(mark->mark, header->previous, JOURNAL_HASH_SIZE) != 0)
        return damaged(image, "the checkpoint is not the one that the journal follows");

    image->used = RECORDS_OFFSET;
    r = read_records(file, image);
    if (r == 0 && !image->truncated && (image->last_offset > 0 || image->torn))
        return damaged(image, "the journal's truncation mark is damaged");
    return r;
}

/* The mark is empty where there is no file. */
static int open_at_mark(JournalIo *io, JournalFile *file, Buffer *mark)
{
    int r = journal_file_open(io, FILE_JOURNAL, JOURNAL_READ, file);

    if (r < 0)
        return r == -ENOENT ? 0 : r;
    return journal_file_load(file, MARK_OFFSET, MARK_OFFSET + PAGE, mark);
}

/* Nothing that a reader needs is overwritten before the mark changes. So what was read between two
 * equal sightings of the mark is sound, be it records or damage. */
static int confirm(JournalIo *io, const JournalImage *image, int result)
{
    _cleanup_file_ JournalFile file = {0};
    _cleanup_(buffer_done) Buffer mark = {0};
    int r = open_at_mark(io, &file, &mark);

    if (r < 0)
        return r;
    if (mark.size != image->mark.size ||
        memcmp(buffer_text(&mark), buffer_text(&image->mark), mark.size) != 0)
        return -ESTALE;
    return result;
}

int journal_read(JournalIo *io, JournalImage *image)
{
    for (int attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
        _cleanup_file_ JournalFile file = {0};
        int r = open_at_mark(io, &file, &image->mark);
        if (r < 0)
            return r;

        r = confirm(io, image, file.io ? read_once(io, &file, image) : explain_absence(io, image));
        if (r != -ESTALE)
            return r;
        journal_image_done(image);
    }
    return -EAGAIN;
}

int journal_read_more(JournalIo *io, JournalImage *image)
{
    _cleanup_file_ JournalFile file = {0};
    int r = journal_file_open(io, FILE_JOURNAL, JOURNAL_READ, &file);

    return confirm(io, image, r < 0 ? r : follow_chain(&file, image));
}

void journal_image_done(JournalImage *image)
{
    free(image->problem);
    buffer_done(&image->checkpoint);
    buffer_done(&image->records);
    buffer_done(&image->mark);
    *image = (JournalImage){0};
}

int journal_visit(const JournalImage *image, JournalVisitor visitor, void *userdata)
{
    const Buffer *checkpoint = &image->checkpoint;
    JournalEntry entry;
    int r = 0;

    for (uint64_t offset = sizeof(CheckpointHeader); r == 0 && offset < checkpoint->size;
         offset += entry.length) {
        entry = frame_entry(checkpoint, (const Frame *)(checkpoint->data + offset), true);
        r = visitor(&entry, userdata);
    }
    for (entry.offset = 0; r == 0 && entry.offset < image->last_offset;) {
        const Frame *frame = record_after(image, entry.offset);
        if (!frame)
            return -ESTALE; /* A failed write that was being followed has been replaced. */
        entry = frame_entry(&image->records, frame, false);
        r = visitor(&entry, userdata);
    }
    return r;
}

/* The n heads from seq on, all of which the image has. Each record's hash is in its successor. */
static size_t collect_heads(const JournalImage *image, uint64_t seq, JournalHead *ret, size_t n)
{
    const Frame *frame;
    uint64_t offset = 0;
    size_t found = 0;

    for (uint64_t at = image->base.seq; found < n && at < image->head.seq; at++) {
        if (!(frame = record_after(image, offset)))
            return found;
        offset = (const char *)frame - image->records.data;
        if (at >= seq) {
            ret[found].seq = at;
            memcpy(ret[found++].hash, frame->previous, JOURNAL_HASH_SIZE);
        }
    }
    if (found < n)
        ret[found++] = image->head;
    return found;
}

int journal_hash_at(const JournalImage *image, uint64_t seq, uint8_t ret[JOURNAL_HASH_SIZE])
{
    JournalHead head;

    if (seq > image->head.seq)
        return -ERANGE;
    if (seq < image->base.seq || collect_heads(image, seq, &head, 1) == 0)
        return -ESTALE;
    memcpy(ret, head.hash, JOURNAL_HASH_SIZE);
    return 0;
}

size_t journal_recent_heads(const JournalImage *image, JournalHead *ret, size_t n)
{
    n = MIN(n, image->head.seq - image->base.seq + 1);
    return collect_heads(image, image->head.seq + 1 - n, ret, n);
}
