/* Fuzzes the messages between the pool and a worker, both ways. What is read must write the same.
 */
#include "base/strv.h"
#include "prober/secrets.h"
#include "prober/wire.h"
#include "tests/fuzz/fuzz.h"

static void sow_probes(Seedbed *bed, const Buffer *manifest)
{
    _cleanup_(config_freep) Config *config =
        check_file("seed.yaml", manifest->data, manifest->size);

    if (!config)
        return;
    VECTOR_FOREACH(unit, config->units)
        VECTOR_FOREACH(probe, unit->probes)
            wire_put_spec(VECTOR_PUSH(bed->inputs, (Buffer){0}), 1, probe->spec);
}

static void sow(Seedbed *bed)
{
    _cleanup_(seedbed_done) Seedbed manifests = {0};

    target_manifest.sow(&manifests);
    VECTOR_FOREACH(manifest, manifests.inputs)
        sow_probes(bed, manifest);
    target_pool.sow(bed);
}

static bool read_spec(const WireMessage *message)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = NULL;
    _cleanup_(buffer_done) Buffer echo = {0};

    if (wire_get_spec(message, &spec) < 0)
        return false;
    if (probe_spec_equal(spec, spec)) /* Not so with a NaN, which no manifest can give. */
        check_spec_crosses_the_wire(spec);

    /* The first thing that a worker does with a spec, and the last with a result. */
    _cleanup_strv_ char **secrets = secrets_collect(spec);
    buffer_append(&echo, message->payload, message->header.size);
    secrets_blank(secrets, &echo, message->header.id & 1);
    return true;
}

static bool read_result(const WireMessage *message)
{
    _cleanup_(buffer_done) Buffer wire = {0};
    ProbeResult first, second;
    WireMessage again;
    size_t offset = 0;

    if (wire_get_result(message, &first) < 0)
        return false;
    wire_put_result(&wire, message->header.id, &first);

    int r = wire_next(&wire, &offset, wire_result_size_max(first.output_size), &again);
    assert(r == 1 && again.header.size == message->header.size);
    r = wire_get_result(&again, &second);
    assert(r == 0 && second.outcome == first.outcome && streq(second.detail, first.detail));
    assert(memcmp(second.output, first.output, first.output_size + 1) == 0);
    return true;
}

static bool run(const char *data, size_t size)
{
    const Buffer wire = {(char *)data, size};
    WireMessage message;
    bool valid = false;

    for (size_t offset = 0; wire_next(&wire, &offset, size, &message) > 0;)
        valid |= message.header.type == WIRE_DEFINE ? read_spec(&message) : read_result(&message);
    return valid;
}

const Target target_wire = {"wire", sow, run};
