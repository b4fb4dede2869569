/* Fuzzes a name server's answer, read for each type of record. A record must stay one line. */
#include "base/strv.h"
#include "prober/net/records.h"
#include "tests/fuzz/fuzz.h"

#define TYPES STRV("A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT")

static void sow(Seedbed *bed)
{
    static const char question[] = "\0\1\x81\x80\0\1\0\1\0\0\0\0\1a\0\0\1\0\1";
    static const uint8_t data[24] = {1, 'b', 0xc0, 0x0c};

    STRV_FOREACH(name, TYPES) {
        Buffer *answer = VECTOR_PUSH(bed->inputs, (Buffer){0});
        int type = record_type_find(*name)->number;
        const uint8_t head[] = {0xc0, 0x0c, type >> 8, type, 0, 1, 0, 0, 0, 0, 0, sizeof data};

        buffer_append(answer, question, sizeof question - 1);
        buffer_append(answer, head, sizeof head);
        buffer_append(answer, data, sizeof data);
    }
}

static bool run(const char *data, size_t size)
{
    bool answered = false;

    STRV_FOREACH(name, TYPES) {
        _cleanup_strv_ char **records = NULL;
        int r = records_parse((const uint8_t *)data, size, record_type_find(*name), &records);

        assert(r == 0 || r == -EBADMSG);
        STRV_FOREACH(record, records)
            assert(!strpbrk(*record, "\r\n"));
        answered |= r == 0 && records;
    }
    return answered;
}

const Target target_dns = {"dns", sow, run};
