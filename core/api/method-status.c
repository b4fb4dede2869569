/* The methods that list units and incidents. */
#include "core/api/describe.h"
#include "core/api/methods.h"

/* Worst first, and within a status those with a warning first. */
static unsigned rank_of(const Unit *unit, usec_t now)
{
    return unit->status == STATUS_RUNNING && unit_exit_status(unit, now) == EXIT_WARN
               ? STATUS_UNKNOWN
               : unit->status;
}

/* A template's id stands for all its instances. */
static bool is_meant(const Unit *unit, const char *name, const Unit *named)
{
    return !name || unit == named || streq(unit->config->id, name);
}

static ExitStatus list_units(const Request *request, const char *name, json_t *result,
                             Buffer *units)
{
    const Model *model = request->daemon->model;
    const Unit *named = request_find_unit(request, name);
    size_t limit = (size_t)json_get_integer(request->params, "limit") ?: SIZE_MAX,
           counts[STATUS_COUNT] = {0};
    usec_t now = request->daemon->sink.now.clock;
    bool as_rows = json_get_boolean(request->params, "rows");
    size_t listed = 0;
    json_t *totals = json_object();
    ExitStatus worst = EXIT_OK;

    for (unsigned rank = 0; rank < STATUS_COUNT; rank++)
        VECTOR_FOREACH(unit, model->units) {
            if (rank_of(*unit, now) != rank || !is_meant(*unit, name, named))
                continue;
            counts[(*unit)->status]++;
            worst = exit_status_worse(worst, unit_exit_status(*unit, now));
            if (listed++ < limit)
                request_list_add(units, as_rows ? describe_unit_row(request, *unit, name)
                                                : describe_unit(request, *unit));
        }
    for (size_t status = 0; status < STATUS_COUNT; status++)
        json_object_set_new(totals, status_names[status], json_integer((json_int_t)counts[status]));

    json_object_set_new(result, "counts", totals);
    return worst;
}

static json_t *why_blocked(const Request *request)
{
    const Model *model = request->daemon->model;
    const char *blocked = model_mutation_blocked(model);
    const Unit *full = model_short_of_space(model);

    if (blocked)
        return json_text(request->actor.administrator ? blocked : "an administrator can see why");
    return full ? json_textf(
                      "NoSpace: %s is below its threshold, so only emergency collection may start",
                      full->id)
                : NULL;
}

static json_t *describe_machine(const Request *request)
{
    const Daemon *daemon = request->daemon;
    const StoreStatus *journal = store_status(daemon->store);
    json_t *blocked = why_blocked(request), *holds = json_array();
    bool notices_failing = false;

    VECTOR_FOREACH(channel, daemon->model->channels)
        notices_failing |= channel->failures > 0;
    VECTOR_FOREACH(hold, daemon->state.holds)
        json_array_append_new(holds, describe_hold(request, hold));
    return json_pack(
        "{s:I, s:s, s:o*, s:s, s:o*, s:s, s:b, s:o, s:b}", "ticks", (json_int_t)daemon->ticks,
        "mutation", blocked ? "blocked" : "allowed", "blocked_because", blocked, "integrity",
        daemon_integrity_failed(daemon) ? "failed" : "ok", "journal_problem",
        *journal->problem && request->actor.administrator ? json_text(journal->problem) : NULL,
        "mode", daemon->config->settings.observe_only ? "observe" : "repair", "maintenance",
        daemon->model->circumstances.open_windows.n > 0, "holds", holds, "notices_failing",
        notices_failing);
}

void method_status(Request *request)
{
    const char *name = json_get_string(request->params, "unit");

    if (name && !config_find_unit(request->daemon->config, name) && !request_unit(request))
        return;
    daemon_refresh(request->daemon);

    _cleanup_(buffer_done) Buffer units = {0};
    json_t *result = describe_machine(request);
    ExitStatus status = list_units(request, name, result, &units);
    request_reply_with_list(request,
                            daemon_integrity_failed(request->daemon) ? EXIT_INTEGRITY : status,
                            result, "units", &units);
}

void method_incidents(Request *request)
{
    const State *state = &request->daemon->state;
    json_t *incidents = json_array();

    daemon_refresh(request->daemon);
    if (json_get_boolean(request->params, "all"))
        VECTOR_FOREACH(incident, state->closed)
            json_array_append_new(incidents, describe_incident(request, *incident));
    VECTOR_FOREACH(incident, state->incidents)
        json_array_append_new(incidents, describe_incident(request, *incident));
    request_reply(request, EXIT_OK, json_pack("{s:o}", "incidents", incidents));
}
