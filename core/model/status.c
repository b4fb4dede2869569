/* From a unit's evidence to its status. */
#include "core/model/unit.h"

#define ON_DEMAND_STALE_AFTER (5 * USEC_PER_MINUTE)

const char *const status_names[] = {"failed",     "degraded", "unknown", "starting",
                                    "suppressed", "stopped",  "running", "inactive"};

bool probe_is_fresh(const Probe *probe, usec_t now)
{
    const Evidence *evidence = &probe->evidence;
    usec_t lasts = probe->config->stale_after;

    if (lasts == 0)
        lasts = probe_is_scheduled(probe) ? 3 * probe->interval + probe->spec->timeout
                                          : ON_DEMAND_STALE_AFTER;
    return evidence->asked_at != 0 && evidence->asked_at >= probe->unit->fresh_from &&
           now < evidence->taken_at + lasts;
}

bool probe_is_in_grace(const Probe *probe, usec_t now)
{
    const Unit *unit = probe->unit;

    return now < unit->grace_until &&
           (probe->passed_at == 0 || probe->passed_at < unit->fresh_from);
}

bool probe_has_failed_enough(const Probe *probe)
{
    uint32_t window = (uint32_t)(((uint64_t)1 << probe->config->fail_window) - 1);

    return probe->evidence.outcome == OUTCOME_FAIL &&
           (unsigned)__builtin_popcount(probe->failures & window) >= probe->config->fail_after;
}

bool probe_is_liveness(const Probe *probe)
{
    const Unit *unit = probe->unit;

    if (unit->config->systemd)
        return false;
    VECTOR_FOREACH(other, unit->probes)
        if ((*other)->spec->kind == PROBE_PROCESS && probe_is_readiness(*other))
            return *other == probe;
    return false;
}

static bool says_failed(const Probe *probe, usec_t now)
{
    return probe_is_readiness(probe) && probe->evidence.outcome == OUTCOME_FAIL &&
           probe_is_fresh(probe, now) && !probe_is_in_grace(probe, now);
}

bool unit_is_dead(const Unit *unit, usec_t now)
{
    ServicePhase phase = unit->service.phase;

    if (unit->config->systemd)
        return phase == SERVICE_DEAD || phase == SERVICE_AUTO_RESTART ||
               phase == SERVICE_PULLED_DOWN || phase == SERVICE_MISSING;

    /* A pid file that is yet to be written is no death, so here grace applies. */
    VECTOR_FOREACH(probe, unit->probes)
        if ((*probe)->evidence.fault == FAULT_PROCESS_DEAD && says_failed(*probe, now))
            return true;
    return false;
}

static bool has_live_process(const Unit *unit)
{
    if (unit->config->systemd)
        return unit->service.phase == SERVICE_ACTIVE || unit->service.phase == SERVICE_ACTIVATING;
    return unit->invocation != 0;
}

/* A definite failure outranks any doubt. */
static Status status_from_probes(const Unit *unit, usec_t now)
{
    bool passing = unit->service.phase == SERVICE_ACTIVE, starting = false, doubtful = false;

    VECTOR_FOREACH(each, unit->probes) {
        const Probe *probe = *each;
        bool fresh = probe_is_fresh(probe, now);

        if (!probe_is_readiness(probe) || (!fresh && !probe_is_scheduled(probe)))
            continue;
        if (says_failed(probe, now))
            return has_live_process(unit) ? STATUS_DEGRADED : STATUS_FAILED;
        if (probe_is_in_grace(probe, now))
            starting = true;
        else if (fresh && outcome_is_good(probe->evidence.outcome))
            passing = true;
        else
            doubtful = true;
    }
    if (starting || unit->service.phase == SERVICE_ACTIVATING)
        return STATUS_STARTING;
    return passing && !doubtful ? STATUS_RUNNING : STATUS_UNKNOWN;
}

Status unit_derive_status(const Unit *unit, usec_t now)
{
    if (unit->state->override)
        return STATUS_SUPPRESSED;
    if (!unit->desired)
        return STATUS_INACTIVE;
    if (unit->service.phase == SERVICE_STOPPED)
        return STATUS_STOPPED;
    if (unit->service.phase == SERVICE_QUEUED)
        return STATUS_STARTING;
    if (unit->service.phase == SERVICE_DEACTIVATING)
        return STATUS_UNKNOWN;
    return unit_is_dead(unit, now) ? STATUS_FAILED : status_from_probes(unit, now);
}

bool unit_is_healed(const Unit *unit)
{
    VECTOR_FOREACH(probe, unit->probes)
        if (probe_is_readiness(*probe) && probe_is_scheduled(*probe) &&
            (*probe)->passes < (*probe)->config->pass_after)
            return false;
    return unit->status == STATUS_RUNNING && unit->trouble == TROUBLE_NONE;
}

usec_t unit_evidence_asked_at(const Unit *unit)
{
    usec_t oldest = USEC_INFINITY;

    VECTOR_FOREACH(probe, unit->probes)
        if (probe_is_readiness(*probe) && probe_is_scheduled(*probe))
            oldest = MIN(oldest, (*probe)->evidence.asked_at);
    return oldest;
}

char *unit_describe_service(const Unit *unit)
{
    static const char *const phrases[] = {
        [SERVICE_UNOBSERVED] = "cannot be observed: systemd does not answer",
        [SERVICE_MISSING] = "is not known to systemd",
        [SERVICE_ACTIVE] = "is active",
        [SERVICE_QUEUED] = "is waiting to be started",
        [SERVICE_ACTIVATING] = "is starting",
        [SERVICE_DEACTIVATING] = "is stopping",
        [SERVICE_AUTO_RESTART] = "died, and systemd is restarting it",
        [SERVICE_DEAD] = "died",
        [SERVICE_STOPPED] = "is stopped",
        [SERVICE_PULLED_DOWN] = "went down with a dependency",
    };
    const ServiceState *service = &unit->service;
    const char *name = unit->config->systemd, *phrase = phrases[service->phase];

    if (!name)
        return NULL;
    return service->detail ? xasprintf("%s %s (%s)", name, phrase, service->detail)
                           : xasprintf("%s %s", name, phrase);
}

char *unit_describe(const Unit *unit)
{
    if (unit->status == STATUS_SUPPRESSED)
        return xstrdup(unit->state->override->reason);
    if (unit->status == STATUS_INACTIVE)
        return NULL;
    if (unit->culprit)
        return xasprintf("%s: %s", unit->culprit->config->name, unit->culprit->evidence.detail);
    if (unit->config->systemd && unit->service.phase != SERVICE_ACTIVE &&
        unit->status != STATUS_RUNNING)
        return unit_describe_service(unit);
    if (unit->trouble)
        return xstrdup("it keeps crashing");
    return unit->status == STATUS_RUNNING ? NULL : xstrdup("no fresh evidence yet");
}

ExitStatus outcome_exit_status(Outcome outcome)
{
    if (outcome_is_unknown(outcome))
        return EXIT_UNKNOWN;
    return outcome == OUTCOME_FAIL ? EXIT_FAILED : outcome == OUTCOME_WARN ? EXIT_WARN : EXIT_OK;
}

ExitStatus unit_exit_status(const Unit *unit, usec_t now)
{
    if (status_is_failing(unit->status))
        return unit->status == STATUS_FAILED ? EXIT_FAILED : EXIT_WARN;
    if (status_is_resting(unit->status))
        return EXIT_OK;
    VECTOR_FOREACH(probe, unit->probes)
        if (probe_is_readiness(*probe) && (*probe)->evidence.outcome == OUTCOME_WARN &&
            probe_is_fresh(*probe, now))
            return EXIT_WARN;
    return unit->status == STATUS_RUNNING ? EXIT_OK : EXIT_UNKNOWN;
}
