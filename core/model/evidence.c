/* When probes run, and what their results and the service manager's reports add to the evidence. */
#include "base/strv.h"
#include "core/model/model-private.h"

#define UNKNOWN_BACKOFF_MAX USEC_PER_MINUTE

void probe_schedule(Model *model, Probe *probe)
{
    usec_t due = USEC_INFINITY;

    probe->interval =
        model->conditions.on_battery ? probe->config->per_on_battery : probe->config->per;
    if (probe->unit->probing && probe_is_scheduled(probe) && !probe->outstanding) {
        /* One, two, then four intervals after a run that ended as Unknown. */
        usec_t backoff = probe->interval << (MIN(MAX(probe->unknowns, 1), UNKNOWNS_MAX) - 1);

        due = probe->asked_at == 0
                  ? 0
                  : probe->asked_at + MAX(probe->interval, MIN(backoff, UNKNOWN_BACKOFF_MAX));
    }
    heap_set(&model->probe_queue, &probe->next_run, due);
}

void model_run_probe(Model *model, Probe *probe)
{
    if (probe->outstanding)
        return;
    probe->outstanding = true;
    probe->asked_at = model_now(model);
    heap_set(&model->probe_queue, &probe->next_run, USEC_INFINITY);
    EFFECT(model, EFFECT_PROBE, .probe = probe);
}

void model_refresh(Model *model, Unit *unit, usec_t since)
{
    VECTOR_FOREACH(probe, unit->probes)
        if (unit->probing && probe_is_readiness(*probe) && probe_is_scheduled(*probe) &&
            (*probe)->asked_at < since)
            model_run_probe(model, *probe);
}

void probes_run_due(Model *model)
{
    for (HeapEntry *entry; (entry = heap_pop(&model->probe_queue, model_now(model)));)
        model_run_probe(model, CONTAINER_OF(entry, Probe, next_run));
}

void unit_recount(Unit *unit, usec_t from)
{
    unit->counts_from = MAX(unit->counts_from, from);
    VECTOR_FOREACH(each, unit->probes) {
        Probe *probe = *each;

        probe->failures = probe->unknowns = probe->timeouts = 0;
        probe->failing_since = 0;
        if (probe->passed_at < from)
            probe->passes = 0;
    }
}

void unit_begin(Model *model, Unit *unit, usec_t since)
{
    if (since < unit->fresh_from)
        return;
    unit->fresh_from = since;
    unit->excuses = 0;
    /* A filesystem does not start. */
    unit->grace_until = unit->config->storage == STORAGE_NONE ? since + unit->config->grace : 0;
    unit_recount(unit, since);
    VECTOR_FOREACH(probe, unit->probes)
        probe_schedule(model, *probe);
    unit_touch(model, unit);
}

static void count_result(Probe *probe)
{
    const Evidence *evidence = &probe->evidence;
    bool good = outcome_is_good(evidence->outcome), unknown = outcome_is_unknown(evidence->outcome);

    if (evidence->asked_at < probe->unit->counts_from ||
        probe_is_in_grace(probe, evidence->asked_at))
        return;
    if (!unknown)
        probe->failures = probe->failures << 1 | !good;
    probe->passes = good ? probe->passes + 1 : 0;
    probe->unknowns = unknown ? probe->unknowns + 1 : 0;
    probe->timeouts = evidence->outcome == OUTCOME_TIMEOUT ? probe->timeouts + 1 : 0;
    probe->failing_since = good ? 0 : probe->failing_since ?: evidence->taken_at;
}

/* Without systemd, a new pid in the pid file is how a start shows. */
static void follow_process(Model *model, Probe *probe, const ProbeResult *result)
{
    Unit *unit = probe->unit;
    /* The offset differs from boot to boot, as pids need not. */
    uint64_t invocation = model->sink->state->clock_offset << 32 | (uint32_t)result->pid;

    if (result->fault == FAULT_PROCESS_DEAD) {
        unit->died_at = unit->died_at ?: model_now(model);
        unit->invocation = 0;
    } else if (result->pid > 0 && invocation != unit->invocation) {
        /* Unless the old process was seen dead, it may have answered anything until now. */
        usec_t since = unit->died_at != 0 ? probe->evidence.asked_at + 1 : probe->asked_at;

        if (unit->invocation != 0 || unit->died_at != 0)
            unit_begin(model, unit, MAX(since, unit->fresh_from));
        unit->invocation = invocation;
        unit->died_at = 0;
    }
}

void model_probe_done(Model *model, Probe *probe, const ProbeResult *result)
{
    Evidence *evidence = &probe->evidence;

    if (probe->spec->kind == PROBE_PROCESS && probe_is_liveness(probe))
        follow_process(model, probe, result);

    string_assign(&evidence->detail, result->detail);
    *evidence = (Evidence){probe->asked_at, model_now(model), result->duration, result->cert_expiry,
                           result->outcome, result->fault,    result->phase,    evidence->detail};
    memmove(probe->recent, probe->recent + 1, RECENT_RESULTS - 1);
    probe->recent[RECENT_RESULTS - 1] = (char)(result->outcome + 1);
    if (outcome_is_good(result->outcome))
        probe->passed_at = probe->asked_at;
    count_result(probe);

    probe->outstanding = false;
    probe_schedule(model, probe);
    if (TAKE(probe->overtaken, false) && result->fault != FAULT_PROCESS_DEAD)
        model_process_exited(model, probe);
    unit_touch(model, probe->unit);
}

/* The pid file has the last word: it may name a successor by now. */
void model_process_exited(Model *model, Probe *probe)
{
    probe->overtaken = probe->outstanding;
    if (probe->unit->probing)
        model_run_probe(model, probe);
}

void model_canary_done(Model *model, bool overloaded)
{
    model->canary.outstanding = false;
    model->canary.overloaded = overloaded;
    VECTOR_FOREACH(unit, model->units) {
        if ((*unit)->trouble != TROUBLE_SILENT)
            continue;
        /* Timeouts under overload must not count as a hang once it has passed. */
        VECTOR_FOREACH(probe, (*unit)->probes)
            (*probe)->timeouts = overloaded ? 0 : (*probe)->timeouts;
        unit_touch(model, *unit);
    }
}

static void follow_service(Model *model, Unit *unit, const ServiceState *service)
{
    usec_t now = model_now(model);
    ServicePhase before = unit->service.phase;

    if (service->phase == SERVICE_ACTIVE &&
        (service->invocation != unit->invocation || before == SERVICE_ACTIVATING)) {
        const Repair *repair = &unit->state->repair;
        usec_t started = usec_sub(now, service->running_for);

        /* This is better than the guess that was made when the unit was first met. */
        if (unit->invocation == 0 && before == SERVICE_UNOBSERVED) {
            unit->fresh_from = unit->counts_from = 0;
            started = MAX(started, repair->succeeded ? repair->finished_at : 0);
        }
        unit_begin(model, unit, started);
    } else if (service->phase == SERVICE_ACTIVATING && before != SERVICE_ACTIVATING) {
        unit_begin(model, unit, now);
    } else if (service->phase == SERVICE_AUTO_RESTART && before != SERVICE_AUTO_RESTART) {
        unit->crashes = now < unit->died_at + unit->config->cooling ? unit->crashes + 1 : 1;
        unit->died_at = now;
    }
    if (service->phase != SERVICE_UNOBSERVED)
        unit->invocation = service->invocation;
    if (service->phase != before)
        unit->service_since = now;
}

void model_service_changed(Model *model, Unit *unit, const ServiceState *service)
{
    ServiceState *kept = &unit->service;

    follow_service(model, unit, service);
    kept->phase = service->phase;
    string_assign((char **)&kept->detail, service->detail);

    /* Edges stay while systemd is out of reach. */
    if (service->phase != SERVICE_UNOBSERVED &&
        !(streq(kept->name, service->name) && strv_equal(kept->requires, service->requires))) {
        string_assign((char **)&kept->name, service->name);
        strv_free(kept->requires);
        kept->requires = strv_copy(service->requires);
        model->needs_linking = true;
    }
    unit_touch(model, unit);
}
