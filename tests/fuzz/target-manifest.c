/* Fuzzes a manifest. What passes the check must be whole: the model and the workers rely on that.
 */
#include "core/manifest/keys.h"
#include "tests/fuzz/fuzz.h"

static void sow(Seedbed *bed)
{
    sow_examples(bed);
    sow_files(bed, "{data/examples/*.yaml,tests/fuzz/seeds/manifest*}");
    sow_keys(bed, manifest_keys);
}

static void check_probe(const ProbeConfig *probe)
{
    const ProbeSpec *spec = probe->spec;

    assert(spec->kind == PROBE_COMMAND ? spec->argv && spec->argv[0] : !!spec->target);
    assert(spec->timeout > 0 && spec->bytes_max > 0 && probe->per > 0 && probe->per_on_battery > 0);
    assert(probe->fail_after > 0 && probe->fail_after <= probe->fail_window);
    assert(probe->fail_window <= 32 && probe->pass_after > 0);
    check_spec_crosses_the_wire(spec);
}

static bool run(const char *data, size_t size)
{
    _cleanup_(config_freep) Config *config = check_file("manifest.yaml", data, size);

    if (!config)
        return false;
    VECTOR_FOREACH(unit, config->units) {
        assert(config_find_unit(config, unit->id) == unit);
        VECTOR_FOREACH(edge, unit->edges)
            assert(config_find_unit(config, edge->unit) && !streq(edge->unit, unit->id));
        VECTOR_FOREACH(step, unit->repair)
            assert(step->action != REPAIR_COMMAND || (step->argv && step->argv[0]));
        VECTOR_FOREACH(probe, unit->probes)
            check_probe(probe);
    }
    return config->units.n > 0;
}

const Target target_manifest = {"manifest", sow, run, .is_text = true};
