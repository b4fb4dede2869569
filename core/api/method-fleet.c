/* The methods that describe all units at once for other programs to draw. */
#include "core/api/methods.h"
#include "core/daemon/metrics.h"

void method_metrics(Request *request)
{
    daemon_refresh(request->daemon);

    _cleanup_free_ char *text = metrics_render(request->daemon);
    request_reply(request, EXIT_OK, json_pack("{s:s}", "metrics", text));
}

static json_t *describe_node(const Unit *unit)
{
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
    _cleanup_(buffer_done) Buffer nodes = {0};

    daemon_refresh(request->daemon);
    VECTOR_FOREACH(unit, request->daemon->model->units)
        request_list_add(&nodes, describe_node(*unit));
    request_reply_with_list(request, EXIT_OK, json_object(), "units", &nodes);
}
