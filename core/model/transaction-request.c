/* What an administrator can ask of system changes. */
#include <inttypes.h>

#include "core/model/transaction-private.h"

static bool awaits_approval(const State *state, const Transaction *transaction)
{
    return change_state_approval_for(&state->changes, transaction->id);
}

/* Whether the same request was rejected for space, and its incident is still open. */
static bool lacked_space(const State *state, const ChangeRequest *request)
{
    const UnitState *storage = map_get(&state->units, STORAGE_TARGET);

    if (!storage || !storage->incident)
        return false;
    VECTOR_FOREACH(slot, state->changes.transactions)
        if ((*slot)->no_space && (*slot)->moved_at >= storage->incident->opened_at &&
            (request->override ? streq(request->override, (*slot)->override)
                               : streq(request->generation, (*slot)->generation)))
            return true;
    return false;
}

char *changer_begin(Changer *changer, const ChangeView *view, const Actor *actor,
                    const ChangeRequest *request, uint64_t *ret_id)
{
    Sink *sink = changer->sink;
    const Transaction *open = change_state_open(&sink->state->changes);
    const Incident *finding = integrity_finding(sink->state);

    if (open && !awaits_approval(sink->state, open))
        return xasprintf("Transaction %" PRIu64 " is %s. Wait for it, or end it with "
                         "\"planarian rollback\"",
                         open->id, transaction_state_names[open->state]);
    if (finding)
        return xasprintf("An Integrity failure blocks new generations until \"planarian "
                         "acknowledge %" PRIu64 "\": %s",
                         finding->id, finding->detail);
    if (view->storage_low)
        return xstrdup("NoSpace: the journal's or the store's filesystem is below its threshold. "
                       "Only \"planarian gc\" may start");
    if (lacked_space(sink->state, request))
        return xstrdup("NoSpace: this change ran out of space, and the storage incident is still "
                       "open. Free some, or try \"planarian gc\"");

    if (open)
        transaction_fail(changer, open, false, "another change took its place");

    Record facts = {
        .generation = request->generation,
        .override = request->override,
        .site = request->site,
        .boot = request->boot,
        .opened = sink->now.time,
    };
    *ret_id = sink_next_id(sink);
    record_set_actor(&facts, actor);
    transaction_move(changer, &(Transaction){.id = *ret_id, .epoch = 1}, TXN_PREPARED, STEP_STAGE,
                     &facts);
    return NULL;
}

char *changer_abort(Changer *changer, const Actor *actor)
{
    const Transaction *open = change_state_open(&changer->sink->state->changes);

    if (!open)
        return xstrdup("No change is under way");
    if (open->step == STEP_COMMIT)
        return xasprintf("Transaction %" PRIu64 " is being committed. Try again", open->id);
    if (open->state == TXN_REVERTING)
        return NULL;
    RECORD_BY(changer->sink, actor, RECORD_REQUESTED, .action = "rollback", .id = open->id);
    transaction_fail(changer, open, false, "uid %u rolled it back", (unsigned)actor->uid);
    return NULL;
}

char *changer_resolve(Changer *changer, const Actor *actor, uint64_t id, Resolution resolution)
{
    const Transaction *transaction = change_state_transaction(&changer->sink->state->changes, id);
    const Transaction *open = change_state_open(&changer->sink->state->changes);

    if (!transaction)
        return xasprintf("There is no transaction %" PRIu64, id);
    if (!transaction_is_unresolved(transaction))
        return xasprintf("Transaction %" PRIu64 " is %s, and has nothing to resolve", id,
                         transaction->resolution ? "resolved"
                                                 : transaction_state_names[transaction->state]);
    if (open && resolution == RESOLVED_AS_COMMITTED)
        return xasprintf("Transaction %" PRIu64 " is under way, and would go back to another "
                         "generation. Wait for it, or end it with \"planarian rollback\"",
                         open->id);

    /* In this order, a crash between the two leaves the interlock to raise its incident again. */
    _cleanup_free_ char *target = transaction_target(transaction);
    sink_resolve(changer->sink, actor, target, resolution_names[resolution]);
    RECORD_BY(changer->sink, actor, RECORD_RESOLVED, .id = id,
              .resolution = resolution_names[resolution]);
    return NULL;
}

char *changer_accept(Changer *changer, const Actor *actor, const char *generation)
{
    const Transaction *open = change_state_open(&changer->sink->state->changes);

    if (open)
        return xasprintf("Transaction %" PRIu64 " is under way", open->id);

    RECORD_BY(changer->sink, actor, RECORD_MARKED, .mark = mark_names[MARK_ACCEPTED_BASELINE],
              .generation = generation);
    RECORD_BY(changer->sink, actor, RECORD_MARKED, .mark = mark_names[MARK_CURRENT],
              .generation = generation);
    return NULL;
}

uint64_t changer_collection(const Changer *changer)
{
    VECTOR_FOREACH(agent, changer->sink->state->agents)
        if (agent_step(agent) == STEP_COLLECT)
            return agent->id;
    return 0;
}

uint64_t changer_collect(Changer *changer, const Actor *actor, bool emergency)
{
    Sink *sink = changer->sink;
    uint64_t running = changer_collection(changer);

    if (running != 0)
        return running;
    RECORD_BY(sink, actor, RECORD_COLLECT_GARBAGE, .emergency = emergency);
    return RECORD(sink, RECORD_AGENT_STARTED, .id = sink_next_id(sink),
                  .purpose = step_names[STEP_COLLECT]);
}
