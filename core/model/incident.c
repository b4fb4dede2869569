/* The life of an incident: opened on the cause, told to a person, healed, cooled and closed. */
#include "base/strv.h"
#include "core/model/model-private.h"

/* How long a failure goes untold while it is not known whether a dependency is behind it. */
#define DEPENDENCY_PATIENCE USEC_PER_MINUTE

static IncidentType incident_type_for(const Unit *unit)
{
    if (unit->trouble ? unit->trouble == TROUBLE_SILENT : !status_is_failing(unit->status))
        return INCIDENT_DIAGNOSTIC;
    return unit->config->storage != STORAGE_NONE ? INCIDENT_STORAGE : INCIDENT_UNIT;
}

static void tell(Model *model, const Unit *unit, uint64_t incident, const char *event)
{
    _cleanup_free_ char *detail = unit_describe(unit),
                        *verdict = model_explain_verdict(model, unit);
    _cleanup_free_ char *summary = xasprintf(
        "%s is %s (%s). %s", unit->id, status_names[unit->status], detail ?: "no detail", verdict);

    sink_notify(model->sink, event, incident, unit->id, summary);
}

static bool needs_a_person(const Incident *incident)
{
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        if (verdicts[i].class == VERDICT_WITHHELD &&
            strv_contains(incident->withheld, verdicts[i].name))
            return true;
    return incident->gave_up;
}

/* Each reason is journaled once. A person hears once that they are needed, and of giving up. */
static void record_verdict(Model *model, const Unit *unit, bool just_told)
{
    const Incident *incident = unit->state->incident;
    const VerdictInfo *verdict = &verdicts[unit->verdict];
    bool gives_up = unit->verdict == VERDICT_GAVE_UP;

    if (verdict->class == VERDICT_PENDING ||
        (gives_up ? incident->gave_up : strv_contains(incident->withheld, verdict->name)))
        return;

    _cleanup_free_ char *words = model_explain_verdict(model, unit);
    if (gives_up || (verdict->class == VERDICT_WITHHELD && !just_told && !needs_a_person(incident)))
        tell(model, unit, incident->id, gives_up ? "gave-up" : "withheld");
    RECORD(model->sink, gives_up ? RECORD_GAVE_UP : RECORD_REPAIR_WITHHELD,
           .incident = incident->id, .unit = unit->id, .verdict = verdict->name, .detail = words);
}

static bool keeps_quiet(const Model *model, const Unit *unit)
{
    return model->circumstances.shutting_down || model->circumstances.sleeping ||
           unit_is_in_maintenance(model, unit) || override_awaits_start(model, unit);
}

static void open_incident(Model *model, Unit *unit)
{
    const Incident *cooling = unit->state->incident;
    uint64_t id = cooling ? cooling->id : sink_id_after_notice(model->sink);
    _cleanup_free_ char *detail = unit_describe(unit);

    tell(model, unit, id, cooling ? "regressed" : "opened");
    RECORD(model->sink, cooling ? RECORD_INCIDENT_REGRESSED : RECORD_INCIDENT_OPENED,
           .incident = id, .unit = unit->id, .type = incident_type_names[incident_type_for(unit)],
           .detail = detail);

    record_verdict(model, unit, true);
}

/* Results come in any order. Without this wait, each link of a failing chain might in turn get an
 * incident that lists all those above it. */
static bool may_have_deeper_cause(Model *model, Unit *unit, const Unit *cause)
{
    const Unit *blocker = cause->below.blocker;

    return cause->below.oldest_evidence < unit->failure_began &&
           !(blocker && status_is_resting(blocker->status)) &&
           unit_wait_until(model, unit, unit->failure_began + DEPENDENCY_PATIENCE);
}

/* The incident is the cause's, whether or not that has reached its own threshold yet. */
static void join_incident(Model *model, Unit *unit, Unit *cause)
{
    bool being_started =
        cause->service.phase == SERVICE_PULLED_DOWN && cause->state->repair.running;

    unit->excuses = 0;
    if (!unit_open_incident(cause) && !keeps_quiet(model, cause) && !being_started &&
        !may_have_deeper_cause(model, unit, cause)) {
        cause->verdict = verdict_reach(model, cause);
        open_incident(model, cause);
    }

    const Incident *incident = unit_open_incident(cause);
    if (incident && !map_get(&incident->affected, unit->id))
        RECORD(model->sink, RECORD_INCIDENT_AFFECTS, .incident = incident->id, .unit = unit->id);
}

static bool deserves_own_incident(Model *model, Unit *unit)
{
    const Unit *cause = unit_cause(unit);

    switch (unit->verdict) {
    case VERDICT_REPAIRING:
    case VERDICT_DEPENDENCY_FAILED:
    case VERDICT_DEPENDENCY_SILENT:
        return false;
    case VERDICT_DEPENDENCY_UNKNOWN:
    case VERDICT_CHECKING_DEPENDENCIES:
        /* A dependency that stays silent is about to have an incident of its own. */
        return (cause && status_is_resting(cause->status)) ||
               !unit_wait_until(model, unit, unit->failure_began + DEPENDENCY_PATIENCE);
    default:
        return true;
    }
}

/* Whoever was told that only a probe is at fault must hear that the unit is. */
static void reclassify(Model *model, const Unit *unit, const Incident *incident)
{
    _cleanup_free_ char *detail = unit_describe(unit);

    if (strv_contains(incident->withheld, verdicts[VERDICT_PROBE_BROKEN].name) ||
        strv_contains(incident->withheld, verdicts[VERDICT_PROBE_SUSPECT].name))
        tell(model, unit, incident->id, "escalated");
    RECORD(model->sink, RECORD_INCIDENT_RECLASSIFIED, .incident = incident->id, .unit = unit->id,
           .type = incident_type_names[incident_type_for(unit)], .detail = detail);
}

static void handle_trouble(Model *model, Unit *unit)
{
    const Incident *incident = unit_open_incident(unit);

    unit->verdict = verdict_reach(model, unit);
    if (keeps_quiet(model, unit))
        return;
    if (unit->verdict == VERDICT_DEPENDENCY_FAILED || unit->verdict == VERDICT_DEPENDENCY_SILENT)
        join_incident(model, unit, unit_cause(unit));

    if (!incident) {
        if (repair_start_pulled_down(model, unit) || !deserves_own_incident(model, unit))
            return;
        open_incident(model, unit);
    } else if (unit->trouble > TROUBLE_SILENT && incident->type == INCIDENT_DIAGNOSTIC) {
        reclassify(model, unit, incident);
    }

    if (unit->verdict == VERDICT_REPAIR)
        repair_start(model, unit, NULL);
    else if (unit->verdict != VERDICT_DEPENDENCY_UNKNOWN || deserves_own_incident(model, unit))
        record_verdict(model, unit, false);
}

static void heal(Model *model, const Unit *unit, const Incident *incident)
{
    usec_t now = model_now(model);
    _cleanup_free_ char *summary = xasprintf("%s is running again, after %s.", unit->id,
                                             FORMAT_DURATION(now - incident->opened_at));

    sink_notify(model->sink, "resolved", incident->id, unit->id, summary);
    RECORD(model->sink, RECORD_INCIDENT_HEALED, .incident = incident->id, .unit = unit->id,
           .until = now + unit->config->cooling);
}

void incident_update(Model *model, Unit *unit)
{
    const Incident *incident = unit_open_incident(unit);

    unit->verdict = VERDICT_NONE;
    if (incident && unit_is_healed(unit) && !unit->state->repair.running)
        heal(model, unit, incident);
    else if (unit->trouble || unit_is_excused_too_often(unit) ||
             (incident && !status_is_resting(unit->status)))
        handle_trouble(model, unit);

    incident = unit->state->incident;
    if (!incident)
        return;
    if (incident->phase == INCIDENT_COOLING ? !unit_wait_until(model, unit, incident->cools_at)
                                            : status_is_resting(unit->status)) {
        _cleanup_free_ char *summary = xasprintf("%s is %s.", unit->id, status_names[unit->status]);

        sink_resolve(model->sink, NULL, unit->id, summary);
    }
}

static bool may_yet_be_repaired(const Unit *unit)
{
    if (unit_cause(unit) || unit->verdict == VERDICT_REOBSERVING)
        return false;
    return verdicts[unit->verdict].class != VERDICT_WITHHELD || unit->verdict == VERDICT_BLOCKED ||
           unit->verdict == VERDICT_NOTHING_TO_COLLECT;
}

Candidates model_candidates(const Model *model, const Incident *incident)
{
    const Unit *unit = model_unit(model, incident->target);
    Candidates candidates = {0};

    if (incident->phase == INCIDENT_CLOSED)
        return candidates;
    if (incident->type == INCIDENT_DIAGNOSTIC)
        VECTOR_PUSH(candidates, (Candidate){"re-observe", incident->target});
    if (unit && unit_cause(unit))
        VECTOR_PUSH(candidates, (Candidate){"wait-for", unit_cause(unit)->id});

    if (unit && unit->config->repair.n > 0 && may_yet_be_repaired(unit))
        for (const RepairStep *step = repair_next_step(unit);
             step < unit->config->repair.items + unit->config->repair.n; step++)
            VECTOR_PUSH(candidates, (Candidate){repair_action_names[step->action], unit->id});
    VECTOR_PUSH(candidates, (Candidate){"notify", incident->target});

    /* An edge too weak to follow is still worth a person's look. */
    for (size_t i = 0; unit && i < unit->config->edges.n; i++) {
        const EdgeConfig *edge = &unit->config->edges.items[i];
        const Unit *suspect = model_unit(model, edge->unit);

        if (edge->confidence < CONFIDENCE_TRAVERSABLE && suspect &&
            status_is_failing(suspect->status))
            VECTOR_PUSH(candidates, (Candidate){"inspect", suspect->id});
    }
    return candidates;
}
