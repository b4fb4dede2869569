#include "core/model/record.h"

#include <endian.h>
#include <pthread.h>

#include "base/strv.h"

enum {
    TAG_DECISIVE = 0x8000
};
enum {
    INFORMATIONAL,
    DECISIVE
};

typedef struct FieldHeader {
    uint16_t tag;
    uint16_t size;
} FieldHeader;

/* A number used twice fails to compile, as an overridden initialiser. */
#define AS_ROW(number, name, type) [number] = {#name, FIELD_##type, offsetof(Record, name)},
static const RecordField fields[RECORD_NUMBERS] = {RECORD_FIELDS(AS_ROW)};
#undef AS_ROW

#define AS_ROW(number, id, name, class, decisive_fields) [number] = {name, class, decisive_fields},
static const RecordKindInfo kinds[RECORD_NUMBERS] = {RECORD_KINDS(AS_ROW)};
#undef AS_ROW

#define AS_NUMBER(number, ...) number,
static const uint8_t field_numbers[] = {RECORD_FIELDS(AS_NUMBER)};
#undef AS_NUMBER

static uint8_t decisive[RECORD_NUMBERS][RECORD_NUMBERS / NBBY];

const RecordKindInfo *record_kind_info(unsigned kind)
{
    return kind < RECORD_NUMBERS && kinds[kind].name ? &kinds[kind] : NULL;
}

const RecordField *record_field(unsigned number)
{
    return number < RECORD_NUMBERS && fields[number].name ? &fields[number] : NULL;
}

static void index_decisive_fields(void)
{
    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++) {
        if (!kinds[kind].decisive)
            continue;

        _cleanup_strv_ char **names = strv_split(kinds[kind].decisive_fields, " ");
        for (size_t i = 0; i < ELEMENTSOF(field_numbers); i++)
            if (strv_contains(names, fields[field_numbers[i]].name))
                setbit(decisive[kind], field_numbers[i]);
    }
}

bool record_field_is_decisive(RecordKind kind, unsigned number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, index_decisive_fields);
    return number < RECORD_NUMBERS && isset(decisive[kind], number);
}

void record_set_actor(Record *record, const Actor *actor)
{
    if (!actor)
        return;
    record->uid = (uint64_t)actor->uid + 1;
    record->session = actor->session;
    record->seat = actor->seat;
    record->active = actor->active;
}

static void put_header(Buffer *payload, RecordKind kind, unsigned number, size_t size)
{
    uint16_t tag = number | (record_field_is_decisive(kind, number) ? TAG_DECISIVE : 0);

    buffer_append(payload, &(FieldHeader){htole16(tag), htole16(size)}, sizeof(FieldHeader));
}

void record_encode(const Record *record, Buffer *payload)
{
    for (size_t i = 0; i < ELEMENTSOF(field_numbers); i++) {
        const RecordField *field = &fields[field_numbers[i]];

        if (field->type == FIELD_TEXT && RECORD_TEXT(record, field)) {
            size_t length = strnlen(RECORD_TEXT(record, field), RECORD_TEXT_MAX);

            put_header(payload, record->kind, field_numbers[i], length + 1);
            buffer_append(payload, RECORD_TEXT(record, field), length);
            buffer_append(payload, "", 1);
        } else if (field->type != FIELD_TEXT && RECORD_VALUE(record, field) != 0) {
            uint64_t value = htole64(RECORD_VALUE(record, field));

            put_header(payload, record->kind, field_numbers[i], sizeof value);
            buffer_append(payload, &value, sizeof value);
        }
    }
}

static int decode_field(Record *record, const RecordField *field, const char *bytes, size_t size)
{
    uint64_t value;

    if (field->type == FIELD_TEXT) {
        if (size == 0 || bytes[size - 1] != '\0')
            return -EBADMSG;
        RECORD_TEXT(record, field) = bytes;
        return 0;
    }
    if (size != sizeof value)
        return -EBADMSG;
    memcpy(&value, bytes, sizeof value);
    RECORD_VALUE(record, field) = le64toh(value);
    return 0;
}

int record_decode(RecordKind kind, const void *payload, size_t size, Record *ret,
                  unsigned *ret_unknown)
{
    const char *next = payload;

    *ret = (Record){.kind = kind};
    while (size > 0) {
        FieldHeader header;

        if (size < sizeof header)
            return -EBADMSG;
        memcpy(&header, next, sizeof header);
        next += sizeof header;
        size -= sizeof header;

        unsigned tag = le16toh(header.tag), number = tag & ~TAG_DECISIVE;
        size_t length = le16toh(header.size);
        if (length > size)
            return -EBADMSG;
        if ((tag & TAG_DECISIVE) && !record_field_is_decisive(kind, number)) {
            *ret_unknown = number;
            return -EPROTONOSUPPORT;
        }
        if (record_field(number) && decode_field(ret, &fields[number], next, length) < 0)
            return -EBADMSG;
        next += length;
        size -= length;
    }
    return 0;
}
