#include "cli/draft/trial.h"

#include "cli/draft/draft.h"
#include "core/manifest/load.h"

typedef struct Verdict {
    bool given;
    char *fault;
} Verdict;

static void on_result(const ProbeResult *result, void *userdata)
{
    *(Verdict *)userdata =
        (Verdict){true, result->outcome == OUTCOME_PASS ? NULL : xstrdup(result->detail)};
}

char *trial_run(Trial *trial, json_t *probe)
{
    json_auto_t *unit = json_pack("{s{sO}}", "probes", "it", probe);
    Verdict verdict = {0};
    _cleanup_(config_freep) Config *config = draft_load_unit(unit, &verdict.fault);

    if (!config)
        return verdict.fault;

    PooledProbe *pooled = pooled_probe_new(trial->pool, config->units.items[0].probes.items[0].spec,
                                           on_result, &verdict);
    pooled_probe_submit(pooled);
    while (!verdict.given && sd_event_run(trial->event, USEC_INFINITY) >= 0)
        continue;
    pooled_probe_free(pooled);
    return verdict.given ? verdict.fault : xstrdup("it could not be run");
}

void trial_done(Trial *trial)
{
    probe_pool_free(trial->pool);
    sd_event_unref(trial->event);
}
