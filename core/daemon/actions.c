#include "core/daemon/actions.h"

#include <sys/queue.h>

#include "base/json.h"
#include "base/log.h"
#include "base/strv.h"
#include "core/act/agent.h"
#include "core/api/notice.h"
#include "core/daemon/changes.h"
#include "core/daemon/services.h"

#define NOTICE_COMMAND_TIMEOUT USEC_PER_MINUTE

/* An effect's own copy of what it needs, since the configuration may change before it runs. */
typedef struct Action {
    LIST_ENTRY(Action) link;
    Daemon *daemon; /* NULL once that is gone. */
    EffectKind kind;
    char *unit;
    uint64_t id; /* Of the repair or the notice. */
    uint64_t agent_id;
    uint64_t channel;
    RepairAction repair;
    bool emergency;
    bool was_resting;
    AgentCommand command;
    ProbeSpec *webhook;

    Agent *agent;
    PooledProbe *request;
    bool lent; /* A job or a collection will call back, come what may. */
} Action;

struct Actions {
    Daemon *daemon;
    LIST_HEAD(, Action) list;
};

static Action *action_new(Actions *actions)
{
    Action *action = new0(Action, 1);

    action->daemon = actions->daemon;
    LIST_INSERT_HEAD(&actions->list, action, link);
    return action;
}

static void action_free(Action *action)
{
    if (action->daemon)
        LIST_REMOVE(action, link);
    agent_free(action->agent);
    pooled_probe_free(action->request);
    probe_spec_unref(action->webhook);
    strv_free(action->command.argv);
    strv_free(action->command.environment);
    free((char *)action->command.input);
    free(action->unit);
    free(action);
}

static void report(const Action *action, const char *failure)
{
    Model *model = daemon_model(action->daemon);

    if (failure && action->kind == EFFECT_NOTIFY)
        log_warning("A notice was not delivered, and will be sent again: %s", failure);
    else if (failure && action->id == 0 && action->agent_id == 0)
        log_warning("Cannot %s %s: %s", action->kind == EFFECT_STOP ? "stop" : "start",
                    action->unit, failure);

    if (action->agent_id != 0)
        model_agent_ended(model, action->agent_id, failure);
    else if (action->kind == EFFECT_NOTIFY)
        model_notice_done(model, action->id, action->channel, failure);
    else if (action->id != 0)
        model_repair_done(model, action->unit, action->id, failure);
}

static void finish(const char *failure, void *userdata)
{
    Action *action = userdata;

    if (action->daemon)
        report(action, failure);
    action_free(action);
}

static void on_agent_done(const AgentResult *result, void *userdata)
{
    Action *action = userdata;

    action->agent = NULL;
    finish(result->succeeded ? NULL : result->detail, action);
}

static void on_webhook_done(const ProbeResult *result, void *userdata)
{
    finish(outcome_is_good(result->outcome) ? NULL : result->detail, userdata);
}

static void start_agent(Action *action)
{
    const Daemon *daemon = action->daemon;

    action->agent = agent_start(daemon->event, daemon->places->run, action->agent_id,
                                &action->command, on_agent_done, action);
}

static ServiceVerb verb_of(const Action *action)
{
    if (action->kind == EFFECT_REPAIR)
        return action->repair == REPAIR_RELOAD ? SERVICE_RELOAD : SERVICE_RESTART;
    return action->kind == EFFECT_STOP ? SERVICE_STOP : SERVICE_START;
}

/* A person may have stepped in while the record was on its way to the disk. */
static const char *why_call_off(const Action *action, const Unit *unit, bool durable)
{
    if (!durable)
        return "it was not carried out, since the journal could not record it";
    if (action->daemon->model->circumstances.shutting_down || action->daemon->stop_by != 0)
        return "it was called off for a shutdown";
    if (!unit)
        return "it was called off, since the unit is gone";
    if (action->id != 0 && (!unit->state->repair.running || unit->state->repair.id != action->id ||
                            (status_is_resting(unit->status) && !action->was_resting)))
        return "it was called off, since it is no longer wanted";
    return NULL;
}

static void act_on_unit(bool durable, void *userdata)
{
    Action *action = userdata;
    Daemon *daemon = action->daemon;
    const Unit *unit = model_unit(daemon->model, action->unit);
    const char *obstacle = why_call_off(action, unit, durable);

    if (obstacle) {
        model_repair_refund(daemon_model(daemon), action->unit, action->id);
        finish(obstacle, action);
    } else if (action->agent_id != 0) {
        start_agent(action);
    } else if (action->kind == EFFECT_REPAIR && action->repair == REPAIR_COLLECT_GARBAGE) {
        action->lent = true;
        changes_collect(daemon, action->emergency, finish, action);
    } else {
        action->lent = true;
        if (services_start_job(daemon->services, unit, verb_of(action), finish, action) < 0)
            finish("systemd does not answer", action);
    }
}

/* A notice goes out even if it could not be recorded: that is when it matters most. */
static void send_notice(bool durable, void *userdata)
{
    Action *action = userdata;

    /* A loop that has ended takes no new source. The next daemon sends the notice. */
    if (sd_event_get_state(action->daemon->event) == SD_EVENT_FINISHED)
        return;
    if (action->agent_id != 0) {
        start_agent(action);
        return;
    }
    action->request =
        pooled_probe_new(action->daemon->pool, action->webhook, on_webhook_done, action);
    pooled_probe_submit(action->request);
}

static void prepare_notice(Action *action, const Effect *effect)
{
    char *json = notice_to_json(effect->notice);

    action->id = effect->notice->id;
    action->channel = effect->channel;
    if (effect->target->webhook) {
        action->webhook = probe_spec_copy(effect->target->webhook);
        free(action->webhook->body);
        action->webhook->body = json;
    } else {
        action->command = (AgentCommand){strv_copy(effect->target->argv), .input = json,
                                         .timeout = NOTICE_COMMAND_TIMEOUT, .configured = true};
    }
}

static void prepare_repair(Action *action, const Effect *effect)
{
    const Unit *unit = effect->unit;
    _cleanup_free_ char *variable = xasprintf("PLANARIAN_UNIT=%s", unit->id);

    action->repair = effect->step->action;
    action->emergency = effect->emergency;
    action->command = (AgentCommand){strv_copy(effect->step->argv),
                                     strv_copy(STRV(variable)),
                                     .timeout = unit->config->repair_timeout,
                                     .configured = true,
                                     .as_user = unit->instance,
                                     .uid = unit->uid};
}

void actions_queue(Actions *actions, const Effect *effect)
{
    Action *action = action_new(actions);

    action->kind = effect->kind;
    action->agent_id = effect->agent;
    if (effect->kind == EFFECT_NOTIFY) {
        prepare_notice(action, effect);
        daemon_when_durable(actions->daemon, send_notice, action);
        return;
    }

    action->id = effect->id;
    action->unit = xstrdup(effect->unit->id);
    action->was_resting = status_is_resting(effect->unit->status);
    if (effect->kind == EFFECT_REPAIR)
        prepare_repair(action, effect);
    daemon_when_durable(actions->daemon, act_on_unit, action);
}

bool actions_busy(const Actions *actions)
{
    const Action *action;

    LIST_FOREACH(action, &actions->list, link)
        if (action->kind == EFFECT_NOTIFY && !action->agent)
            return true;
    return false;
}

/* A daemon that is killed just after an agent's end leaves that agent's result behind. */
static void forget_ended_agents(const Daemon *daemon)
{
    AgentIds ids = agents_list(daemon->places->run);

    VECTOR_FOREACH(id, ids)
        if (!state_agent(&daemon->state, *id))
            agent_forget(daemon->places->run, *id);
    VECTOR_CLEAR(ids);
}

Actions *actions_new(Daemon *daemon)
{
    Actions *actions = new0(Actions, 1);

    actions->daemon = daemon;
    forget_ended_agents(daemon);
    VECTOR_FOREACH(agent, daemon->state.agents)
        if (model_owns_agent(agent)) {
            Action *action = action_new(actions);

            action->kind = agent->channel != 0 ? EFFECT_NOTIFY : EFFECT_REPAIR;
            action->agent_id = agent->id;
            action->agent =
                agent_adopt(daemon->event, daemon->places->run, agent->id, on_agent_done, action);
        }
    return actions;
}

Actions *actions_free(Actions *actions)
{
    for (Action *action; actions && (action = LIST_FIRST(&actions->list));) {
        LIST_REMOVE(action, link);
        action->daemon = NULL;
        if (!action->lent)
            action_free(action);
    }
    free(actions);
    return NULL;
}
