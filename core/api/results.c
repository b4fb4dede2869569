#include "core/api/results.h"

#include "base/text.h"
#include "core/model/unit.h"

struct Results {
    json_t *list;
    size_t owed;
    ExitStatus status;
    ResultsDone done;
    void *userdata;
};

typedef struct Place {
    Results *results;
    json_t *entry;
} Place;

json_t *json_milliseconds(usec_t duration)
{
    return json_real((double)duration / USEC_PER_MSEC);
}

Results *results_new(ResultsDone done, void *userdata)
{
    return xmemdup(&(Results){json_array(), .owed = 1, .done = done, .userdata = userdata},
                   sizeof(Results));
}

void *results_expect(Results *results, const char *unit, const char *probe)
{
    Place place = {results,
                   json_pack("{s:o, s:o}", "unit", json_text(unit), "probe", json_text(probe))};

    json_array_append_new(results->list, place.entry);
    results->owed++;
    return xmemdup(&place, sizeof place);
}

void results_close(Results *results)
{
    if (--results->owed > 0)
        return;
    results->done(results->status, json_pack("{s:o}", "results", results->list), results->userdata);
    free(results);
}

void results_collect(const ProbeResult *result, void *userdata)
{
    _cleanup_free_ Place *place = userdata;
    _cleanup_free_ char *output = text_from_bytes(result->output, result->output_size);
    json_t *phases = json_object();

    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        if (result->phase_duration[phase] > 0)
            json_object_set_new(phases, phase_names[phase],
                                json_milliseconds(result->phase_duration[phase]));
    json_object_update_new(
        place->entry,
        json_pack("{s:s, s:s, s:o, s:o, s:o, s:s, s:b, s:s*}", "outcome",
                  outcome_names[result->outcome], "phase", phase_names[result->phase],
                  "duration_ms", json_milliseconds(result->duration), "phases_ms", phases, "detail",
                  json_text(result->detail), "output", output, "truncated", result->truncated,
                  "certificate_expires",
                  result->cert_expiry ? FORMAT_TIMESTAMP(result->cert_expiry) : NULL));

    place->results->status =
        exit_status_worse(place->results->status, outcome_exit_status(result->outcome));
    results_close(place->results);
}
