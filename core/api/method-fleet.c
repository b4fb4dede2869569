/* The methods that describe all units at once for other programs to draw. */
#include "core/api/listing.h"
#include "core/api/methods.h"
#include "core/daemon/metrics.h"

void method_metrics(Request *request)
{
    daemon_refresh(request->daemon);

    _cleanup_free_ char *text = metrics_render(request->daemon);
    request_reply(request, EXIT_OK, json_pack("{s:s}", "metrics", text));
}

static json_t *describe_node(const Request *request, const json_t *id)
{
    const Unit *unit = model_unit(request->daemon->model, json_string_value(id));

    if (!unit)
        return NULL;

    json_t *dependencies = json_array(), *suspects = json_array();
    const Unit *cause = unit_cause(unit);

    VECTOR_FOREACH(dependency, unit->dependencies)
        json_array_append_new(dependencies, json_string((*dependency)->id));
    VECTOR_FOREACH(edge, unit->config->edges)
        if (edge->confidence < CONFIDENCE_TRAVERSABLE)
            json_array_append_new(suspects, json_string(edge->unit));
    return json_pack("{s:s, s:s, s:s*, s:o, s:o}", "id", unit->id, "status",
                     status_names[unit->status], "cause", cause ? cause->id : NULL, "dependencies",
                     dependencies, "suspects", suspects);
}

void method_graph(Request *request)
{
    static const Describer describers[] = {{"units", describe_node}, {0}};
    json_t *ids = json_array();

    daemon_refresh(request->daemon);
    VECTOR_FOREACH(unit, request->daemon->model->units)
        json_array_append_new(ids, json_string_nocheck((*unit)->id));
    request_reply_in_slices(request, EXIT_OK, json_pack("{s:o}", "units", ids), describers);
}
