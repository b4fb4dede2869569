/* Fuzzes planarian.yaml, and the maintenance windows that it may hold. */
#include "core/manifest/keys.h"
#include "core/manifest/window.h"
#include "tests/fuzz/fuzz.h"

/* Half an hour before Europe's clocks go forward. */
#define SOME_TIME (1711845000 * USEC_PER_SEC)

static void sow(Seedbed *bed)
{
    sow_examples(bed);
    sow_files(bed, "tests/fuzz/seeds/settings*");
    sow_keys(bed, settings_keys);
}

static bool run(const char *data, size_t size)
{
    _cleanup_(config_freep) Config *config = check_file("planarian.yaml", data, size);

    if (!config)
        return false;
    assert(config->settings.tick > 0 && config->settings.sandbox_user);
    VECTOR_FOREACH(target, config->settings.notify) {
        assert(!target->argv != !target->webhook);
        if (target->webhook)
            check_spec_crosses_the_wire(target->webhook);
    }
    VECTOR_FOREACH(window, config->settings.maintenance) {
        usec_t change = 0;
        bool open = window_is_open(window, SOME_TIME, &change);

        /* The daemon sleeps until then. */
        assert(change > SOME_TIME && window_is_open(window, change - 1, NULL) == open);
    }
    return true;
}

const Target target_settings = {"settings", sow, run, .is_text = true};
