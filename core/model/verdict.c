/* Whether a unit in trouble is repaired now. Each function gives the first reason against it, or
 * VERDICT_REPAIR: first whether a repair could help, then whether one may run. */
#include "base/strv.h"
#include "core/model/model-private.h"

#define FOREGROUND_PATIENCE (4 * USEC_PER_HOUR)
enum {
    AGENTS_MAX = 128
};

#define AS_ROW(id, name, class, words) {name, VERDICT_##class, words},
const VerdictInfo verdicts[VERDICT_COUNT] = {VERDICTS(AS_ROW)};
#undef AS_ROW

static bool collects_garbage(const Unit *unit)
{
    return unit->config->repair.n > 0 && repair_next_step(unit)->action == REPAIR_COLLECT_GARBAGE;
}

Verdict verdict_on_probe(const Model *model, const Probe *probe)
{
    const Unit *unit = probe->unit;
    const Evidence *evidence = &probe->evidence;

    if (unit->config->storage != STORAGE_NONE)
        return evidence->fault == FAULT_NO_SPACE ? VERDICT_REPAIR : VERDICT_NOT_FOR_SPACE;
    if (evidence->fault == FAULT_RESOLUTION || evidence->phase == PHASE_RESOLVE)
        return VERDICT_RESOLUTION;
    if (evidence->fault == FAULT_CERTIFICATE)
        return VERDICT_CERTIFICATE;

    const UnitState *template =
        unit->instance ? map_get(&model->sink->state->units, unit->config->id) : unit->state;
    const ProbeMemory *ever = template ? unit_state_probe(template, probe->config->name) : NULL;
    if (!ever || ever->passed_as != probe->fingerprint)
        return VERDICT_NEVER_PASSED;

    const ProbeMemory *own = unit_state_probe(unit->state, probe->config->name);
    if (unit->invocation != 0 && !unit->config->repair_starting &&
        (!own || own->passed_for != unit->invocation))
        return VERDICT_STILL_STARTING;
    return VERDICT_REPAIR;
}

/* A process probe is no second opinion: a frozen process passes it. */
static Verdict seek_second_opinion(Model *model, Unit *unit)
{
    Verdict verdict = VERDICT_REPAIR;

    model_refresh(model, unit, unit->failure_began);
    VECTOR_FOREACH(each, unit->probes) {
        const Probe *probe = *each;
        const Evidence *evidence = &probe->evidence;

        if (probe == unit->culprit || !probe_is_readiness(probe) || !probe_is_scheduled(probe) ||
            probe->spec->kind == PROBE_PROCESS)
            continue;
        if (evidence->asked_at >= unit->failure_began && outcome_is_good(evidence->outcome))
            return VERDICT_PROBE_SUSPECT;
        if (evidence->asked_at < unit->failure_began || evidence->outcome == OUTCOME_FAIL)
            verdict = VERDICT_REOBSERVING;
        else if (evidence->outcome != OUTCOME_TIMEOUT || evidence->phase == PHASE_RESOLVE)
            verdict = VERDICT_PROBE_BROKEN;
    }
    return verdict;
}

static Verdict consult_canary(Model *model, const Probe *silent)
{
    Canary *canary = &model->canary;

    if (silent->timeouts < UNKNOWNS_MAX)
        return canary->overloaded ? VERDICT_OVERLOADED : VERDICT_REOBSERVING;
    if (!canary->outstanding && canary->asked_at < silent->evidence.taken_at) {
        *canary = (Canary){.outstanding = true, .asked_at = model_now(model)};
        EFFECT(model, EFFECT_CANARY);
    }
    return canary->outstanding  ? VERDICT_REOBSERVING
           : canary->overloaded ? VERDICT_OVERLOADED
                                : VERDICT_REPAIR;
}

static Verdict verdict_on_dependencies(const Unit *unit)
{
    const Unit *cause = unit_cause(unit);

    if (!cause)
        return unit->below.oldest_evidence < unit->failure_began ? VERDICT_CHECKING_DEPENDENCIES
                                                                 : VERDICT_REPAIR;
    if (status_is_failing(cause->status))
        return VERDICT_DEPENDENCY_FAILED;
    return unit_open_incident(cause) ? VERDICT_DEPENDENCY_SILENT : VERDICT_DEPENDENCY_UNKNOWN;
}

/* Until its process probe has answered, nobody knows whether the process is a new one. */
static bool process_is_unseen(const Unit *unit)
{
    VECTOR_FOREACH(probe, unit->probes)
        if ((*probe)->spec->kind == PROBE_PROCESS && probe_is_liveness(*probe))
            return (*probe)->outstanding && (*probe)->evidence.asked_at == 0;
    return false;
}

static Verdict verdict_on_failure(Model *model, Unit *unit)
{
    const Probe *culprit = unit->culprit;
    bool silent = unit->trouble == TROUBLE_SILENT;
    ServicePhase phase = unit->service.phase;
    Verdict verdict;

    if (silent && culprit->evidence.outcome != OUTCOME_TIMEOUT)
        return VERDICT_PROBE_BROKEN;
    if (unit->config->external)
        return VERDICT_EXTERNAL;
    if (phase == SERVICE_MISSING)
        return VERDICT_NO_SUCH_SERVICE;
    if (phase == SERVICE_AUTO_RESTART ||
        (unit->trouble == TROUBLE_FAILING && !culprit && phase != SERVICE_ACTIVATING))
        return VERDICT_CRASH_LOOP;
    if (phase == SERVICE_ACTIVATING && !unit->config->repair_starting)
        return VERDICT_STILL_STARTING;
    if (process_is_unseen(unit))
        return VERDICT_CONFIRMING;
    if (silent && (verdict = seek_second_opinion(model, unit)) != VERDICT_REPAIR)
        return verdict;
    if (culprit && !outcome_is_good(culprit->evidence.outcome) && unit->config->repair.n > 0 &&
        (verdict = verdict_on_probe(model, culprit)) != VERDICT_REPAIR)
        return verdict;
    if (unit->config->repair.n == 0)
        return VERDICT_NO_REPAIR;
    if (collects_garbage(unit) && !model->circumstances.can_collect)
        return VERDICT_NOTHING_TO_COLLECT;
    /* A crash loop keeps the trouble up, but only a probe's own threshold justifies a repair. */
    if (!unit->trouble || (unit->trouble == TROUBLE_FAILING && phase != SERVICE_ACTIVATING &&
                           !probe_has_failed_enough(culprit)))
        return VERDICT_CONFIRMING;
    return silent ? consult_canary(model, culprit) : VERDICT_REPAIR;
}

unsigned unit_budget_used(const Unit *unit, usec_t now)
{
    unsigned used = 0;

    VECTOR_FOREACH(charge, unit->state->charges)
        used += *charge > now;
    return used;
}

static Verdict verdict_on_budget(Model *model, Unit *unit)
{
    const Incident *incident = unit->state->incident;
    const Repair *last = &unit->state->repair;
    const Probe *culprit = unit->culprit;
    unsigned used = unit_budget_used(unit, model_now(model));

    unit->next_attempt_at = last->finished_at + backoff_after(used);
    if (incident && incident->gave_up)
        return VERDICT_GAVE_UP;
    if (used < unit->config->budget_repairs && unit_wait_until(model, unit, unit->next_attempt_at))
        return VERDICT_BACKING_OFF;

    /* systemd may report the end of a job before the state that it led to. */
    if (!culprit && unit->service_since <= last->started_at &&
        unit_wait_until(model, unit, last->finished_at + backoff_after(1)))
        return VERDICT_BACKING_OFF;

    /* The last repair must be seen to have failed, and not just to be slow. */
    usec_t seen_by = last->finished_at + backoff_after(MIN(used, 1));
    if (culprit && culprit->passed_at <= last->finished_at && culprit->evidence.asked_at < seen_by)
        return VERDICT_BACKING_OFF;
    return used < unit->config->budget_repairs ? VERDICT_REPAIR : VERDICT_GAVE_UP;
}

static bool is_short_of_space(const Unit *unit)
{
    VECTOR_FOREACH(probe, unit->probes)
        if ((*probe)->evidence.outcome == OUTCOME_FAIL &&
            (*probe)->evidence.fault == FAULT_NO_SPACE)
            return unit->probing;
    return false;
}

const Unit *model_short_of_space(const Model *model)
{
    VECTOR_FOREACH(unit, model->storage) {
        Storage storage = (*unit)->config->storage;

        if ((storage == STORAGE_JOURNAL || storage == STORAGE_NIX) && is_short_of_space(*unit))
            return *unit;
    }
    return NULL;
}

const char *model_mutation_blocked(const Model *model)
{
    return model->circumstances.blocked ?: change_state_interlock(&model->sink->state->changes);
}

static bool must_wait_its_turn(const Model *model, const Unit *unit)
{
    const Unit *hung = model->hang_repair;

    if (unit->trouble == TROUBLE_SILENT && hung && hung != unit &&
        (hung->state->repair.running ||
         (hung->status == STATUS_STARTING && model_now(model) < hung->grace_until)))
        return true;
    VECTOR_FOREACH(other, model->storage)
        if (collects_garbage(unit) && (*other)->state->repair.running)
            return true;
    return repair_next_step(unit)->action == REPAIR_COMMAND &&
           model->sink->state->agents.n >= AGENTS_MAX;
}

static Verdict verdict_on_timing(Model *model, Unit *unit)
{
    bool collects = collects_garbage(unit), emergency = model_short_of_space(model);
    bool can_wait =
        collects ? !emergency : unit->config->disruptive && unit->status != STATUS_FAILED;

    if (model->circumstances.shutting_down || model->circumstances.sleeping)
        return VERDICT_GOING_DOWN;
    if (model->config->settings.observe_only)
        return VERDICT_OBSERVE_MODE;
    if (model_hold_on(model, unit))
        return VERDICT_HELD;
    if (unit_is_in_maintenance(model, unit))
        return VERDICT_MAINTENANCE;
    if (model_mutation_blocked(model) || (emergency && !collects))
        return VERDICT_BLOCKED;
    if (!collects && change_state_pauses_repairs(&model->sink->state->changes))
        return VERDICT_CHANGE_UNDER_WAY;
    if (can_wait && model_foreground_is_busy(model) &&
        unit_wait_until(model, unit, unit->failure_began + FOREGROUND_PATIENCE))
        return VERDICT_FOREGROUND;
    /* Without systemd's word, a person's stop could not be told from a failure. */
    if (unit->config->systemd && unit->service.phase == SERVICE_UNOBSERVED)
        return VERDICT_NO_MANAGER;
    return must_wait_its_turn(model, unit) ? VERDICT_WAITING_ITS_TURN : VERDICT_REPAIR;
}

Verdict verdict_reach(Model *model, Unit *unit)
{
    Verdict verdict = VERDICT_REPAIR;

    if (unit->state->repair.running)
        return VERDICT_REPAIRING;
    if (unit_is_excused_too_often(unit))
        return VERDICT_DEPENDENCY_UNSTEADY;
    if (unit->trouble)
        verdict = verdict_on_dependencies(unit);
    else if (!status_is_failing(unit->status))
        return unit->status == STATUS_STARTING ? VERDICT_VERIFYING : VERDICT_CONFIRMING;

    if (verdict == VERDICT_REPAIR)
        verdict = verdict_on_failure(model, unit);
    if (verdict == VERDICT_REPAIR)
        verdict = verdict_on_budget(model, unit);
    return verdict == VERDICT_REPAIR ? verdict_on_timing(model, unit) : verdict;
}

char *model_explain_verdict(const Model *model, const Unit *unit)
{
    const char *words = verdicts[unit->verdict].words;
    const Unit *cause = unit_cause(unit), *full = model_short_of_space(model);
    const char *blocked = model_mutation_blocked(model);

    if (cause)
        return xasprintf("%s: %s is %s.", words, cause->id, status_names[cause->status]);
    if (unit->verdict == VERDICT_DEPENDENCY_UNSTEADY && unit->below.latest)
        return xasprintf("%s: %s.", words, unit->below.latest->id);
    if (unit->verdict == VERDICT_BLOCKED && blocked)
        return xasprintf("%s: %s.", words, blocked);
    if (unit->verdict == VERDICT_BLOCKED && full)
        return xasprintf("%s: %s is short of space.", words, full->id);
    return xasprintf("%s.", words);
}
