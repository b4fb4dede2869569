#include "gym/servers/resolver.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <fnmatch.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "gym/harness/shell.h"

/* The letters of a layout are the fields of the record: an address (4, 6), a number of 1, 2 or 4
 * bytes (b, s, l), a name (n), and text with its length (t) or without (r). */
static const struct {
    const char *name;
    unsigned number;
    const char *layout;
} types[] = {
    {"A", ns_t_a, "4"},           {"AAAA", ns_t_aaaa, "6"},  {"CNAME", ns_t_cname, "n"},
    {"MX", ns_t_mx, "sn"},        {"NS", ns_t_ns, "n"},      {"PTR", ns_t_ptr, "n"},
    {"SOA", ns_t_soa, "nnlllll"}, {"SRV", ns_t_srv, "sssn"}, {"TXT", ns_t_txt, "tttt"},
    {"CAA", ns_t_caa, "btr"},
};

static void put_number(Buffer *packet, unsigned long number, size_t size)
{
    while (size-- > 0)
        *(uint8_t *)buffer_extend(packet, 1) = number >> (8 * size);
}

static void put_text(Buffer *packet, const char *text)
{
    buffer_printf(packet, "%c%s", (int)strlen(text), text);
}

static void put_field(Buffer *data, char layout, const char *text)
{
    _cleanup_strv_ char **labels = strv_split(text, ".");

    if (layout == '4')
        inet_pton(AF_INET, text, buffer_extend(data, NS_INADDRSZ));
    else if (layout == '6')
        inet_pton(AF_INET6, text, buffer_extend(data, NS_IN6ADDRSZ));
    else if (layout == 't')
        put_text(data, text);
    else if (layout == 'r')
        buffer_printf(data, "%s", text);
    else if (layout == 'n') {
        STRV_FOREACH(label, labels)
            put_text(data, *label);
        put_number(data, 0, 1);
    } else
        put_number(data, strtoul(text, NULL, 10), layout == 'b' ? 1 : layout == 's' ? 2 : 4);
}

static void put_record(Buffer *packet, size_t type, const char *value)
{
    _cleanup_strv_ char **fields = strv_split(value, ",");
    _cleanup_(buffer_done) Buffer data = {0};

    for (size_t i = 0; fields[i] && types[type].layout[i]; i++)
        put_field(&data, types[type].layout[i], fields[i]);

    put_number(packet, 0xc000 | NS_HFIXEDSZ, 2); /* Points at the name in the question. */
    put_number(packet, types[type].number, 2);
    put_number(packet, ns_c_in, 2);
    put_number(packet, 0, 4);
    put_number(packet, data.size, 2);
    buffer_append(packet, data.data, data.size);
    ((HEADER *)packet->data)->ancount += htons(1);
}

/* Turns a query into its answer. Returns false if there is to be none. */
static bool answer(Buffer *packet, char **records)
{
    _cleanup_(buffer_done) Buffer name = {0};
    size_t at = NS_HFIXEDSZ, type = 0;
    int code = ns_r_nxdomain;

    for (; at < packet->size && packet->data[at]; at += 1 + (uint8_t)packet->data[at])
        buffer_printf(&name, "%s%.*s", name.size ? "." : "", packet->data[at],
                      packet->data + at + 1);
    if (at + 1 + NS_QFIXEDSZ > packet->size)
        return false;

    unsigned number = (uint8_t)packet->data[at + 1] << 8 | (uint8_t)packet->data[at + 2];
    while (type < ELEMENTSOF(types) - 1 && types[type].number != number)
        type++;
    buffer_truncate(packet, at + 1 + NS_QFIXEDSZ);

    STRV_FOREACH(record, records) {
        _cleanup_strv_ char **key = strv_split(*record, "/=");
        const char *value = strchr(*record, '=') + 1;

        if (streq(key[0], "delay"))
            sleep_ms(strtoul(value, NULL, 10));
        if (fnmatch(key[0], buffer_text(&name), FNM_CASEFOLD) != 0)
            continue;
        if (code == ns_r_nxdomain)
            code = ns_r_noerror;
        if (fnmatch(key[1], types[type].name, 0) != 0)
            continue;

        if (streq(value, "stall"))
            return false;
        if (streq(value, "servfail"))
            code = ns_r_servfail;
        else if (streq(value, "refused"))
            code = ns_r_refused;
        else
            put_record(packet, type, value);
    }

    HEADER *header = (HEADER *)packet->data;
    header->qr = header->ra = true;
    header->rcode = code;
    header->arcount = 0;
    return true;
}

void resolver_serve(int fd, char **records)
{
    for (;;) {
        _cleanup_(buffer_done) Buffer packet = {0};
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        ssize_t n = recvfrom(fd, buffer_extend(&packet, NS_PACKETSZ), NS_PACKETSZ, 0,
                             (struct sockaddr *)&peer, &size);

        buffer_truncate(&packet, MAX(n, 0));
        if (answer(&packet, records))
            sendto(fd, packet.data, packet.size, 0, (struct sockaddr *)&peer, size);
    }
}
