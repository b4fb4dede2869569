/* prober/probe.c: the life of a spec, derived from the table of its fields. */
#include "prober/probe.h"

#include <endian.h>

#include "base/alloc.h"
#include "base/parse.h"
#include "base/strv.h"

#define AS_INFO(id, name, lane, network) [PROBE_##id] = {#name, lane, network},
const ProbeKindInfo probe_kinds[PROBE_KIND_COUNT] = {PROBE_KINDS(AS_INFO)};

const char *const outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_PASS] = "pass",       [OUTCOME_WARN] = "warn",   [OUTCOME_FAIL] = "fail",
    [OUTCOME_TIMEOUT] = "timeout", [OUTCOME_ERROR] = "error", [OUTCOME_ABANDONED] = "abandoned",
};

const char *const phase_names[PHASE_COUNT] = {
    [PHASE_RESOLVE] = "resolve", [PHASE_CONNECT] = "connect", [PHASE_TLS] = "tls",
    [PHASE_WRITE] = "write",     [PHASE_READ] = "read",       [PHASE_RUN] = "run",
};

ProbeSpec *probe_spec_new(ProbeKind kind)
{
    ProbeSpec *spec = new0(ProbeSpec, 1);

    *spec = (ProbeSpec){
        .references = 1,
        .kind = kind,
        .timeout = 2 * USEC_PER_SEC,
        .bytes_max = 64 * KIB,
        .network = probe_kinds[kind].network,
        .verify = true,
        .cert_warn = 14 * USEC_PER_DAY,
    };
    return spec;
}

ProbeSpec *probe_spec_copy(const ProbeSpec *spec)
{
    ProbeSpec *copy = new0(ProbeSpec, 1);

    copy->references = 1;
    copy->kind = spec->kind;
#define COPY_Text xstrdup
#define COPY_Secret xstrdup
#define COPY_List strv_copy
#define COPY_Number
#define COPY_Flag
#define COPY_Amount
#define AS_COPY(type, name) copy->name = COPY_##type(spec->name);
    PROBE_FIELDS(AS_COPY)
    return copy;
}

ProbeSpec *probe_spec_ref(ProbeSpec *spec)
{
    spec->references++;
    return spec;
}

ProbeSpec *probe_spec_unref(ProbeSpec *spec)
{
    if (!spec || --spec->references > 0)
        return NULL;
#define FREE_Text free
#define FREE_Secret free
#define FREE_List strv_free
#define FREE_Number (void)
#define FREE_Flag (void)
#define FREE_Amount (void)
#define AS_FREE(type, name) FREE_##type(spec->name);
    PROBE_FIELDS(AS_FREE)
    free(spec);
    return NULL;
}

static bool number_equal(uint64_t a, uint64_t b)
{
    return a == b;
}

static bool amount_equal(Amount a, Amount b)
{
    return a.set == b.set && a.percent == b.percent && a.value == b.value;
}

bool probe_spec_equal(const ProbeSpec *a, const ProbeSpec *b)
{
#define EQUAL_Text streq
#define EQUAL_Secret streq
#define EQUAL_List strv_equal
#define EQUAL_Number number_equal
#define EQUAL_Flag number_equal
#define EQUAL_Amount amount_equal
#define AS_EQUAL(type, name) &&EQUAL_##type(a->name, b->name)
    return a->kind == b->kind PROBE_FIELDS(AS_EQUAL);
}

/* FNV-1a, whose values are the same on every machine and in every release. */
static void hash_bytes(uint64_t *hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *hash = (*hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
}

static void hash_Text(uint64_t *hash, const char *name, const char *text)
{
    if (!text)
        return;
    hash_bytes(hash, name, strlen(name) + 1);
    hash_bytes(hash, text, strlen(text) + 1);
}

static void hash_List(uint64_t *hash, const char *name, char *const *list)
{
    STRV_FOREACH(item, list)
        hash_Text(hash, name, *item);
}

static void hash_Number(uint64_t *hash, const char *name, uint64_t number)
{
    uint64_t stored = htole64(number);

    if (number == 0)
        return;
    hash_bytes(hash, name, strlen(name) + 1);
    hash_bytes(hash, &stored, sizeof(stored));
}

static void hash_Amount(uint64_t *hash, const char *name, Amount amount)
{
    uint64_t bits;

    memcpy(&bits, &amount.value, sizeof(bits));
    hash_Number(hash, name, amount.set + 2 * amount.percent);
    hash_Number(hash, name, bits);
}

uint64_t probe_spec_fingerprint(const ProbeSpec *spec)
{
    uint64_t hash = 0xcbf29ce484222325;

    hash_Text(&hash, "kind", probe_kinds[spec->kind].name);
#define hash_Flag hash_Number
#define hash_Secret(...)
#define AS_HASH(type, name) hash_##type(&hash, #name, spec->name);
    PROBE_FIELDS(AS_HASH)
    return hash ?: 1;
}
