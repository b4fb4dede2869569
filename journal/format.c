#include "journal/format.h"

#include <isa-l/crc.h>

static_assert(sizeof(Page) == PAGE && sizeof(CheckpointHeader) == 96 && sizeof(Frame) == 64,
              "the format has fixed sizes");
static_assert(sizeof(Frame) + JOURNAL_PAYLOAD_MAX < WRITE_MAX, "a record fits in one write");

/* Of data[from..size). ISA-L takes its length as an int. */
static uint32_t crc32c(const void *data, size_t from, size_t size)
{
    uint32_t crc = ~0u;

    for (size_t step; from < size; from += step) {
        step = MIN(size - from, 1 << 30);
        crc = crc32_iscsi((unsigned char *)data + from, (int)step, crc);
    }
    return htole32(~crc);
}

bool bytes_are_zero(const void *data, size_t size)
{
    const char *bytes = data;

    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void block_seal(void *data, size_t size, const char *magic)
{
    Block *block = data;

    memcpy(block->magic, magic, sizeof block->magic);
    block->format = htole32(JOURNAL_FORMAT);
    block->crc = crc32c(data, offsetof(Block, format), size);
}

bool block_is_valid(const void *data, size_t size, const char *magic)
{
    const Block *block = data;

    return size >= sizeof(Block) && memcmp(block->magic, magic, sizeof block->magic) == 0 &&
           block->crc == crc32c(data, offsetof(Block, format), size);
}

Frame *frame_add(Buffer *buffer, const JournalEntry *entry, uint64_t seq, const uint8_t *previous)
{
    Frame *frame = buffer_extend(buffer, sizeof(Frame) + entry->size + 1);

    *frame = (Frame){
        .size = htole32(entry->size),
        .kind = htole16(entry->kind),
        .record_class = entry->record_class,
        .seq = htole64(seq),
    };
    if (previous)
        memcpy(frame->previous, previous, JOURNAL_HASH_SIZE);
    if (entry->size > 0)
        memcpy(frame->payload, entry->payload, entry->size);
    frame->payload[entry->size] = FRAME_END;
    return frame;
}

static uint32_t frame_crc(const Frame *frame)
{
    return crc32c(frame, offsetof(Frame, index), frame_length(frame) - 1);
}

void frame_seal(Frame *frame, uint64_t tag, uint32_t index)
{
    frame->tag = htole64(tag);
    frame->index = htole32(index);
    frame->crc = frame_crc(frame);
}

const Frame *frame_at(const Buffer *buffer, uint64_t offset, uint64_t tag)
{
    if (offset + sizeof(Frame) > buffer->size)
        return NULL;

    const Frame *frame = (const Frame *)(buffer->data + offset);
    if (le64toh(frame->tag) != tag || frame_length(frame) > buffer->size - offset)
        return NULL;
    if (frame->payload[le32toh(frame->size)] != FRAME_END || frame->crc != frame_crc(frame))
        return NULL;
    return frame;
}

uint64_t frame_search(const Buffer *buffer, uint64_t offset, uint64_t tag)
{
    /* A tag's first byte is never zero, so memchr() races through unused space. */
    for (; offset + sizeof(Frame) <= buffer->size; offset++) {
        const char *tags = buffer->data + offsetof(Frame, tag);
        const char *found =
            memchr(tags + offset, (uint8_t)tag, buffer->size - sizeof(Frame) - offset + 1);
        if (!found)
            break;
        offset = found - tags;
        if (le64toh(((const Frame *)(buffer->data + offset))->tag) == tag)
            return offset;
    }
    return buffer->size;
}

JournalEntry frame_entry(const Buffer *buffer, const Frame *frame, bool in_checkpoint)
{
    return (JournalEntry){
        .kind = le16toh(frame->kind),
        /* A class from the future is taken as the one that is unsafe to ignore. */
        .record_class =
            frame->record_class == JOURNAL_INFORMATIONAL ? JOURNAL_INFORMATIONAL : JOURNAL_DECISIVE,
        .payload = frame->payload,
        .size = le32toh(frame->size),
        .in_checkpoint = in_checkpoint,
        .seq = le64toh(frame->seq),
        .offset = (const char *)frame - buffer->data,
        .length = frame_length(frame),
    };
}

/* OpenSSL fails here only for want of memory, as the allocators would. */
EVP_MD_CTX *hasher_new(void)
{
    EVP_MD_CTX *hasher = EVP_MD_CTX_new();

    if (!hasher || !EVP_DigestInit_ex2(hasher, EVP_sha256(), NULL))
        abort();
    return hasher;
}

static void hash(EVP_MD_CTX *hasher, const void *data, size_t size, uint8_t *ret)
{
    if (!EVP_DigestInit_ex2(hasher, NULL, NULL) || !EVP_DigestUpdate(hasher, data, size) ||
        !EVP_DigestFinal_ex(hasher, ret, NULL))
        abort();
}

void frame_hash(EVP_MD_CTX *hasher, const Frame *frame, uint8_t *ret)
{
    size_t start = offsetof(Frame, size);

    hash(hasher, (const char *)frame + start, frame_length(frame) - 1 - start, ret);
}

static void checkpoint_digest(const Buffer *buffer, uint8_t *ret)
{
    _cleanup_(EVP_MD_CTX_freep) EVP_MD_CTX *hasher = hasher_new();

    hash(hasher, buffer->data, buffer->size, ret);
}

void checkpoint_encode(Buffer *buffer, const JournalHead *head, const uint8_t *previous,
                       const JournalEntry *entries, size_t n, uint8_t *ret_digest)
{
    CheckpointHeader header = {.seq = htole64(head->seq)};

    memcpy(header.head, head->hash, JOURNAL_HASH_SIZE);
    memcpy(header.previous, previous, JOURNAL_HASH_SIZE);
    buffer_append(buffer, &header, sizeof header);
    for (size_t i = 0; i < n; i++)
        frame_seal(frame_add(buffer, &entries[i], head->seq, NULL), TAG_CHECKPOINT, i);

    ((CheckpointHeader *)buffer->data)->length = htole64(buffer->size);
    block_seal(buffer->data, buffer->size, MAGIC_CHECKPOINT);
    checkpoint_digest(buffer, ret_digest);
}

const char *checkpoint_verify(Buffer *buffer, uint8_t *ret_digest)
{
    const CheckpointHeader *header = (const CheckpointHeader *)buffer->data;
    const Frame *frame;

    if (buffer->size < sizeof *header)
        return "is cut short";

    uint64_t length = le64toh(header->length);
    if (length < sizeof *header || length > buffer->size ||
        !block_is_valid(header, length, MAGIC_CHECKPOINT))
        return "fails its checksum";
    if (le32toh(header->block.format) != JOURNAL_FORMAT)
        return "has a format that this build does not read";
    if (!bytes_are_zero(buffer->data + length, buffer->size - length))
        return "is damaged in its reserved space";

    buffer_truncate(buffer, length);
    for (uint64_t offset = sizeof *header; offset < length; offset += frame_length(frame))
        if (!(frame = frame_at(buffer, offset, TAG_CHECKPOINT)))
            return "does not parse";
    checkpoint_digest(buffer, ret_digest);
    return NULL;
}

uint64_t digest_tag(const uint8_t *digest)
{
    uint64_t tag;

    memcpy(&tag, digest, sizeof tag);
    return le64toh(tag) | 0x80;
}
