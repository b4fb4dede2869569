/* The methods that list units and incidents. */
#include "core/api/describe.h"
#include "core/api/listing.h"
#include "core/api/methods.h"

/* Worst first, and within a status those with a warning first. */
static unsigned rank_of(const Unit *unit, ExitStatus status)
{
    return unit->status == STATUS_RUNNING && status == EXIT_WARN ? STATUS_UNKNOWN : unit->status;
}

/* How many items of each list the caller wants. */
static size_t limit_of(const Request *request)
{
    return (size_t)json_get_integer(request->params, "limit") ?: SIZE_MAX;
}

/* A template's id stands for all its instances. */
static bool is_meant(const Unit *unit, const char *name, const Unit *named)
{
    return !name || unit == named || streq(unit->config->id, name);
}

/* Adds the counts, and the ids of the units to show. */
static ExitStatus list_units(const Request *request, const char *name, json_t *result)
{
    const Unit *named = request_find_unit(request, name);
    VECTOR(const Unit *) ranks[STATUS_COUNT] = {0};
    size_t counts[STATUS_COUNT] = {0}, limit = limit_of(request);
    json_t *totals = json_object(), *ids = json_array();
    ExitStatus worst = EXIT_OK;

    VECTOR_FOREACH(unit, request->daemon->model->units) {
        if (!is_meant(*unit, name, named))
            continue;

        ExitStatus status = unit_exit_status(*unit, request->daemon->sink.now.clock);
        unsigned rank = rank_of(*unit, status);
        VECTOR_PUSH(ranks[rank], *unit);
        counts[(*unit)->status]++;
        worst = exit_status_worse(worst, status);
    }
    for (size_t i = 0; i < STATUS_COUNT; i++) {
        VECTOR_FOREACH(unit, ranks[i])
            if (json_array_size(ids) < limit)
                json_array_append_new(ids, json_string_nocheck((*unit)->id));
        VECTOR_CLEAR(ranks[i]);
        json_object_set_new(totals, status_names[i], json_integer((json_int_t)counts[i]));
    }
    json_object_set_new(result, "counts", totals);
    json_object_set_new(result, "units", ids);
    return worst;
}

static json_t *describe_listed_unit(const Request *request, const json_t *id)
{
    const Unit *unit = model_unit(request->daemon->model, json_string_value(id));

    if (!unit)
        return NULL;
    return json_get_boolean(request->params, "rows")
               ? describe_unit_row(request, unit, json_get_string(request->params, "unit"))
               : describe_unit(request, unit);
}

/* Whether a hold on that id covers the unit that was asked about, or any instance of it. */
static bool concerns(const Model *model, const char *id, const char *name, const Unit *named)
{
    if (!name || streq(id, name))
        return true;
    if (named && streq(id, named->config->id))
        return true;

    const Unit *held = model_unit(model, id);
    return held && is_meant(held, name, named);
}

/* Adds what the holds to show are on, the machine first, and how many more there are. */
static void list_holds(const Request *request, const char *name, json_t *result)
{
    const Daemon *daemon = request->daemon;
    const Unit *named = request_find_unit(request, name);
    size_t limit = limit_of(request), omitted = 0;
    json_t *targets = json_array();

    if (state_hold(&daemon->state, NULL))
        json_array_append_new(targets, json_null());
    VECTOR_FOREACH(hold, daemon->state.holds) {
        if (!(*hold)->unit || !concerns(daemon->model, (*hold)->unit, name, named))
            continue;
        if (json_array_size(targets) < limit)
            json_array_append_new(targets, json_string_nocheck((*hold)->unit));
        else
            omitted++;
    }
    json_object_set_new(result, "holds", targets);
    if (omitted > 0)
        json_object_set_new(result, "holds_omitted", json_integer((json_int_t)omitted));
}

static json_t *describe_listed_hold(const Request *request, const json_t *target)
{
    const Hold *hold = state_hold(&request->daemon->state, json_string_value(target));

    return hold ? describe_hold(request, hold) : NULL;
}

static json_t *why_blocked(const Request *request)
{
    const Model *model = request->daemon->model;
    const char *blocked = model_mutation_blocked(model);
    const Unit *full = model_short_of_space(model);

    if (blocked)
        return describe_blocked(request, blocked);
    return full ? json_textf(
                      "NoSpace: %s is below its threshold, so only emergency collection may start",
                      full->id)
                : NULL;
}

static json_t *describe_machine(const Request *request)
{
    const Daemon *daemon = request->daemon;
    const StoreStatus *journal = store_status(daemon->store);
    json_t *blocked = why_blocked(request);
    bool notices_failing = false;

    VECTOR_FOREACH(channel, daemon->model->channels)
        notices_failing |= channel->failures > 0;
    return json_pack(
        "{s:I, s:s, s:o*, s:s, s:o*, s:s, s:b, s:b}", "ticks", (json_int_t)daemon->ticks,
        "mutation", blocked ? "blocked" : "allowed", "blocked_because", blocked, "integrity",
        daemon_integrity_failed(daemon) ? "failed" : "ok", "journal_problem",
        *journal->problem && request->actor.administrator ? json_text(journal->problem) : NULL,
        "mode", daemon->config->settings.observe_only ? "observe" : "repair", "maintenance",
        daemon->model->circumstances.open_windows.n > 0, "notices_failing", notices_failing);
}

void method_status(Request *request)
{
    static const Describer describers[] = {
        {"holds", describe_listed_hold}, {"units", describe_listed_unit}, {0}};
    const char *name = json_get_string(request->params, "unit");

    if (name && !config_find_unit(request->daemon->config, name) && !request_unit(request))
        return;
    daemon_refresh(request->daemon);

    json_t *result = describe_machine(request);
    list_holds(request, name, result);
    ExitStatus status = list_units(request, name, result);
    request_reply_in_slices(request,
                            daemon_integrity_failed(request->daemon) ? EXIT_INTEGRITY : status,
                            result, describers);
}

static json_t *describe_listed_incident(const Request *request, const json_t *key)
{
    const State *state = &request->daemon->state;
    uint64_t id = json_integer_value(key);
    const Incident *incident = state_incident(state, id);

    for (size_t i = 0; !incident && i < state->closed.n; i++)
        if (state->closed.items[i]->id == id)
            incident = state->closed.items[i];
    return incident ? describe_incident(request, incident) : NULL;
}

/* Under a limit, the cooling ones get the room that the open ones leave. */
void method_incidents(Request *request)
{
    static const Describer describers[] = {{"incidents", describe_listed_incident}, {0}};
    const State *state = &request->daemon->state;
    size_t room[] = {[INCIDENT_OPEN] = limit_of(request), [INCIDENT_COOLING] = limit_of(request)};
    json_int_t omitted = 0;
    json_t *ids = json_array();

    daemon_refresh(request->daemon);
    if (json_get_boolean(request->params, "all"))
        VECTOR_FOREACH(incident, state->closed)
            json_array_append_new(ids, json_integer((json_int_t)(*incident)->id));
    VECTOR_FOREACH(incident, state->incidents)
        room[INCIDENT_COOLING] -= (*incident)->phase == INCIDENT_OPEN && room[INCIDENT_COOLING] > 0;
    VECTOR_FOREACH(incident, state->incidents)
        if (room[(*incident)->phase] > 0) {
            room[(*incident)->phase]--;
            json_array_append_new(ids, json_integer((json_int_t)(*incident)->id));
        } else {
            omitted++;
        }
    request_reply_in_slices(request, EXIT_OK,
                            json_pack("{s:o, s:o*}", "incidents", ids, "omitted",
                                      omitted > 0 ? json_integer(omitted) : NULL),
                            describers);
}
