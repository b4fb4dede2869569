#include "core/api/describe.h"

#include "core/api/protocol.h"
#include "core/api/results.h"

/* Keys are literals, and members that are NULL are left out, which keeps 10,000 units quick. */
static void put(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new_nocheck(object, key, value);
}

static json_t *word(const char *text)
{
    return text ? json_string_nocheck(text) : NULL;
}

static json_t *age_of(const Request *request, usec_t moment)
{
    return json_integer(
        (json_int_t)(usec_sub(request->daemon->sink.now.clock, moment) / USEC_PER_MSEC));
}

json_t *describe_moment(const Daemon *daemon, usec_t clock)
{
    return json_string(FORMAT_TIMESTAMP(daemon->sink.now.time + (clock - daemon->sink.now.clock)));
}

json_t *describe_blocked(const Request *request, const char *blocked)
{
    return json_text(!blocked || request->actor.administrator ? blocked
                                                              : "an administrator can see why");
}

static void merge_recent(const Probe *probe, char letters[RECENT_RESULTS])
{
    for (size_t i = 0; i < RECENT_RESULTS; i++) {
        if (probe->recent[i] == 0)
            continue;
        char letter = outcome_names[probe->recent[i] - 1][0];

        if (!letters[i] ||
            strchr(API_OUTCOME_LETTERS, letter) > strchr(API_OUTCOME_LETTERS, letters[i]))
            letters[i] = letter;
    }
}

/* A letter for each outcome, oldest first. */
static json_t *describe_recent(const char letters[RECENT_RESULTS])
{
    size_t start = 0;

    while (start < RECENT_RESULTS && !letters[start])
        start++;
    return json_stringn_nocheck(letters + start, RECENT_RESULTS - start);
}

static json_t *describe_probe(const Request *request, const Probe *probe, bool in_detail)
{
    const Evidence *evidence = &probe->evidence;
    bool observed = evidence->asked_at != 0;
    char recent[RECENT_RESULTS] = {0};
    json_t *json = json_object();

    merge_recent(probe, recent);
    put(json, "name", word(probe->config->name));
    put(json, "outcome", observed ? word(outcome_names[evidence->outcome]) : json_null());
    put(json, "age_ms", observed ? age_of(request, evidence->taken_at) : json_null());
    put(json, "stale", json_boolean(!probe_is_fresh(probe, request->daemon->sink.now.clock)));
    put(json, "detail", json_text(in_detail ? evidence->detail : NULL));
    put(json, "duration_us", observed ? json_integer((json_int_t)evidence->duration) : NULL);
    put(json, "recent", describe_recent(recent));
    put(json, "diagnostic", probe_is_readiness(probe) ? NULL : json_true());
    return json;
}

static json_t *describe_probes(const Request *request, const Unit *unit)
{
    bool in_detail = actor_may_inspect(&request->actor, unit);
    json_t *probes = json_array();

    VECTOR_FOREACH(probe, unit->probes)
        json_array_append_new(probes, describe_probe(request, *probe, in_detail));
    return probes;
}

json_t *describe_unit(const Request *request, const Unit *unit)
{
    bool in_detail = actor_may_inspect(&request->actor, unit);
    _cleanup_free_ char *detail = in_detail ? unit_describe(unit) : NULL;
    const Incident *incident = unit_open_incident(unit);
    const Unit *cause = unit_cause(unit);
    json_t *json = json_object();

    put(json, "id", word(unit->id));
    put(json, "status", word(status_names[unit->status]));
    put(json, "for_ms", unit->status_since ? age_of(request, unit->status_since) : NULL);
    put(json, "detail", detail ? json_text(detail) : NULL);
    put(json, "cause", cause ? word(cause->id) : NULL);
    put(json, "verdict", unit->verdict ? word(verdicts[unit->verdict].name) : NULL);
    put(json, "incident", incident ? json_integer((json_int_t)incident->id) : NULL);
    put(json, "probes", describe_probes(request, unit));
    return json;
}

json_t *describe_unit_row(const Request *request, const Unit *unit, bool with_probes)
{
    _cleanup_free_ char *detail =
        actor_may_inspect(&request->actor, unit) ? unit_describe(unit) : NULL;
    const Unit *cause = unit_cause(unit);
    char recent[RECENT_RESULTS] = {0};
    usec_t slowest = 0;

    VECTOR_FOREACH(probe, unit->probes) {
        slowest = MAX(slowest, (*probe)->evidence.duration);
        if (probe_is_readiness(*probe))
            merge_recent(*probe, recent);
    }

    json_t *row = json_array(),
           *cells[] = {
               [ROW_ID] = word(unit->id),
               [ROW_STATUS] = word(status_names[unit->status]),
               [ROW_FOR_MS] = unit->status_since ? age_of(request, unit->status_since) : NULL,
               [ROW_RECENT] = describe_recent(recent),
               [ROW_DURATION_US] = json_integer((json_int_t)slowest),
               [ROW_DETAIL] = json_text(detail),
               [ROW_CAUSE] = cause ? word(cause->id) : NULL,
               [ROW_VERDICT] = unit->verdict ? word(verdicts[unit->verdict].name) : NULL,
           };
    for (size_t i = 0; i < ELEMENTSOF(cells); i++)
        json_array_append_new(row, cells[i] ?: json_null());
    if (with_probes)
        json_array_append_new(row, describe_probes(request, unit));
    return row;
}

static json_t *describe_candidates(const Model *model, const Incident *incident)
{
    Candidates candidates = model_candidates(model, incident);
    json_t *list = json_array();

    VECTOR_FOREACH(candidate, candidates)
        json_array_append_new(list, json_pack("{s:s, s:o}", "action", candidate->action, "target",
                                              json_text(candidate->target)));
    VECTOR_CLEAR(candidates);
    return list;
}

json_t *describe_incident(const Request *request, const Incident *incident)
{
    const Model *model = request->daemon->model;
    const Unit *unit = model_unit(model, incident->target);
    bool in_detail = actor_may_inspect(&request->actor, unit),
         open = incident->phase == INCIDENT_OPEN;
    /* The target of a finding may be a path. */
    bool hidden = !in_detail && incident->type == INCIDENT_INTEGRITY;
    _cleanup_free_ char ***affected = map_entries(&incident->affected);
    json_t *json = json_object(), *ids = json_array();

    for (char ***id = affected; *id; id++)
        json_array_append_new(ids, json_text(**id));

    put(json, "id", json_integer((json_int_t)incident->id));
    put(json, "kind", word(incident_type_names[incident->type]));
    put(json, "target", json_text(hidden ? "machine" : incident->target));
    put(json, "affected", ids);
    put(json, "state", word(incident_phase_names[incident->phase]));
    put(json, "repairs", json_integer((json_int_t)incident->repairs));
    put(json, "candidates", hidden ? json_array() : describe_candidates(model, incident));
    put(json, "regressions", json_integer((json_int_t)incident->regressions));
    put(json, "gave_up", json_boolean(incident->gave_up));
    put(json, "opened", describe_moment(request->daemon, incident->opened_at));
    put(json, "age_ms", age_of(request, incident->opened_at));
    put(json, "verdict", open && unit ? word(verdicts[unit->verdict].name) : NULL);
    put(json, "detail", in_detail ? json_text(incident->detail) : NULL);
    return json;
}

json_t *describe_hold(const Request *request, const Hold *hold)
{
    const Daemon *daemon = request->daemon;
    bool in_detail = actor_may_inspect(&request->actor, model_unit(daemon->model, hold->unit));
    json_t *json = json_object();

    put(json, "id", json_integer((json_int_t)hold->id));
    put(json, "unit", json_text(hold->unit));
    put(json, "until", hold->until ? describe_moment(daemon, hold->until) : json_null());
    put(json, "left_ms",
        hold->until ? json_milliseconds(usec_sub(hold->until, daemon->sink.now.clock)) : NULL);
    put(json, "reason", json_text(in_detail ? hold->reason : NULL));
    return json;
}
