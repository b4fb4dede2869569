/* The order in which the model decides. */
#include "base/strv.h"
#include "core/model/model-private.h"

/* When thousands fail at once, their incidents are opened over several calls of model_settle(). */
enum {
    RECORDS_IN_ONE_GO = 3000
};

Model *model_new(Sink *sink, bool new_boot, EffectHandler effect, void *userdata)
{
    Model *model = new0(Model, 1);
    _cleanup_free_ UnitState **units = map_entries(&sink->state->units);

    *model = (Model){.sink = sink, .effect = effect, .userdata = userdata, .new_boot = new_boot};
    for (UnitState **unit = units; *unit; unit++)
        repair_reconcile(model, *unit);
    return model;
}

static void conditions_clear(Conditions *conditions)
{
    VECTOR_FOREACH(session, conditions->sessions) {
        free(session->id);
        free(session->seat);
    }
    VECTOR_CLEAR(conditions->sessions);
    conditions->units_with_device = strv_free(conditions->units_with_device);
}

Model *model_free(Model *model)
{
    if (!model)
        return NULL;
    roster_free(model);
    conditions_clear(&model->conditions);
    VECTOR_CLEAR(model->circumstances.open_windows);
    free(model->in_maintenance);
    VECTOR_CLEAR(model->dependency_order);
    VECTOR_CLEAR(model->dirty);
    VECTOR_CLEAR(model->probe_queue);
    VECTOR_CLEAR(model->wake_queue);
    VECTOR_CLEAR(model->channels);
    free(model);
    return NULL;
}

static bool same_logins(const Conditions *a, const Conditions *b)
{
    if (a->sessions.n != b->sessions.n)
        return false;
    for (size_t i = 0; i < a->sessions.n; i++) {
        const Session *x = &a->sessions.items[i], *y = &b->sessions.items[i];

        if (!streq(x->id, y->id) || x->uid != y->uid || x->graphical != y->graphical)
            return false;
    }
    return true;
}

static void keep_conditions(Model *model, const Conditions *conditions)
{
    conditions_clear(&model->conditions);
    VECTOR_FOREACH(session, conditions->sessions) {
        Session *copy = VECTOR_PUSH(model->conditions.sessions, *session);

        copy->id = xstrdup(session->id);
        copy->seat = xstrdup(session->seat);
    }
    model->conditions.on_battery = conditions->on_battery;
    model->conditions.units_with_device = strv_copy(conditions->units_with_device);
    model->n_units_with_device = strv_length(conditions->units_with_device);
}

void model_configure(Model *model, const Config *config, const Conditions *conditions)
{
    model->config = config;
    VECTOR_CLEAR(model->circumstances.open_windows);
    maintenance_update(model);
    keep_conditions(model, conditions);
    roster_update(model);
    notices_configure(model);
    model->new_boot = false;
}

void model_set_conditions(Model *model, const Conditions *conditions)
{
    bool logins_changed = !same_logins(&model->conditions, conditions);
    bool hardware_changed =
        model->conditions.on_battery != conditions->on_battery ||
        !strv_equal(model->conditions.units_with_device, conditions->units_with_device);

    keep_conditions(model, conditions);
    if (logins_changed)
        roster_update(model);
    else if (hardware_changed)
        roster_update_desired(model);
}

bool model_foreground_is_busy(const Model *model)
{
    VECTOR_FOREACH(session, model->conditions.sessions)
        if (session->active && session->seat && session->foreground != 0)
            return true;
    return false;
}

Unit *model_unit(const Model *model, const char *id)
{
    return map_get(&model->units_by_id, id);
}

void unit_touch(Model *model, Unit *unit)
{
    if (unit && !unit->dirty) {
        unit->dirty = true;
        VECTOR_PUSH(model->dirty, unit);
    }
}

bool unit_wait_until(Model *model, Unit *unit, usec_t when)
{
    if (when <= model_now(model))
        return false;
    if (unit->wake.position == 0 || when < unit->wake.due)
        heap_set(&model->wake_queue, &unit->wake, when);
    return true;
}

void model_tick(Model *model)
{
    maintenance_update(model);
    VECTOR_FOREACH(unit, model->units)
        unit_touch(model, *unit);
}

void model_resumed(Model *model, usec_t slept)
{
    if (slept == 0)
        return;
    RECORD(model->sink, RECORD_RESUMED, .duration = slept);
    VECTOR_FOREACH(unit, model->units)
        unit_begin(model, *unit, model_now(model));
}

bool model_owns_agent(const AgentState *agent)
{
    return streq(agent->purpose, AGENT_PURPOSE_REPAIR) ||
           streq(agent->purpose, AGENT_PURPOSE_NOTICE);
}

void model_agent_ended(Model *model, uint64_t id, const char *failure)
{
    const AgentState *agent = state_agent(model->sink->state, id);

    if (!agent)
        return;
    /* The outcome goes first, so that no crash leaves an agent ended and its outcome unknown. */
    if (streq(agent->purpose, AGENT_PURPOSE_REPAIR))
        model_repair_done(model, agent->unit, agent->subject, failure);
    else
        model_notice_done(model, agent->subject, agent->channel, failure);
    RECORD(model->sink, RECORD_AGENT_ENDED, .id = id, .detail = failure);
}

/* Units that it does not get to stay on the list, at its head. */
static void update_incidents(Model *model)
{
    uint64_t seq_max = model->sink->state->seq + RECORDS_IN_ONE_GO;
    size_t done = 0;

    while (done < model->dirty.n && model->sink->state->seq < seq_max)
        incident_update(model, model->dirty.items[done++]);
    for (size_t i = 0; i < model->dirty.n; i++)
        if (i < done)
            model->dirty.items[i]->dirty = false;
        else
            model->dirty.items[i - done] = model->dirty.items[i];
    model->dirty.n -= done;
}

usec_t model_settle(Model *model)
{
    usec_t next_expiry = holds_expire(model);

    for (HeapEntry *entry; (entry = heap_pop(&model->wake_queue, model_now(model)));)
        unit_touch(model, CONTAINER_OF(entry, Unit, wake));
    if (model->needs_linking)
        diagnosis_link(model);

    /* Every status is known before any cause is sought, and every cause before anything is done.
     * Indices, because each step may add to the list. */
    for (size_t i = 0; i < model->dirty.n; i++)
        unit_assess(model, model->dirty.items[i]);
    if (model->needs_diagnosis)
        diagnosis_run(model);
    for (size_t i = 0; i < model->dirty.n; i++)
        override_enforce(model, model->dirty.items[i]);
    update_incidents(model);

    probes_run_due(model);
    usec_t next_notice = notices_send(model);
    usec_t next_unit = MIN(heap_next(&model->probe_queue), heap_next(&model->wake_queue));
    return model->dirty.n > 0 ? model_now(model) + 1
                              : MIN(next_unit, MIN(next_expiry, next_notice));
}
