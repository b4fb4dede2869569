/* People's exceptions: an override keeps a unit stopped, and a hold keeps hands off. */
#include "core/model/model-private.h"

/* The pause before a stop or start is issued again, should the unit not have followed. */
#define ENFORCE_AGAIN_AFTER (5 * USEC_PER_SEC)

static bool may_undo(const Actor *actor, RecordUSER by)
{
    return actor->administrator || by == (RecordUSER)actor->uid + 1;
}

static usec_t end_of(const Model *model, usec_t duration)
{
    return duration > 0 ? model_now(model) + duration : 0;
}

const char *model_suppress(Model *model, Unit *unit, usec_t duration, bool until_boot,
                           const char *reason, const Actor *actor)
{
    if (model->config->settings.observe_only)
        return "the mode is \"observe\", in which nothing is stopped";
    if (unit->config->user_scope && !unit->instance)
        return "it has an instance for each user; name one of those";
    if (unit->state->override && !may_undo(actor, unit->state->override->by))
        return "an administrator has suppressed it already";

    RECORD_BY(model->sink, actor, RECORD_SUPPRESSED, .unit = unit->id,
              .until = end_of(model, duration), .duration = duration,
              .boot_id = until_boot ? model->sink->state->boot_id : NULL, .reason = reason);
    unit->follows_by = 0;
    unit_touch(model, unit);
    return NULL;
}

static void lift(Model *model, const char *id, bool start, const char *reason, const Actor *actor)
{
    Unit *unit = model_unit(model, id);

    RECORD_BY(model->sink, actor, RECORD_LIFTED, .unit = id, .reason = reason,
              .start = start && unit && unit->config->systemd);
    if (unit) {
        unit->follows_by = 0;
        unit_begin(model, unit, model_now(model));
    }
}

const char *model_lift(Model *model, const char *id, const char *reason, const Actor *actor)
{
    const UnitState *unit = map_get(&model->sink->state->units, id);

    if (!unit || !unit->override)
        return "it is not suppressed";
    if (!may_undo(actor, unit->override->by))
        return "an administrator suppressed it";
    lift(model, id, true, reason, actor);
    return NULL;
}

void override_expire(Model *model, Unit *unit)
{
    const Override *override = unit->state->override;

    if (!override)
        return;
    /* After a boot, whether the unit starts is up to systemd again. */
    if (override->boot_id && !streq(override->boot_id, model->sink->state->boot_id))
        lift(model, unit->id, false, "the machine has booted", NULL);
    else if (override->until != 0 && !unit_wait_until(model, unit, override->until))
        lift(model, unit->id, true, "its time is up", NULL);
}

static void issue(Model *model, Unit *unit, RecordKind record, EffectKind effect)
{
    const Circumstances *circumstances = &model->circumstances;

    if (model->config->settings.observe_only || circumstances->blocked ||
        circumstances->shutting_down || unit_wait_until(model, unit, unit->follows_by))
        return;
    unit->follows_by = model_now(model) + ENFORCE_AGAIN_AFTER;
    unit_wait_until(model, unit, unit->follows_by);
    RECORD(model->sink, record, .unit = unit->id);
    EFFECT(model, effect, .unit = unit);
}

void override_enforce(Model *model, Unit *unit)
{
    ServicePhase phase = unit->service.phase;
    bool up = phase == SERVICE_ACTIVE || phase == SERVICE_ACTIVATING || phase == SERVICE_QUEUED ||
              phase == SERVICE_AUTO_RESTART;

    if (unit->state->override && up)
        issue(model, unit, RECORD_STOP_ISSUED, EFFECT_STOP);
    else if (unit->state->override)
        unit->follows_by = MIN(unit->follows_by, model_now(model) + USEC_PER_SEC);

    if (!unit->state->owed_start || phase == SERVICE_UNOBSERVED || phase == SERVICE_DEACTIVATING)
        return;
    /* One start is owed, not a running unit: it may be masked, or be stopped again by hand. */
    if (unit->desired && unit->follows_by == 0)
        issue(model, unit, RECORD_START_ISSUED, EFFECT_START);
    else if (!unit->desired || up || !unit_wait_until(model, unit, unit->follows_by))
        RECORD(model->sink, RECORD_RESTORED, .unit = unit->id);
}

bool override_awaits_start(const Model *model, const Unit *unit)
{
    return unit->state->owed_start && model_now(model) < unit->follows_by;
}

const Hold *model_hold_on(const Model *model, const Unit *unit)
{
    const State *state = model->sink->state;

    return unit->state->hold ?: state_hold(state, unit->config->id) ?: state->machine_hold;
}

static void touch_held(Model *model, const char *id)
{
    const UnitConfig *config = id ? config_find_unit(model->config, id) : NULL;

    if (!id || (config && config->user_scope))
        model_tick(model);
    else
        unit_touch(model, model_unit(model, id));
}

static void withdraw(Model *model, const Hold *hold, const char *reason, const Actor *actor)
{
    _cleanup_free_ char *unit = xstrdup(hold->unit);

    RECORD_BY(model->sink, actor, RECORD_WITHDRAWAL, .withdraws = hold->id, .unit = unit,
              .reason = reason);
    touch_held(model, unit);
}

const char *model_hold(Model *model, const char *unit, usec_t duration, const char *reason,
                       const Actor *actor)
{
    Sink *sink = model->sink;
    const Hold *earlier = state_hold(sink->state, unit);

    if (earlier && !may_undo(actor, earlier->by))
        return "an administrator holds it already";
    RECORD_BY(sink, actor, RECORD_HOLD, .id = sink_next_id(sink), .unit = unit,
              .until = end_of(model, duration), .duration = duration, .reason = reason,
              .withdraws = earlier ? earlier->id : 0);
    model->holds_due = 0;
    touch_held(model, unit);
    return NULL;
}

const char *model_release(Model *model, const char *unit, const char *reason, const Actor *actor)
{
    const Hold *hold = state_hold(model->sink->state, unit);

    if (!hold)
        return "there is no hold on it";
    if (!may_undo(actor, hold->by))
        return "an administrator holds it";
    withdraw(model, hold, reason, actor);
    return NULL;
}

usec_t holds_expire(Model *model)
{
    const State *state = model->sink->state;

    if (model_now(model) < model->holds_due)
        return model->holds_due;
    model->holds_due = USEC_INFINITY;
    for (size_t i = state->holds.n; i-- > 0;) {
        const Hold *hold = state->holds.items[i];

        if (hold->until > model_now(model))
            model->holds_due = MIN(model->holds_due, hold->until);
        else if (hold->until != 0)
            withdraw(model, hold, "its time is up", NULL);
    }
    return model->holds_due;
}
