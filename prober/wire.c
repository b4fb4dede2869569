/* prober/wire.c: encodes and checks the messages. */
#include "prober/wire.h"

#include "base/strv.h"
#include "base/vector.h"

/* Followed by the detail and the output, each with a NUL after it. */
typedef struct WireResult {
    usec_t phase_duration[PHASE_COUNT];
    usec_t cert_expiry;
    uint64_t memo;
    int32_t pid;
    uint8_t outcome, fault, phase, truncated;
} WireResult;

typedef struct Reader {
    const char *next;
    size_t left;
    bool failed;
} Reader;

uint32_t wire_version(void)
{
#define AS_TEXT(first, second, ...) #first #second
    uint32_t hash = sizeof(WireResult) + sizeof(WireRun);

    for (const char *c = PACKAGE_VERSION PROBE_KINDS(AS_TEXT) PROBE_FIELDS(AS_TEXT); *c; c++)
        hash = hash * 31 + *c;
    return hash;
}

void wire_put(Buffer *out, WireType type, uint32_t id, const void *payload, size_t size)
{
    buffer_append(out, &(WireHeader){size, type, id}, sizeof(WireHeader));
    buffer_append(out, payload, size);
}

/* Corrects the size of the message that starts there, now that its payload has been appended. */
static void seal(Buffer *out, size_t start)
{
    uint32_t size = out->size - start - sizeof(WireHeader);

    memcpy(out->data + start + offsetof(WireHeader, size), &size, sizeof(size));
}

int wire_next(const Buffer *in, size_t *offset, size_t size_max, WireMessage *ret)
{
    size_t left = in->size - *offset;

    if (left < sizeof(WireHeader))
        return 0;
    memcpy(&ret->header, in->data + *offset, sizeof(WireHeader));
    if (ret->header.size > size_max)
        return -EMSGSIZE;
    if (ret->header.size > left - sizeof(WireHeader))
        return 0;
    ret->payload = in->data + *offset + sizeof(WireHeader);
    *offset += sizeof(WireHeader) + ret->header.size;
    return 1;
}

static void put_Flag(Buffer *out, bool flag)
{
    buffer_append(out, &flag, 1);
}

static void put_Number(Buffer *out, uint64_t number)
{
    put_Flag(out, number != 0);
    if (number != 0)
        buffer_append(out, &number, sizeof(number));
}

static void put_Amount(Buffer *out, Amount amount)
{
    put_Flag(out, amount.set);
    put_Flag(out, amount.percent);
    buffer_append(out, &amount.value, sizeof(amount.value));
}

static void put_Text(Buffer *out, const char *text)
{
    put_Flag(out, text);
    if (text)
        buffer_append(out, text, strlen(text) + 1);
}

static void put_List(Buffer *out, char *const *list)
{
    STRV_FOREACH(item, list)
        put_Text(out, *item);
    put_Text(out, NULL);
}

void wire_put_spec(Buffer *out, uint32_t id, const ProbeSpec *spec)
{
    size_t start = out->size;

    wire_put(out, WIRE_DEFINE, id, NULL, 0);
    put_Number(out, spec->kind);
#define put_Secret put_Text
#define AS_PUT(type, name) put_##type(out, spec->name);
    PROBE_FIELDS(AS_PUT)
    seal(out, start);
}

/* Returns NULL, and marks the reader, if there are not that many bytes left. */
static const char *take(Reader *reader, size_t size)
{
    reader->failed |= size > reader->left;
    if (reader->failed)
        return NULL;
    reader->next += size;
    reader->left -= size;
    return reader->next - size;
}

static void take_copy(Reader *reader, void *ret, size_t size)
{
    const char *data = take(reader, size);

    if (data)
        memcpy(ret, data, size);
}

static const char *take_string(Reader *reader)
{
    return take(reader, strnlen(reader->next, reader->left) + 1);
}

static bool get_Flag(Reader *reader)
{
    const char *byte = take(reader, 1);

    return byte && *byte;
}

static uint64_t get_Number(Reader *reader)
{
    uint64_t number = 0;

    if (get_Flag(reader))
        take_copy(reader, &number, sizeof(number));
    return number;
}

static Amount get_Amount(Reader *reader)
{
    Amount amount = {.set = get_Flag(reader)};

    amount.percent = get_Flag(reader);
    take_copy(reader, &amount.value, sizeof(amount.value));
    return amount;
}

static char *get_Text(Reader *reader)
{
    return get_Flag(reader) ? xstrdup(take_string(reader)) : NULL;
}

static char **get_List(Reader *reader)
{
    VECTOR(char *) list = {0};

    for (char *item; (item = get_Text(reader));)
        VECTOR_PUSH(list, item);
    if (list.n > 0)
        VECTOR_PUSH(list, NULL);
    return list.items;
}

int wire_get_spec(const WireMessage *message, ProbeSpec **ret)
{
    Reader reader = {message->payload, message->header.size};
    uint64_t kind = get_Number(&reader);

    if (kind >= PROBE_KIND_COUNT)
        return -EBADMSG;

    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = probe_spec_new(kind);
#define get_Secret get_Text
#define AS_GET(type, name) spec->name = get_##type(&reader);
    PROBE_FIELDS(AS_GET)
    if (reader.failed || reader.left > 0)
        return -EBADMSG;
    *ret = TAKE_PTR(spec);
    return 0;
}

size_t wire_result_size_max(size_t output_size)
{
    return sizeof(WireResult) + WIRE_DETAIL_MAX + 1 + output_size + 1;
}

void wire_put_result(Buffer *out, uint32_t id, const ProbeResult *result)
{
    size_t start = out->size;
    WireResult fixed = {
        .cert_expiry = result->cert_expiry,
        .memo = result->memo,
        .pid = result->pid,
        .outcome = result->outcome,
        .fault = result->fault,
        .phase = result->phase,
        .truncated = result->truncated,
    };

    memcpy(fixed.phase_duration, result->phase_duration, sizeof(fixed.phase_duration));
    wire_put(out, WIRE_RESULT, id, &fixed, sizeof(fixed));
    buffer_append(out, result->detail, strnlen(result->detail, WIRE_DETAIL_MAX));
    buffer_append(out, "", 1);
    buffer_append(out, result->output, result->output_size);
    buffer_append(out, "", 1);
    seal(out, start);
}

int wire_get_result(const WireMessage *message, ProbeResult *ret)
{
    Reader reader = {message->payload, message->header.size};
    WireResult fixed = {0};

    take_copy(&reader, &fixed, sizeof(fixed));
    const char *detail = take_string(&reader);
    if (!detail || strlen(detail) > WIRE_DETAIL_MAX || strchr(detail, '\n') || reader.left == 0 ||
        reader.next[reader.left - 1] != '\0' || fixed.outcome >= OUTCOME_COUNT ||
        fixed.fault >= FAULT_COUNT || fixed.phase >= PHASE_COUNT || fixed.pid < 0)
        return -EBADMSG;

    *ret = (ProbeResult){
        .outcome = fixed.outcome,
        .fault = fixed.fault,
        .phase = fixed.phase,
        .detail = detail,
        .output = reader.next,
        .output_size = reader.left - 1,
        .truncated = fixed.truncated,
        .pid = fixed.pid,
        .memo = fixed.memo,
        .cert_expiry = fixed.cert_expiry,
    };
    memcpy(ret->phase_duration, fixed.phase_duration, sizeof(ret->phase_duration));
    return 0;
}
