/* journal/format.h: the bytes on disk, as docs/journal-format.md gives them. Private to journal/.
 */
#pragma once
#include <endian.h>
#include <openssl/evp.h>

#include "journal/journal.h"

#define FILE_JOURNAL "journal"
#define FILE_CHECKPOINT "checkpoint"
#define FILE_SPARE "checkpoint.spare"
#define FILE_SENTINEL "sentinel"
/* While it exists beside no journal, creation is unfinished. */
#define FILE_CREATING "journal.new"
#define FILE_REPLACEMENT "journal.next"

#define MAGIC_JOURNAL "PLNRJRNL"
#define MAGIC_MARK "PLNRMARK"
#define MAGIC_CHECKPOINT "PLNRCKPT"
#define MAGIC_SENTINEL "PLNRFAIL"

enum {
    PAGE = 4096,
    MARK_OFFSET = PAGE,
    RECORDS_OFFSET = 2 * PAGE,
    WRITE_MAX = 256 << 10,
    FRAME_END = 0xa5,
};

#define FILE_SIZE_MAX ((uint64_t)4 << 30)
#define TAG_CHECKPOINT UINT64_C(0xc4ec4901a7f5e9d1)

/* Integers are little-endian. The structs are packed so that they may lie at any address. */
#define _on_disk_ __attribute__((packed, may_alias))

typedef struct _on_disk_ Block {
    char magic[8];
    uint32_t crc; /* Of everything after it. */
    uint32_t format;
} Block;

typedef union _on_disk_ Page {
    struct _on_disk_ {
        Block block;
        union _on_disk_ {
            uint64_t journal_size;
            uint8_t mark[JOURNAL_HASH_SIZE];
            struct _on_disk_ {
                uint64_t seq, realtime;
            } sentinel;
        };
    };
    uint8_t bytes[PAGE];
} Page;

typedef struct _on_disk_ CheckpointHeader {
    Block block;
    uint64_t length;
    uint64_t seq;
    uint8_t head[JOURNAL_HASH_SIZE];
    uint8_t previous[JOURNAL_HASH_SIZE];
} CheckpointHeader;

typedef struct _on_disk_ Frame {
    uint32_t crc;
    uint32_t index; /* How many frames of the same write precede it. */
    uint64_t tag;
    /* The chain's hash covers the rest, and so does not depend on where the record lies. */
    uint32_t size;
    uint16_t kind;
    uint8_t record_class;
    uint8_t reserved;
    uint64_t seq;
    uint8_t previous[JOURNAL_HASH_SIZE];
    uint8_t payload[];
} Frame;

void block_seal(void *data, size_t size, const char *magic);
/* Checks the magic and the CRC, not the format. */
bool block_is_valid(const void *data, size_t size, const char *magic);

/* Appends a frame that is complete but for frame_seal(). */
Frame *frame_add(Buffer *buffer, const JournalEntry *entry, uint64_t seq, const uint8_t *previous);
void frame_seal(Frame *frame, uint64_t tag, uint32_t index);

static inline uint64_t frame_length(const Frame *frame)
{
    return sizeof(Frame) + (uint64_t)le32toh(frame->size) + 1;
}

/* The whole, undamaged frame with that tag at offset, or NULL. */
const Frame *frame_at(const Buffer *buffer, uint64_t offset, uint64_t tag);
/* The first offset, from that one on, where a frame header with the tag may lie, or the size. */
uint64_t frame_search(const Buffer *buffer, uint64_t offset, uint64_t tag);
JournalEntry frame_entry(const Buffer *buffer, const Frame *frame, bool in_checkpoint);

/* One context serves many hashes: setting it up costs more than hashing a record. */
EVP_MD_CTX *hasher_new(void);
DEFINE_CLEANUP(EVP_MD_CTX *, EVP_MD_CTX_free);
void frame_hash(EVP_MD_CTX *hasher, const Frame *frame, uint8_t *ret);

/* Fills the buffer, and returns the checkpoint's digest. */
void checkpoint_encode(Buffer *buffer, const JournalHead *head, const uint8_t *previous,
                       const JournalEntry *entries, size_t n, uint8_t *ret_digest);
/* Verifies a whole file, and cuts the buffer to its contents. Returns what is wrong, or NULL. */
const char *checkpoint_verify(Buffer *buffer, uint8_t *ret_digest);

/* The tag of the records that follow the checkpoint with that digest. */
uint64_t digest_tag(const uint8_t *digest);

/* A write never touches a page that holds an earlier one. */
static inline uint64_t next_write_offset(uint64_t used)
{
    return used == RECORDS_OFFSET ? used : used / PAGE * PAGE + PAGE;
}

bool bytes_are_zero(const void *data, size_t size);
