/* The method that tells one unit's story in plain words. */
#include <inttypes.h>

#include "core/api/describe.h"
#include "core/api/methods.h"

enum {
    AFFECTED_NAMED = 20
};

typedef struct Story {
    const Request *request;
    const Model *model;
    const Unit *unit;
    usec_t now;
    json_t *json;
} Story;

#define SAY(story, section, ...) \
    json_array_append_new(json_object_get((story)->json, section), json_textf(__VA_ARGS__))

/* Whole seconds read better, except where there are hardly any. */
static ShortText roughly(usec_t duration)
{
    return format_duration(
        duration - duration % (duration < 2 * USEC_PER_SEC ? 100 * USEC_PER_MSEC : USEC_PER_SEC));
}

#define AGO(story, moment) (roughly(usec_sub((story)->now, moment)).text)
#define IN(story, moment) (roughly(usec_sub(moment, (story)->now)).text)

static void tell_probe(const Story *story, const Probe *probe)
{
    const Evidence *evidence = &probe->evidence;
    _cleanup_free_ char *about =
        xasprintf("%s (%s%s, %s%s)", probe->config->name, probe_kinds[probe->spec->kind].name,
                  probe_is_readiness(probe) ? "" : ", diagnostic",
                  probe_is_scheduled(probe) ? "every " : "on demand",
                  probe_is_scheduled(probe) ? FORMAT_DURATION(probe->interval) : "");

    if (evidence->asked_at == 0)
        SAY(story, "evidence", "%s has not run yet.", about);
    else
        SAY(story, "evidence", "%s: %s, %s ago%s: %s", about, outcome_names[evidence->outcome],
            AGO(story, evidence->taken_at), probe_is_fresh(probe, story->now) ? "" : " and stale",
            evidence->detail);
}

static void tell_evidence(const Story *story)
{
    const Unit *unit = story->unit;
    _cleanup_free_ char *service = unit_describe_service(unit);

    if (service && unit->desired)
        SAY(story, "evidence", "%s.", service);
    VECTOR_FOREACH(probe, unit->probes)
        tell_probe(story, *probe);
}

static void tell_cause(const Story *story)
{
    const Unit *unit = story->unit, *cause = unit_cause(unit);

    if (cause) {
        _cleanup_free_ char *detail =
            actor_may_inspect(&story->request->actor, cause) ? unit_describe(cause) : NULL;

        SAY(story, "cause", "It depends on %s, which is %s%s%s", cause->id,
            status_names[cause->status], detail ? ": " : ".", detail ?: "");
    } else if (unit->verdict == VERDICT_PROBE_BROKEN || unit->verdict == VERDICT_PROBE_SUSPECT ||
               unit->verdict == VERDICT_NEVER_PASSED) {
        SAY(story, "cause", "Probably the probe \"%s\", and not the unit.",
            unit->culprit ? unit->culprit->config->name : "");
    } else if (unit->trouble && unit->verdict != VERDICT_CHECKING_DEPENDENCIES &&
               unit->verdict != VERDICT_OVERLOADED) {
        SAY(story, "cause", "The unit itself: %s.",
            unit->dependencies.n > 0 ? "all that it depends on works"
                                     : "it depends on nothing else that is watched");
    }
}

static void tell_affected(const Story *story, const Incident *incident)
{
    _cleanup_free_ char ***ids = map_entries(&incident->affected);

    for (size_t i = 0; i < MIN(incident->affected.n, AFFECTED_NAMED); i++) {
        const Unit *unit = model_unit(story->model, *ids[i]);

        SAY(story, "affected", "%s, now %s.", *ids[i], unit ? status_names[unit->status] : "gone");
    }
    if (incident->affected.n > AFFECTED_NAMED)
        SAY(story, "affected", "%zu more.", incident->affected.n - AFFECTED_NAMED);
}

static void tell_tried(const Story *story, const Incident *incident)
{
    const Unit *unit = story->unit;
    const Repair *repair = &unit->state->repair;
    unsigned used = unit_budget_used(unit, story->now);

    if (incident)
        SAY(story, "tried",
            "Incident %" PRIu64 " %s %s ago; repairs so far: %" PRIu64 "; regressions: %" PRIu64
            ".",
            incident->id, incident->regressions > 0 ? "last reopened" : "opened",
            AGO(story, incident->opened_at), incident->repairs, incident->regressions);
    if (repair->running)
        SAY(story, "tried", "A repair (%s) has been running for %s.", repair->action,
            AGO(story, repair->started_at));
    else if (repair->id != 0)
        SAY(story, "tried", "The last repair (%s) %s %s ago%s%s.", repair->action,
            repair->succeeded ? "finished" : "failed", AGO(story, repair->finished_at),
            repair->detail ? ": " : "", repair->detail ?: "");
    if (used > 0)
        SAY(story, "tried", "%u of the %u repairs allowed in %s are used.", used,
            unit->config->budget_repairs, FORMAT_DURATION(unit->config->budget_window));
}

static void tell_exceptions(const Story *story)
{
    const Override *override = story->unit->state->override;
    const Hold *hold = model_hold_on(story->model, story->unit);

    if (override && override->until != 0)
        SAY(story, "next", "It stays suppressed for another %s.", IN(story, override->until));
    else if (override)
        SAY(story, "next", "It stays suppressed until %s.",
            override->boot_id ? "the next boot" : "that is lifted");
    if (override)
        SAY(story, "commands", "planarian lift %s", story->unit->id);

    if (hold && hold->until != 0)
        SAY(story, "next", "%s is held for another %s.", hold->unit ?: "The machine",
            IN(story, hold->until));
    else if (hold)
        SAY(story, "next", "%s is held until it is released.", hold->unit ?: "The machine");
    if (hold)
        SAY(story, "commands", "planarian release%s%s", hold->unit ? " " : "", hold->unit ?: "");
}

static void tell_next(const Story *story, const Incident *incident)
{
    const Unit *unit = story->unit;
    _cleanup_free_ char *verdict = model_explain_verdict(story->model, unit);
    usec_t next_probe = USEC_INFINITY;

    if (unit->verdict != VERDICT_NONE)
        SAY(story, "next", "%s", verdict);
    else if (status_is_failing(unit->status) && unit->culprit)
        SAY(story, "next", "An incident opens once %u of the last %u results are failures.",
            unit->culprit->config->fail_after, unit->culprit->config->fail_window);
    else if (unit->status == STATUS_STOPPED)
        SAY(story, "next", "It is left stopped, and is watched again when it is started.");
    else if (unit->status == STATUS_INACTIVE)
        SAY(story, "next",
            "It is watched once it is desired; \"planarian sessions\" shows the conditions.");

    if (unit->verdict == VERDICT_BACKING_OFF && unit->next_attempt_at > story->now)
        SAY(story, "next", "The pause ends in %s.", IN(story, unit->next_attempt_at));
    if (unit->status == STATUS_STARTING && unit->grace_until > story->now)
        SAY(story, "next", "Its grace ends in %s.", IN(story, unit->grace_until));
    if (incident && incident->phase == INCIDENT_COOLING)
        SAY(story, "next", "The incident closes in %s, unless the unit fails again.",
            IN(story, incident->cools_at));
    tell_exceptions(story);

    VECTOR_FOREACH(probe, unit->probes)
        if ((*probe)->next_run.position != 0)
            next_probe = MIN(next_probe, (*probe)->next_run.due);
    if (next_probe != USEC_INFINITY)
        SAY(story, "next", "It is next probed in %s.", IN(story, next_probe));
}

static void suggest_commands(const Story *story)
{
    const Unit *unit = story->unit, *cause = unit_cause(unit);

    if (cause)
        SAY(story, "commands", "planarian explain %s", cause->id);
    if (unit->verdict == VERDICT_GAVE_UP)
        SAY(story, "commands", "planarian clear %s", unit->id);
    if (unit->probes.n > 0 && unit->desired)
        SAY(story, "commands", "planarian probe run --output %s", unit->id);
    if ((unit->trouble || unit->status == STATUS_STOPPED) && !cause && unit->config->repair.n > 0)
        SAY(story, "commands", "planarian repair %s", unit->id);
    if (unit->trouble && unit->config->repair.n > 0 && !model_hold_on(story->model, unit))
        SAY(story, "commands", "planarian hold %s --for 1h", unit->id);
    SAY(story, "commands", "planarian history %s", unit->id);
}

void method_explain(Request *request)
{
    const Unit *unit = request_unit(request);

    if (!unit)
        return;
    daemon_refresh(request->daemon);

    const Incident *incident = unit->state->incident;
    const Repair *repair = &unit->state->repair;
    Story story = {request, request->daemon->model, unit, request->daemon->sink.now.clock};
    story.json =
        json_pack("{s:o, s:o, s:o?, s:[], s:[], s:[], s:[], s:[], s:[]}", "unit",
                  describe_unit(request, unit), "description", json_text(unit->config->description),
                  "incident", incident ? describe_incident(request, incident) : NULL, "evidence",
                  "cause", "affected", "tried", "next", "commands");
    if (repair->id != 0)
        json_object_set_new(story.json, "repair",
                            json_pack("{s:I, s:s, s:b, s:b, s:o}", "id", (json_int_t)repair->id,
                                      "action", repair->action, "running", repair->running,
                                      "succeeded", repair->succeeded, "detail",
                                      json_text(repair->detail)));

    tell_evidence(&story);
    tell_cause(&story);
    if (incident)
        tell_affected(&story, incident);
    tell_tried(&story, incident);
    tell_next(&story, incident);
    suggest_commands(&story);
    request_reply(request, EXIT_OK, story.json);
}
