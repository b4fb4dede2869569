/* Fuzzes the files of the journal and the checkpoint: reading, folding and salvaging them.
 *
 * The input is some damage and then a script. Damage comes either after the checksums and hashes
 * are made, and then must never yield an entry that was not written, or before, to get past them.
 */
#include <openssl/sha.h>

#include "core/store/replay.h"
#include "journal/format.h"
#include "tests/fuzz/script.h"

typedef enum File {
    JOURNAL,
    CHECKPOINT
} File;

typedef struct _on_disk_ Damage {
    uint8_t file : 1;
    uint8_t sealed : 1;
    uint8_t cut : 1; /* The file ends here. */
    uint8_t page : 3;
    uint8_t flip;
    uint16_t offset : 12;
} Damage;

enum {
    DAMAGES = 4
};

typedef struct Disk {
    JournalIo io;
    Buffer files[2];
    Damage damages[DAMAGES];
    bool damaged;
    bool forged; /* Some damage was sealed in. */
    Script script;
    size_t visited;
} Disk;

static void sow(Seedbed *bed)
{
    script_sow(bed, sizeof(Damage[DAMAGES]));
}

static int disk_open(JournalIo *io, const char *name, JournalAccess access, uint64_t *ret_size)
{
    File file = streq(name, FILE_JOURNAL) ? JOURNAL : CHECKPOINT;

    if (file == CHECKPOINT && !streq(name, FILE_CHECKPOINT))
        return -ENOENT;
    *ret_size = ((Disk *)io)->files[file].size;
    return file;
}

static void disk_close(JournalIo *io, int handle)
{
}

static int disk_read(JournalIo *io, int handle, void *data, size_t size, uint64_t offset)
{
    const Buffer *file = &((Disk *)io)->files[handle];

    if (offset + size > file->size)
        return -ENODATA;
    memcpy(data, file->data + offset, size);
    return 0;
}

static void disk_done(Disk *disk)
{
    buffer_done(&disk->files[JOURNAL]);
    buffer_done(&disk->files[CHECKPOINT]);
    script_done(&disk->script);
}

/* Does the damage of that sort which lies in the file from start up to end. */
static void damage(Disk *disk, File file, bool sealed, size_t start, size_t end)
{
    Buffer *bytes = &disk->files[file];

    for (const Damage *each = disk->damages; each < disk->damages + DAMAGES; each++) {
        size_t at = (size_t)each->page * PAGE + each->offset;

        if (each->file != file || each->sealed != sealed || each->flip == 0 || at < start ||
            at >= MIN(end, bytes->size))
            continue;
        bytes->data[at] ^= each->flip;
        if (each->cut && !sealed)
            buffer_truncate(bytes, at);
        disk->damaged = true;
        disk->forged |= sealed;
    }
}

/* NULL if its size is now such that it cannot be sealed. */
static Frame *reseal(Buffer *bytes, size_t offset)
{
    Frame *frame = (Frame *)(bytes->data + offset);

    if (frame_length(frame) > bytes->size - offset)
        return NULL;
    frame_seal(frame, le64toh(frame->tag), le32toh(frame->index));
    return frame;
}

static void pad(Buffer *bytes, size_t size)
{
    size_t more = size - bytes->size;

    memset(buffer_extend(bytes, more), 0, more);
}

static void write_checkpoint(Disk *disk, const JournalHead *head, uint8_t *ret_digest)
{
    size_t n = disk->script.n_checkpoint, offset = sizeof(CheckpointHeader);
    _cleanup_free_ JournalEntry *entries = new0(JournalEntry, n + 1);
    Buffer *bytes = &disk->files[CHECKPOINT];

    for (size_t i = 0; i < n; i++)
        entries[i] = disk->script.lines.items[i].entry;
    checkpoint_encode(bytes, head, head->hash, entries, n, ret_digest);

    damage(disk, CHECKPOINT, true, 0, SIZE_MAX);
    for (size_t i = 0; i < n; offset += sizeof(Frame) + entries[i++].size + 1)
        reseal(bytes, offset);
    block_seal(bytes->data, bytes->size, MAGIC_CHECKPOINT);
    SHA256((const uint8_t *)bytes->data, bytes->size, ret_digest);
    pad(bytes, bytes->size + sizeof(Frame)); /* Its reserved space. */
}

static void write_journal(Disk *disk, JournalHead head, const uint8_t *digest)
{
    _cleanup_(EVP_MD_CTX_freep) EVP_MD_CTX *hasher = hasher_new();
    Buffer *bytes = &disk->files[JOURNAL];
    uint32_t index = 0;

    pad(bytes, RECORDS_OFFSET);
    for (size_t i = disk->script.n_checkpoint; i < disk->script.lines.n; i++) {
        const Line *line = &disk->script.lines.items[i];

        if (line->new_write || bytes->size % PAGE == 0) {
            pad(bytes, next_write_offset(bytes->size));
            index = 0;
        }

        size_t offset = bytes->size;
        frame_seal(frame_add(bytes, &line->entry, line->entry.seq, head.hash), digest_tag(digest),
                   index++);
        damage(disk, JOURNAL, true, offset, SIZE_MAX);

        const Frame *frame = reseal(bytes, offset);
        if (frame)
            frame_hash(hasher, frame, head.hash);
    }
    pad(bytes, roundup(bytes->size + 1, PAGE));

    Page *header = (Page *)bytes->data, *mark = (Page *)(bytes->data + MARK_OFFSET);
    header->journal_size = htole64(bytes->size);
    memcpy(mark->mark, digest, JOURNAL_HASH_SIZE);
    damage(disk, JOURNAL, true, 0, RECORDS_OFFSET);
    block_seal(header, PAGE, MAGIC_JOURNAL);
    block_seal(mark, PAGE, MAGIC_MARK);
}

static bool same_entry(const JournalEntry *a, const JournalEntry *b)
{
    return a->kind == b->kind && a->record_class == b->record_class && a->seq == b->seq &&
           a->size == b->size && memcmp(a->payload, b->payload, a->size) == 0;
}

static int expect_next(const JournalEntry *entry, void *userdata)
{
    Disk *disk = userdata;

    assert(disk->forged || (disk->visited < disk->script.lines.n &&
                            same_entry(entry, &disk->script.lines.items[disk->visited].entry)));
    disk->visited++;
    return 0;
}

static int expect_later(const JournalEntry *entry, void *userdata)
{
    Disk *disk = userdata;

    while (disk->visited < disk->script.lines.n &&
           !same_entry(entry, &disk->script.lines.items[disk->visited].entry))
        disk->visited++;
    return expect_next(entry, disk);
}

static void check_salvage(Disk *disk)
{
    _cleanup_strv_ char **lost = NULL;
    uint64_t seq;

    disk->visited = 0;
    int r = journal_salvage(&disk->io, expect_later, disk, &lost, &seq);
    assert(r == 0 && (disk->damaged || (!lost && disk->visited == disk->script.lines.n)));
}

static bool run(const char *data, size_t size)
{
    _cleanup_(disk_done) Disk disk = {{.open = disk_open, .close = disk_close, .read = disk_read}};
    _cleanup_(journal_image_done) JournalImage image = {0};
    _cleanup_(state_done) State state = {0};
    JournalHead base = {SCRIPT_BASE}, heads[3];
    uint8_t digest[JOURNAL_HASH_SIZE];

    if (size < sizeof disk.damages)
        return false;
    memcpy(disk.damages, data, sizeof disk.damages);
    script_read(&disk.script, data + sizeof disk.damages, size - sizeof disk.damages);
    write_checkpoint(&disk, &base, digest);
    write_journal(&disk, base, digest);
    damage(&disk, CHECKPOINT, false, 0, SIZE_MAX);
    damage(&disk, JOURNAL, false, 0, SIZE_MAX);

    int r = journal_read(&disk.io, &image);
    assert(r == 0 || (r == -EBADMSG && image.problem && disk.damaged));
    journal_visit(&image, expect_next, &disk);
    assert(disk.damaged || disk.visited == disk.script.lines.n);
    journal_recent_heads(&image, heads, ELEMENTSOF(heads));
    check_salvage(&disk);
    return replay_image(&state, &image, r, NULL) == 0;
}

const Target target_journal = {"journal", sow, run};
