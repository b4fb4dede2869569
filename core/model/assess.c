/* Works out a unit's status and trouble, and journals what is new about it. */
#include "core/model/model-private.h"

/* systemd's own restarts are its business, up to this many in close succession. */
enum {
    CRASHES_MAX = 3
};

/* How long a first word from systemd is waited for, before probes alone are believed. */
#define MANAGER_PATIENCE (2 * USEC_PER_SEC)

static void record_pass(Model *model, const char *unit, const Probe *probe, uint64_t invocation)
{
    RECORD(model->sink, RECORD_PASSED, .unit = unit, .probe = probe->config->name,
           .fingerprint = probe->fingerprint, .invocation = invocation);
}

/* A first pass is journaled, as is the first since each start. The others change nothing. */
static void remember_pass(Model *model, const Probe *probe)
{
    const Unit *unit = probe->unit;
    const ProbeMemory *memory = unit_state_probe(unit->state, probe->config->name);

    if (memory && memory->passed_as == probe->fingerprint &&
        (unit->invocation == 0 || memory->passed_for == unit->invocation))
        return;
    record_pass(model, unit->id, probe, unit->invocation);
    if (!unit->instance)
        return;

    /* Instances come and go, so their template remembers that the probe can pass at all. */
    memory =
        unit_state_probe(state_unit(model->sink->state, unit->config->id), probe->config->name);
    if (!memory || memory->passed_as != probe->fingerprint)
        record_pass(model, unit->config->id, probe, 0);
}

/* A warning is told once, and again only after the probe has passed for the cooling time. */
static void tell_warning(Model *model, Probe *probe)
{
    const Unit *unit = probe->unit;
    const char *name = probe->config->name;
    const ProbeMemory *memory = unit_state_probe(unit->state, name);
    bool told = memory && memory->warned;

    if (probe->evidence.outcome == OUTCOME_WARN || (told && probe->warned_at == 0))
        probe->warned_at = probe->evidence.taken_at;

    if (probe->evidence.outcome == OUTCOME_PASS) {
        if (told && model_now(model) >= probe->warned_at + unit->config->cooling)
            RECORD(model->sink, RECORD_WARNING_ENDED, .unit = unit->id, .probe = name);
    } else if (!told && !unit_is_in_maintenance(model, unit) &&
               !model->circumstances.shutting_down) {
        _cleanup_free_ char *summary =
            xasprintf("%s has a warning (%s: %s).", unit->id, name, probe->evidence.detail);

        sink_notify(model->sink, "warning", 0, unit->id, summary);
        RECORD(model->sink, RECORD_WARNED, .unit = unit->id, .probe = name,
               .detail = probe->evidence.detail);
    }
}

static Trouble probe_trouble(const Probe *probe, usec_t now)
{
    /* Silence goes on between the runs of a probe that is backing off. */
    if (probe->unknowns >= UNKNOWNS_MAX)
        return TROUBLE_SILENT;
    if (probe->evidence.outcome != OUTCOME_FAIL || probe->failing_since == 0 ||
        !probe_is_fresh(probe, now))
        return TROUBLE_NONE;
    if (probe->evidence.fault == FAULT_PROCESS_DEAD && !probe->unit->config->systemd)
        return TROUBLE_DEAD;
    return probe_has_failed_enough(probe) ? TROUBLE_FAILING : TROUBLE_NONE;
}

/* How much a probe has to say: the worst trouble, then a failure that a repair can mend, then the
 * worst outcome. 0 if it has nothing. */
static unsigned probe_weight(const Model *model, const Probe *probe)
{
    Outcome outcome = probe->evidence.outcome;
    Trouble trouble = probe_trouble(probe, model_now(model));

    if (!trouble && (outcome == OUTCOME_PASS || !probe_is_fresh(probe, model_now(model))))
        return 0;

    bool mendable =
        trouble && outcome != OUTCOME_ERROR && verdict_on_probe(model, probe) == VERDICT_REPAIR;
    return trouble * 8 + mendable * 4 +
           (outcome == OUTCOME_FAIL   ? 3
            : outcome == OUTCOME_WARN ? 1
                                      : 2);
}

static void weigh_probes(Model *model, Unit *unit)
{
    unsigned heaviest = 0;

    VECTOR_FOREACH(each, unit->probes) {
        Probe *probe = *each;

        if (!probe_is_readiness(probe))
            continue;
        if (outcome_is_good(probe->evidence.outcome) && probe_is_fresh(probe, model_now(model))) {
            remember_pass(model, probe);
            tell_warning(model, probe);
        }

        unsigned weight = probe_weight(model, probe);
        if (weight > heaviest) {
            heaviest = weight;
            unit->culprit = probe;
        }
    }
}

static Trouble find_trouble(Model *model, Unit *unit)
{
    ServicePhase phase = unit->service.phase;

    unit->culprit = NULL;
    if (status_is_resting(unit->status) || phase == SERVICE_QUEUED || phase == SERVICE_DEACTIVATING)
        return TROUBLE_NONE;
    if (phase == SERVICE_DEAD || phase == SERVICE_PULLED_DOWN || phase == SERVICE_MISSING)
        return TROUBLE_DEAD;

    bool crash_loop =
        unit->crashes >= CRASHES_MAX &&
        unit_wait_until(model, unit,
                        unit->died_at + MIN(unit->config->grace, unit->config->cooling));
    if (phase == SERVICE_AUTO_RESTART)
        return unit->crashes >= CRASHES_MAX ? TROUBLE_FAILING : TROUBLE_NONE;

    weigh_probes(model, unit);
    Trouble trouble = unit->culprit ? probe_trouble(unit->culprit, model_now(model)) : TROUBLE_NONE;
    bool in_grace = unit_wait_until(model, unit, unit->grace_until);
    bool stuck = phase == SERVICE_ACTIVATING && !in_grace &&
                 !unit_wait_until(model, unit, unit->service_since + MANAGER_PATIENCE);
    return trouble ?: crash_loop || stuck ? TROUBLE_FAILING : TROUBLE_NONE;
}

static void set_probing(Model *model, Unit *unit, bool probing)
{
    if (unit->probing == probing)
        return;
    unit->probing = probing;
    if (!probing)
        unit_recount(unit, model_now(model));
    VECTOR_FOREACH(probe, unit->probes)
        probe_schedule(model, *probe);
}

/* That nothing is known yet of a unit just met is no news. */
static bool is_first_word(const Unit *unit)
{
    return (unit->status != STATUS_UNKNOWN && unit->status != STATUS_STARTING) || unit->culprit ||
           unit->trouble;
}

static void record_status(Model *model, Unit *unit, Status before)
{
    _cleanup_free_ char *detail = unit_describe(unit);
    bool first = unit->status_since == 0;

    if (unit->status == STATUS_RUNNING && !first)
        unit->recovered_at = model_now(model);
    unit->status_since = model_now(model);
    RECORD(model->sink, RECORD_STATUS_CHANGED, .unit = unit->id,
           .status = status_names[unit->status], .previous = first ? NULL : status_names[before],
           .detail = detail);
}

/* A unit may be in one trouble for days and then meet another, to which old passes of its
 * dependencies say nothing. */
static bool failure_is_new(const Unit *unit, Trouble before)
{
    const Probe *culprit = unit->culprit;

    if (!unit->trouble || unit->failure_began == 0)
        return unit->trouble;
    return before && (culprit ? culprit->failing_since && culprit->passed_at > unit->failure_began
                              : unit->trouble > before);
}

void unit_assess(Model *model, Unit *unit)
{
    Status before = unit->status;
    Trouble trouble_before = unit->trouble;
    usec_t began_before = unit->failure_began;

    override_expire(model, unit);
    repair_enforce_timeout(model, unit);

    unit->status = unit_derive_status(unit, model_now(model));
    set_probing(model, unit, !status_is_resting(unit->status));
    unit->trouble = find_trouble(model, unit);

    /* It may be down because someone stopped it, which only systemd can say. */
    if (unit->config->systemd && unit->service.phase == SERVICE_UNOBSERVED &&
        unit_wait_until(model, unit, unit->service_since + MANAGER_PATIENCE))
        unit->trouble = TROUBLE_NONE;

    if (failure_is_new(unit, trouble_before))
        unit->failure_began =
            (unit->culprit ? unit->culprit->failing_since : 0) ?: model_now(model);
    if (unit_is_healed(unit) || status_is_resting(unit->status)) {
        unit->failure_began = 0;
        unit->excuses = 0;
        unit->hurried = false;
    }

    if (unit->status_since == 0 ? is_first_word(unit) : unit->status != before)
        record_status(model, unit, before);

    /* The graph is walked only for news of a unit in trouble, or of one that lies below such. */
    bool has_news = unit->status != before || unit->trouble != trouble_before ||
                    unit->failure_began != began_before || unit->owes_evidence;
    if (unit->dependencies.n > 0) {
        model->entangled += !!unit->trouble - !!trouble_before;
        model->needs_diagnosis |= has_news && (unit->trouble || trouble_before);
    }
    model->needs_diagnosis |= has_news && unit->evidence_wanted_since != 0;
}
