/* journal/journal.h: a preallocated, hash-chained log of opaque records behind a checkpoint.
 *
 * docs/journal-format.md describes the files. Calls block, and none is safe to share between
 * threads. Errors are negative errno; -EBADMSG is an Integrity failure. */
#pragma once
#include "base/buffer.h"
#include "base/strv.h"
#include "base/time-util.h"
#include "journal/io.h"

enum {
    JOURNAL_FORMAT = 1,
    JOURNAL_HASH_SIZE = 32,
    JOURNAL_SIZE_MIN = 256 << 10,
    JOURNAL_SIZE_DEFAULT = 64 << 20,
    JOURNAL_PAYLOAD_MAX = 255 << 10, /* Of a record. A checkpoint's entries may be larger. */
};

typedef enum JournalClass {
    JOURNAL_INFORMATIONAL = 1,
    JOURNAL_DECISIVE = 2,
} JournalClass;

/* A record's place in the chain. A new journal's head is all zero. */
typedef struct JournalHead {
    uint64_t seq;
    uint8_t hash[JOURNAL_HASH_SIZE];
} JournalHead;

/* A record, or one entry of a checkpoint. */
typedef struct JournalEntry {
    uint16_t kind;
    JournalClass record_class;
    const void *payload;
    size_t size;

    /* The rest is filled in by reading. */
    bool in_checkpoint;
    uint64_t seq;    /* In a checkpoint, that of the last record it covers. */
    uint64_t offset; /* Of the whole frame, in its file. */
    uint64_t length;
} JournalEntry;

/* The entry is borrowed until return. Any result but 0 ends the walk and is passed on. */
typedef int (*JournalVisitor)(const JournalEntry *entry, void *userdata);

/* Reading takes no lock, and is safe beside a writer. */

/* The verified contents at one moment. */
typedef struct JournalImage {
    JournalHead base; /* Where the checkpoint ends. */
    JournalHead head;
    uint64_t size; /* Of the journal file. */
    uint64_t used;
    bool torn;     /* Remains of an unfinished write lie behind the head. */
    char *problem; /* After -EBADMSG: what is damaged, for people. */

    /* Private. */
    Buffer checkpoint, records;
    uint8_t digest[JOURNAL_HASH_SIZE];
    Buffer mark;
    bool truncated;
    uint64_t last_offset;
} JournalImage;

/* Fills a zeroed image. -ENOENT: no journal was ever completed here. After -EBADMSG the image
 * holds what came before the damage. Whatever the result, call journal_image_done(). */
int journal_read(JournalIo *io, JournalImage *image);
/* Adds the records written since. -ESTALE: there was a compaction, so read afresh. */
int journal_read_more(JournalIo *io, JournalImage *image);
void journal_image_done(JournalImage *image);

/* The checkpoint's entries, then the records. */
int journal_visit(const JournalImage *image, JournalVisitor visitor, void *userdata);

/* The chain's hash at seq. -ESTALE: that is before the checkpoint. -ERANGE: it is past the head. */
int journal_hash_at(const JournalImage *image, uint64_t seq, uint8_t ret[JOURNAL_HASH_SIZE]);

/* The last n heads at most, the checkpoint's among them, oldest first. Returns their number. */
size_t journal_recent_heads(const JournalImage *image, JournalHead *ret, size_t n);

/* Writing. The JournalIo is borrowed, and must hold the lock. */

typedef struct Journal Journal;

/* Reads as journal_read() does, but from the disk and not its cache. It writes nothing: a missing
 * journal is created by the first commit. size is for that, and for the next compaction;
 * 0 keeps the present one. */
int journal_open(JournalIo *io, uint64_t size, JournalImage *image, Journal **ret);
/* Forgets what was not committed. Accepts and returns NULL. */
Journal *journal_free(Journal *journal);
DEFINE_CLEANUP(Journal *, journal_free);

/* Queues the next record in memory. -EMSGSIZE: only a checkpoint can hold it. */
int journal_append(Journal *journal, const JournalEntry *entry);

/* Makes the queue durable. After an error the rest stays queued, and calling again writes it
 * afresh. -EXFULL: the file has no room until it is compacted. */
int journal_commit(Journal *journal);

/* Replaces every record, queued ones too, by a checkpoint of the state as of seq. That may be
 * beyond the last record appended, if some never were. Safe to call again after an error. */
int journal_compact(Journal *journal, uint64_t seq, const JournalEntry *entries, size_t n);

/* -EBADMSG if a file was removed or cut short since the journal was opened. A lost spare or
 * sentinel is made again. It leaves no file open. */
int journal_check(Journal *journal);

/* Reads it all again, and also misses records that only this writer knows were acknowledged. After
 * -EBADMSG the caller frees *ret_problem. */
int journal_verify(Journal *journal, char **ret_problem);

typedef struct JournalUsage {
    JournalHead head; /* The last durable record. */
    uint64_t checkpoint_seq;
    uint64_t size; /* 0 until the journal is created. */
    uint64_t used;
} JournalUsage;

JournalUsage journal_usage(const Journal *journal);

/* The bytes that the journal's files hold, or -ENOSPC if one of them is missing or short. */
int journal_reservation(JournalIo *io, uint64_t *ret);

/* After an Integrity failure. */

/* Visits whatever still verifies, in order, and adds a sentence to *lost for whatever does not.
 * *ret_seq is the highest sequence number of which there is a trace. */
int journal_salvage(JournalIo *io, JournalVisitor visitor, void *userdata, char ***lost,
                    uint64_t *ret_seq);

/* Keeps the present files as NAME.SUFFIX, and starts a new chain from a checkpoint as of seq. */
int journal_replace(JournalIo *io, uint64_t size, const char *suffix, uint64_t seq,
                    const JournalEntry *entries, size_t n);

/* The sentinel says, in reserved space of its own, that the journal could not be written. */

typedef struct JournalSentinel {
    bool raised;
    uint64_t seq; /* The first record that did not fit. Both are 0 if the sentinel is torn. */
    usec_t realtime;
} JournalSentinel;

int journal_sentinel_read(JournalIo *io, JournalSentinel *ret);
int journal_sentinel_write(JournalIo *io, const JournalSentinel *sentinel);
