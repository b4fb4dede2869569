/* Starting a repair, charging it to the budget, and taking in its result. */
#include "core/model/model-private.h"

const char *const repair_action_names[] = {"restart", "reload", "command", "collect-garbage"};

static bool is_down(const Unit *unit)
{
    return unit->trouble == TROUBLE_DEAD || unit->service.phase == SERVICE_STOPPED;
}

/* Steps are tried in turn, and the last one again. */
const RepairStep *repair_next_step(const Unit *unit)
{
    const Incident *incident = unit_open_incident(unit);
    const RepairStep *steps = unit->config->repair.items;
    size_t last = unit->config->repair.n - 1, i = incident ? MIN(incident->next_step, last) : 0;

    while (i < last && steps[i].action == REPAIR_RELOAD && is_down(unit))
        i++;
    return &steps[i];
}

/* The charge goes first: whatever part of these records survives a crash, no repair is free. */
static uint64_t record_start(Model *model, Unit *unit, const char *action, size_t next_step,
                             const Actor *actor)
{
    const Incident *incident = unit_open_incident(unit);
    Sink *sink = model->sink;

    if (!actor)
        RECORD(sink, RECORD_BUDGET_CHARGED, .unit = unit->id,
               .until = model_now(model) + unit->config->budget_window);
    unit->charged_repair = actor ? 0 : sink_next_id(sink);
    unit->verdict = VERDICT_REPAIRING;
    unit->repairs_started++;
    unit_wait_until(model, unit, model_now(model) + unit->config->repair_timeout);
    return RECORD_BY(sink, actor, RECORD_REPAIR_STARTED, .id = sink_next_id(sink), .unit = unit->id,
                     .incident = incident ? incident->id : 0, .action = action,
                     .next_step = next_step);
}

void repair_start(Model *model, Unit *unit, const Actor *actor)
{
    const RepairStep *step = repair_next_step(unit);
    uint64_t id = record_start(model, unit, repair_action_names[step->action],
                               step - unit->config->repair.items + 1, actor);
    uint64_t agent = 0;

    if (step->action == REPAIR_COMMAND)
        agent = RECORD(model->sink, RECORD_AGENT_STARTED, .id = sink_next_id(model->sink),
                       .purpose = AGENT_PURPOSE_REPAIR, .unit = unit->id, .subject = id);
    if (unit->trouble == TROUBLE_SILENT)
        model->hang_repair = unit;
    EFFECT(model, EFFECT_REPAIR, .unit = unit, .id = id, .agent = agent, .step = step,
           .emergency = model_short_of_space(model));
}

/* Nothing is wrong with such a unit itself, so it gets no incident unless this fails. */
bool repair_start_pulled_down(Model *model, Unit *unit)
{
    if (unit->service.phase != SERVICE_PULLED_DOWN)
        return false;
    if (unit->verdict == VERDICT_REPAIR)
        EFFECT(model, EFFECT_START, .unit = unit,
               .id = record_start(model, unit, "start", 0, NULL));
    return unit->verdict == VERDICT_REPAIRING || unit->verdict == VERDICT_BACKING_OFF;
}

void model_repair_refund(Model *model, const char *id, uint64_t repair)
{
    Unit *unit = model_unit(model, id);

    if (unit && unit->state->repair.running && repair != 0 && unit->charged_repair == repair) {
        unit->charged_repair = 0;
        RECORD(model->sink, RECORD_BUDGET_REFUNDED, .unit = id, .id = repair);
    }
}

void model_repair_done(Model *model, const char *id, uint64_t repair, const char *failure)
{
    const UnitState *state = map_get(&model->sink->state->units, id);
    Unit *unit = model_unit(model, id);
    usec_t now = model_now(model);

    if (!state || !state->repair.running || state->repair.id != repair)
        return;
    RECORD(model->sink, RECORD_REPAIR_FINISHED, .unit = id, .id = repair,
           .action = state->repair.action, .succeeded = !failure, .detail = failure,
           .duration = now - state->repair.started_at);
    if (!unit)
        return;

    if (!failure && unit->config->storage == STORAGE_NONE)
        unit_begin(model, unit, now);
    if (!unit->hurried)
        model_refresh(model, unit, now);
    unit->hurried = true;
    unit_touch(model, unit);
}

static bool has_agent(const State *state, uint64_t repair)
{
    VECTOR_FOREACH(agent, state->agents)
        if (agent->subject == repair && streq(agent->purpose, AGENT_PURPOSE_REPAIR))
            return true;
    return false;
}

/* An agent is killed by its own supervisor. A job of systemd's is only no longer waited for. */
void repair_enforce_timeout(Model *model, Unit *unit)
{
    const Repair *repair = &unit->state->repair;

    if (repair->running &&
        !unit_wait_until(model, unit, repair->started_at + unit->config->repair_timeout) &&
        !has_agent(model->sink->state, repair->id)) {
        _cleanup_free_ char *failure =
            xasprintf("did not finish in %s", FORMAT_DURATION(unit->config->repair_timeout));

        model_repair_done(model, unit->id, repair->id, failure);
    }
}

void repair_reconcile(Model *model, UnitState *unit)
{
    if (unit->repair.running && !has_agent(model->sink->state, unit->repair.id))
        model_repair_done(model, unit->id, unit->repair.id,
                          "its outcome is unknown, since planariad was restarted");
}

const char *model_repair_now(Model *model, Unit *unit, const Actor *actor)
{
    if (unit->config->external)
        return "it is external, and nothing on this machine repairs it";
    if (unit->config->repair.n == 0)
        return "no repair is declared for it";
    if (unit->state->override)
        return "it is suppressed; lift that first";
    if (!unit->desired)
        return "it is not desired at present";
    if (unit->state->repair.running)
        return "it is being repaired already";
    if (model->config->settings.observe_only)
        return "the mode is \"observe\"";
    if (model->circumstances.blocked)
        return model->circumstances.blocked;
    if (model_short_of_space(model) && repair_next_step(unit)->action != REPAIR_COLLECT_GARBAGE)
        return "only garbage collection may start while the journal or the store is short of space";

    unit->hurried = false;
    repair_start(model, unit, actor);
    return NULL;
}

void model_clear(Model *model, Unit *unit, const Actor *actor)
{
    RECORD_BY(model->sink, actor, RECORD_BUDGET_CLEARED, .unit = unit->id);
    unit_touch(model, unit);
}
