/* tests/prober/test-wire.c: specs and results survive the wire, and damage is refused. */
#include "base/alloc.h"
#include "base/strv.h"
#include "prober/wire.h"
#include "tests/test.h"

static char *random_Text(Random *random)
{
    size_t length = random_below(random, 12);
    char *text = random_chance(random, 50) ? xcalloc(length + 1, 1) : NULL;

    for (size_t i = 0; text && i < length; i++)
        text[i] = (char)(1 + random_below(random, 255));
    return text;
}

static char **random_List(Random *random)
{
    char **list = NULL;

    for (char *item; (item = random_Text(random)); free(item))
        strv_add(&list, item);
    return list;
}

static ProbeSpec *random_spec(Random *random)
{
    ProbeSpec *spec = probe_spec_new(random_below(random, PROBE_KIND_COUNT));

#define random_Secret random_Text
#define random_Flag(random) random_chance(random, 50)
#define random_Number(random) (random_Flag(random) ? random_next(random) : 0)
#define random_Amount(random) (Amount){(double)random_next(random) / 7, random_Flag(random), true}
#define AS_RANDOM(type, name) spec->name = random_##type(random);
    PROBE_FIELDS(AS_RANDOM)
    return spec;
}

static WireMessage only_message(const Buffer *buffer)
{
    WireMessage message;
    size_t offset = 0;

    ck_assert_int_eq(wire_next(buffer, &offset, SIZE_MAX, &message), 1);
    ck_assert_uint_eq(offset, buffer->size);
    return message;
}

TEST_LOOP(a_spec_arrives_whole_or_not_at_all, 30)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = random_spec(&(Random){_i}), *arrived = NULL;
    _cleanup_(probe_spec_unrefp) ProbeSpec *copy = probe_spec_copy(spec);
    _cleanup_(buffer_done) Buffer buffer = {0};

    wire_put_spec(&buffer, 7, copy);
    WireMessage message = only_message(&buffer);
    ck_assert_int_eq(wire_get_spec(&message, &arrived), 0);
    ck_assert(probe_spec_equal(spec, arrived));
    ck_assert(probe_spec_fingerprint(spec) == probe_spec_fingerprint(arrived));

    while (message.header.size-- > 0)
        ck_assert(wire_get_spec(&message, &arrived) == -EBADMSG);
}

TEST(a_fingerprint_follows_the_probe_but_not_its_secrets)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *a = probe_spec_new(PROBE_HTTP), *b = probe_spec_copy(a);

    b->password = xstrdup("hunter2");
    ck_assert(!probe_spec_equal(a, b));
    ck_assert(probe_spec_fingerprint(a) == probe_spec_fingerprint(b));
    a->expect = xstrdup("x");
    b->reject = xstrdup("x");
    ck_assert(probe_spec_fingerprint(a) != probe_spec_fingerprint(b));
}

static const ProbeResult sample = {
    .outcome = OUTCOME_FAIL,
    .fault = FAULT_CERTIFICATE,
    .phase = PHASE_TLS,
    .phase_duration = {1, 2, 3},
    .detail = "expired",
    .output = "a\0b",
    .output_size = 3,
    .truncated = true,
    .pid = 42,
    .memo = 9,
    .cert_expiry = 1234,
};

TEST(a_result_arrives_byte_by_byte)
{
    _cleanup_(buffer_done) Buffer sent = {0}, received = {0};
    WireMessage message;
    ProbeResult got;

    wire_put_result(&sent, 3, &sample);
    for (size_t i = 0; i < sent.size; i++) {
        ck_assert_int_eq(wire_next(&received, &(size_t){0}, SIZE_MAX, &message), 0);
        buffer_append(&received, sent.data + i, 1);
    }
    ck_assert_int_eq(wire_next(&received, &(size_t){0}, 10, &message), -EMSGSIZE);

    message = only_message(&received);
    ck_assert_int_eq(wire_get_result(&message, &got), 0);
    ck_assert(got.outcome == sample.outcome && got.fault == sample.fault &&
              got.phase == sample.phase);
    ck_assert(got.truncated && got.pid == 42 && got.memo == 9 && got.cert_expiry == 1234);
    ck_assert_mem_eq(got.phase_duration, sample.phase_duration, sizeof(got.phase_duration));
    ck_assert_str_eq(got.detail, "expired");
    ck_assert_uint_eq(got.output_size, 3);
    ck_assert_mem_eq(got.output, "a\0b", 4);
}

TEST(a_damaged_result_is_refused_or_safe_to_use)
{
    _cleanup_(buffer_done) Buffer sent = {0};
    Random random = {1};
    unsigned accepted = 0, rounds = 20000;

    wire_put_result(&sent, 3, &sample);
    const WireMessage whole = only_message(&sent);
    for (unsigned round = 0; round < rounds; round++) {
        size_t size = random_chance(&random, 70) ? whole.header.size
                                                 : 1 + random_below(&random, whole.header.size);
        _cleanup_free_ char *bytes = memcpy(xmalloc(size), whole.payload, size);
        ProbeResult got;

        for (int i = 0; i < 3; i++)
            bytes[random_below(&random, size)] = (char)random_next(&random);
        if (wire_get_result(&(WireMessage){{size}, bytes}, &got) < 0)
            continue;
        accepted++;
        ck_assert(got.outcome < OUTCOME_COUNT && got.phase < PHASE_COUNT &&
                  got.fault < FAULT_COUNT && got.pid >= 0 && !strchr(got.detail, '\n') &&
                  got.output + got.output_size == bytes + size - 1 &&
                  got.output[got.output_size] == '\0');
    }
    ck_assert(accepted > 0 && accepted < rounds);
}
