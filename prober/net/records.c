#include "prober/net/records.h"

#define CARES_NO_DEPRECATED /* The successors are missing from Debian 12. */
#include <ares.h>
#include <arpa/inet.h>
#include <arpa/nameser.h>

#include "base/buffer.h"
#include "base/strv.h"

/* A layout has a letter for each field: an IPv4 or IPv6 address (a, A), a number of that many bytes
 * (1, 2, 4), a name (n), a string (s), all remaining strings joined (S), or the rest as text (r).
 */
static const RecordType types[] = {
    {"A", ns_t_a, "a"},           {"AAAA", ns_t_aaaa, "A"},  {"CNAME", ns_t_cname, "n"},
    {"MX", ns_t_mx, "2n"},        {"NS", ns_t_ns, "n"},      {"PTR", ns_t_ptr, "n"},
    {"SOA", ns_t_soa, "nn44444"}, {"SRV", ns_t_srv, "222n"}, {"TXT", ns_t_txt, "S"},
    {"CAA", ns_t_caa, "1sr"},
};

/* Once it has failed, every read yields nothing. */
typedef struct Reader {
    const uint8_t *message;
    size_t at;
    size_t end;
    bool failed;
} Reader;

const RecordType *record_type_find(const char *name)
{
    for (size_t i = 0; i < ELEMENTSOF(types); i++)
        if (strcasecmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

static const uint8_t *take(Reader *reader, size_t size)
{
    reader->failed |= size > reader->end - reader->at;
    if (reader->failed)
        return NULL;
    reader->at += size;
    return reader->message + reader->at - size;
}

static uint32_t take_number(Reader *reader, size_t size)
{
    const uint8_t *bytes = take(reader, size);
    uint32_t number = 0;

    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* A record is one line, whatever it holds. */
static void take_text(Reader *reader, size_t size, Buffer *text)
{
    const uint8_t *bytes = take(reader, size);

    for (size_t i = 0; bytes && i < size; i++)
        if (bytes[i] < ' ')
            buffer_printf(text, "\\%03u", bytes[i]);
        else
            buffer_append(text, bytes + i, 1);
}

static void take_name(Reader *reader, Buffer *text)
{
    char *name;
    long size;

    if (reader->failed || ares_expand_name(reader->message + reader->at, reader->message,
                                           reader->end, &name, &size) != ARES_SUCCESS) {
        reader->failed = true;
        return;
    }
    take(reader, size);
    if (text)
        buffer_printf(text, "%s", *name ? name : ".");
    ares_free_string(name);
}

static void take_address(Reader *reader, int family, size_t size, Buffer *text)
{
    const uint8_t *bytes = take(reader, size);
    char address[INET6_ADDRSTRLEN];

    if (bytes)
        buffer_printf(text, "%s", inet_ntop(family, bytes, address, sizeof address));
}

static void take_field(Reader *reader, char layout, Buffer *text)
{
    switch (layout) {
    case 'a':
        take_address(reader, AF_INET, NS_INADDRSZ, text);
        break;
    case 'A':
        take_address(reader, AF_INET6, NS_IN6ADDRSZ, text);
        break;
    case 'n':
        take_name(reader, text);
        break;
    case 's':
    case 'S':
        do
            take_text(reader, take_number(reader, 1), text);
        while (layout == 'S' && !reader->failed && reader->at < reader->end);
        break;
    case 'r':
        take_text(reader, reader->end - reader->at, text);
        break;
    default:
        buffer_printf(text, "%u", take_number(reader, layout - '0'));
    }
}

static void take_record(Reader *reader, const RecordType *type, char ***list)
{
    _cleanup_(buffer_done) Buffer text = {0};

    take_name(reader, NULL);
    int number = take_number(reader, NS_INT16SZ);
    take(reader, NS_INT16SZ + NS_INT32SZ); /* The class and the time to live. */
    size_t size = take_number(reader, NS_INT16SZ);
    Reader data = {reader->message, reader->at, reader->at + size};

    if (!take(reader, size) || number != type->number)
        return;
    for (const char *layout = type->layout; *layout; layout++) {
        if (layout != type->layout)
            buffer_printf(&text, " ");
        take_field(&data, *layout, &text);
    }
    reader->failed = data.failed;
    strv_add(list, buffer_text(&text));
}

int records_parse(const uint8_t *message, size_t size, const RecordType *type, char ***list)
{
    Reader reader = {message, 0, size};

    take(&reader, 2 * NS_INT16SZ); /* The id and the flags. */
    unsigned questions = take_number(&reader, NS_INT16SZ);
    unsigned answers = take_number(&reader, NS_INT16SZ);
    take(&reader, 2 * NS_INT16SZ);

    for (unsigned i = 0; i < questions && !reader.failed; i++) {
        take_name(&reader, NULL);
        take(&reader, NS_QFIXEDSZ);
    }
    for (unsigned i = 0; i < answers && !reader.failed; i++)
        take_record(&reader, type, list);
    return reader.failed ? -EBADMSG : 0;
}
