/* The course of a live change, and what a crash does to any change. */
#include <inttypes.h>

#include "base/strv.h"
#include "core/model/approval.h"
#include "core/model/transaction-private.h"

/* How long a unit that gives no clear answer may delay a change that does not depend on it. */
#define EVIDENCE_WAIT_MAX USEC_PER_MINUTE

/* A step that takes the machine down with it must not do so for ever. */
enum {
    LOST_STEPS_MAX = 3
};

Step agent_step(const AgentState *agent)
{
    return MAX(name_lookup(step_names, STEP_COUNT, agent->purpose), STEP_NONE);
}

char *transaction_target(const Transaction *transaction)
{
    return xasprintf("transaction:%" PRIu64, transaction->id);
}

const Incident *integrity_finding(const State *state)
{
    VECTOR_FOREACH(incident, state->incidents)
        if ((*incident)->type == INCIDENT_INTEGRITY && (*incident)->phase == INCIDENT_OPEN)
            return *incident;
    return NULL;
}

void transaction_move(Changer *changer, const Transaction *transaction, TransactionState state,
                      Step step, Record *facts)
{
    Sink *sink = changer->sink;

    facts->kind = RECORD_TRANSACTION;
    facts->id = transaction->id;
    facts->epoch = transaction->epoch;
    facts->state = transaction_state_names[state];
    facts->step = step_names[step];
    facts->until = sink->now.clock + changer->times.lease;
    facts->boot_id = sink->state->boot_id;
    sink_record(sink, facts);
    changer->healthy_since = changer->checkpoint_at = 0;
}

void transaction_fail(Changer *changer, const Transaction *transaction, bool no_space,
                      const char *format, ...)
{
    Sink *sink = changer->sink;
    const Approval *approval = change_state_approval_for(&sink->state->changes, transaction->id);
    bool touched = transaction->activated || transaction->published;
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    _cleanup_free_ char *reason = xasprintf("%s%s", no_space ? "NoSpace: " : "", cause);

    if (approval)
        approval_withdraw(sink, NULL, approval->id, reason);
    if (no_space && !touched)
        sink_raise(sink, INCIDENT_STORAGE, STORAGE_TARGET, reason);
    MOVE(changer, transaction, touched ? TXN_REVERTING : TXN_REJECTED,
         touched ? STEP_REVERT : STEP_DISCARD, .reason = reason, .no_space = no_space);
}

static void renew_lease(Changer *changer, const Transaction *transaction, uint64_t epoch)
{
    RECORD(changer->sink, RECORD_LEASE, .id = transaction->id, .epoch = epoch,
           .until = changer->sink->now.clock + changer->times.lease,
           .holder = changer->watchdog ? "watchdog" : "daemon");
}

/* Whether a transaction cannot go forward under a new owner. */
static bool crash_ends(const Changer *changer, const Transaction *transaction)
{
    bool rebooted = !streq(transaction->boot_id, changer->sink->state->boot_id);

    switch (transaction->state) {
    case TXN_REVERTING:
        return false;
    case TXN_PROMOTED:
        return rebooted && transaction->step != STEP_COMMIT;
    case TXN_AWAITING_BOOT:
        return transaction->activated && (rebooted || changer->watchdog);
    default:
        return true;
    }
}

void changer_take_over(Changer *changer, const char *cause)
{
    const State *state = changer->sink->state;
    const Transaction *transaction = change_state_open(&state->changes);

    if (!transaction)
        return;

    renew_lease(changer, transaction, transaction->epoch + 1);
    if (crash_ends(changer, transaction))
        transaction_fail(changer, transaction, false, "interrupted while %s: %s",
                         transaction_state_names[transaction->state],
                         streq(transaction->boot_id, state->boot_id) ? cause
                                                                     : "the machine restarted");
}

/* Results of steps. */

static void finish_build(Changer *changer, const Transaction *transaction, const StepResult *result)
{
    Sink *sink = changer->sink;
    const ChangeState *changes = &sink->state->changes;
    _cleanup_(buffer_done) Buffer concerns = {0};
    Record facts = result->facts;

    if (result->base_level > changes->security_floor)
        RECORD(sink, RECORD_FLOOR_RAISED, .level = result->base_level, .generation = facts.base);
    if (facts.level < changes->security_floor)
        buffer_printf(&concerns, "has security level %" PRIu64 ", below the floor of %" PRIu64,
                      facts.level, changes->security_floor);
    if (!isempty(result->unreadable))
        buffer_printf(&concerns,
                      "%shas a planariad that would not understand these in the journal: %s",
                      concerns.size > 0 ? ", and " : "", result->unreadable);

    /* An approval covers what it named, and the floor and the journal move on while it waits. */
    facts.detail = concerns.size > 0 ? buffer_text(&concerns) : NULL;
    facts.asked =
        facts.detail && !(transaction->approved && streq(facts.detail, transaction->detail));
    facts.boot_diff = facts.boot_diff ?: "";
    transaction_move(changer, transaction, TXN_BUILT, STEP_NONE, &facts);
    if (facts.asked) {
        _cleanup_free_ char *summary =
            xasprintf("Move to %s, which %s", facts.generation, buffer_text(&concerns));
        approval_ask_for_transaction(sink, transaction->id, summary);
    }
}

static void finish_step(Changer *changer, const Transaction *transaction, const StepResult *result)
{
    switch (transaction->step) {
    case STEP_STAGE:
        MOVE(changer, transaction, TXN_STAGED, STEP_BUILD);
        break;
    case STEP_BUILD:
        finish_build(changer, transaction, result);
        break;
    case STEP_ACTIVATE:
        MOVE(changer, transaction, transaction->boot ? TXN_AWAITING_BOOT : TXN_CHECKING, STEP_NONE);
        break;
    case STEP_PROMOTE:
        MOVE(changer, transaction, TXN_PROMOTED, STEP_COMMIT);
        break;
    case STEP_PUBLISH:
        MOVE(changer, transaction, TXN_AWAITING_BOOT, STEP_NONE);
        break;
    case STEP_ADMIT:
        MOVE(changer, transaction, TXN_PROMOTED, STEP_NONE,
             .admitted_at = changer->sink->now.clock);
        break;
    case STEP_COMMIT:
        MOVE(changer, transaction, TXN_COMMITTED, STEP_NONE);
        break;
    default:
        MOVE(changer, transaction, transaction->state, STEP_NONE);
    }
}

static void fail_recovery(Changer *changer, const Transaction *transaction,
                          const StepResult *result)
{
    _cleanup_free_ char *observed =
        xasprintf("%s%s", result->outcome == STEP_NO_SPACE ? "NoSpace: " : "", result->detail);

    MOVE(changer, transaction, TXN_RECOVERY_FAILED, STEP_NONE,
         .generation = transaction->generation, .base = transaction->base,
         .override_hash = transaction->override_hash,
         .base_override_hash = transaction->base_override_hash,
         .failed_step = step_names[transaction->step], .observed = observed,
         .no_space = result->outcome == STEP_NO_SPACE);
}

void changer_finish_step(Changer *changer, uint64_t id, const StepResult *result)
{
    const State *state = changer->sink->state;
    const AgentState *agent = state_agent(state, id);
    const Transaction *transaction = change_state_transaction(&state->changes, agent->subject);
    Step step = agent_step(agent);

    RECORD(changer->sink, RECORD_AGENT_ENDED, .id = id, .purpose = step_names[step],
           .succeeded = result->outcome == STEP_DONE,
           .detail = isempty(result->detail) ? NULL : result->detail);
    if (!transaction || transaction->step != step)
        return;

    if (result->outcome == STEP_DONE || step == STEP_DISCARD)
        finish_step(changer, transaction, result);
    else if (result->outcome == STEP_LOST && (step == STEP_REVERT || step == STEP_COMMIT) &&
             transaction->attempts < LOST_STEPS_MAX)
        MOVE(changer, transaction, transaction->state, step, .attempts = transaction->attempts + 1);
    else if (step == STEP_REVERT)
        fail_recovery(changer, transaction, result);
    else
        transaction_fail(changer, transaction, result->outcome == STEP_NO_SPACE, "%s failed: %s",
                         step_names[step], result->detail);
}

/* States in which no step is due. */

static bool waited(const Changer *changer, const Transaction *transaction, usec_t limit)
{
    return changer->sink->now.clock >=
           usec_add(MAX(transaction->moved_at, changer->resumed_at), limit);
}

void changer_resumed(Changer *changer)
{
    changer->resumed_at = changer->sink->now.clock;
    changer->healthy_since = changer->checkpoint_at = 0;
}

static void leave_built(Changer *changer, const ChangeView *view, const Transaction *transaction)
{
    const State *state = changer->sink->state;
    const Incident *finding = integrity_finding(state);

    if (change_state_approval_for(&state->changes, transaction->id))
        return;
    if (transaction->asked && !transaction->approved)
        return transaction_fail(changer, transaction, false, "it was not approved");
    if (finding)
        return transaction_fail(changer, transaction, false, "Integrity failure: %s",
                                finding->detail);
    if (view->storage_low)
        return transaction_fail(changer, transaction, true,
                                "the journal or the store is low on space");

    Judgement before = changer_judge(changer, view, NULL, transaction->moved_at);
    if (before.unheard > 0 &&
        !waited(changer, transaction, MIN(changer->times.timeout, EVIDENCE_WAIT_MAX)))
        return;
    /* An excuse leaves a unit unguarded, so one that is only starting gets time to pass. */
    if (before.doubtful > 0 && !waited(changer, transaction, changer_patience(changer)))
        return;

    VECTOR_FOREACH(unit, view->units)
        if (unit->health != HEALTH_PASSING)
            RECORD(changer->sink, RECORD_EXCUSED, .id = transaction->id, .unit = unit->id,
                   .detail = unit->detail);
    if (transaction->boot)
        MOVE(changer, transaction, TXN_BUILT, STEP_PUBLISH, .published = true);
    else
        MOVE(changer, transaction, TXN_ACTIVATING, STEP_ACTIVATE, .activated = true);
}

/* Every unit must pass, go on passing for the settling time, and pass once more after it. */
static void check(Changer *changer, const ChangeView *view, const Transaction *transaction)
{
    const Incident *finding = integrity_finding(changer->sink->state);
    usec_t now = changer->sink->now.clock, settle = changer->times.settle;
    Judgement judgement = changer_judge(changer, view, transaction, transaction->moved_at);

    if (judgement.worst)
        changer->healthy_since = 0;
    else if (changer->healthy_since == 0)
        changer->healthy_since = now;

    usec_t settled_at = changer->healthy_since + settle;
    if (!judgement.worst && now >= settled_at)
        judgement = changer_judge(changer, view, transaction, settled_at);

    _cleanup_free_ char *state = judgement_describe(&judgement);
    if (judgement.failing && waited(changer, transaction, changer_patience(changer)))
        transaction_fail(changer, transaction, false, "%s", state);
    else if (judgement.worst && waited(changer, transaction, settle + changer->times.timeout))
        transaction_fail(changer, transaction, false, "it did not settle: %s", state);
    else if (finding)
        transaction_fail(changer, transaction, false, "Integrity failure: %s", finding->detail);
    else if (!judgement.worst && now >= settled_at)
        MOVE(changer, transaction, TXN_CHECKING, STEP_PROMOTE, .promoted = true, .published = true);
}

/* The base is back whatever the probes say. If they fail, that is for an incident to take up. */
static void conclude_revert(Changer *changer, const ChangeView *view,
                            const Transaction *transaction)
{
    _cleanup_free_ char *observed = NULL;

    if (!transaction->boot) {
        Judgement judgement = changer_judge(changer, view, transaction, transaction->moved_at);
        usec_t limit = judgement.unheard + judgement.doubtful > 0
                           ? MIN(changer->times.timeout, EVIDENCE_WAIT_MAX)
                           : changer_patience(changer);

        if (judgement.worst && !waited(changer, transaction, limit))
            return;
        observed = view->units.n > 0 ? judgement_describe(&judgement) : NULL;
    }

    _cleanup_free_ char *target = transaction_target(transaction);
    _cleanup_free_ char *summary =
        xasprintf("%s was reverted: %s", transaction->generation, transaction->reason);
    sink_notify(changer->sink, "reverted", 0, target, summary);
    MOVE(changer, transaction, TXN_REVERTED, STEP_NONE, .observed = observed);
}

static void decide(Changer *changer, const ChangeView *view, const Transaction *transaction)
{
    if (transaction->state == TXN_REVERTING)
        conclude_revert(changer, view, transaction);
    else if (changer->watchdog)
        return;
    else if (transaction->state == TXN_BUILT)
        leave_built(changer, view, transaction);
    else if (transaction->state == TXN_CHECKING)
        check(changer, view, transaction);
    else if (transaction->state == TXN_AWAITING_BOOT)
        changer_await_boot(changer, view, transaction);
    else if (transaction->state == TXN_PROMOTED)
        changer_confirm(changer, view, transaction);
}

/* Agents. */

static bool may_start_step(const Changer *changer, const ChangeView *view,
                           const Transaction *transaction)
{
    VECTOR_FOREACH(agent, changer->sink->state->agents)
        if (agent_step(agent) != STEP_NONE && agent->subject == transaction->id)
            return false;

    /* A collection would take what is being built, as nothing holds it yet. */
    if (transaction->step == STEP_STAGE)
        return changer_collection(changer) == 0;
    /* An activation may wait for units that wait for the ready target. */
    return transaction->step != STEP_REVERT || transaction->boot || view->ready;
}

static void run_steps(Changer *changer, const ChangeView *view)
{
    Sink *sink = changer->sink;

    VECTOR_FOREACH(agent, sink->state->agents) {
        const Transaction *owner = change_state_transaction(&sink->state->changes, agent->subject);
        Step step = agent_step(agent);

        if (step != STEP_NONE && step != STEP_COLLECT && !(owner && owner->step == step))
            changer->end_agent(agent->id, changer->userdata);
    }
    VECTOR_FOREACH(slot, sink->state->changes.transactions)
        if ((*slot)->step != STEP_NONE && may_start_step(changer, view, *slot))
            RECORD(sink, RECORD_AGENT_STARTED, .id = sink_next_id(sink),
                   .purpose = step_names[(*slot)->step], .subject = (*slot)->id);
}

/* The incident follows from the state, so that neither a crash nor an acknowledgement hides it. */
static void raise_recovery_incidents(Changer *changer)
{
    VECTOR_FOREACH(slot, changer->sink->state->changes.transactions) {
        const Transaction *transaction = *slot;

        if (!transaction_is_unresolved(transaction))
            continue;

        _cleanup_free_ char *target = transaction_target(transaction);
        _cleanup_free_ char *detail =
            xasprintf("RecoveryFailed: %s could not be reverted (%s). Nothing is repaired until "
                      "\"planarian resolve %" PRIu64 "\"",
                      transaction->generation, transaction->observed, transaction->id);
        sink_raise(changer->sink, INCIDENT_RECOVERY, target, detail);
    }
}

bool changer_is_busy(const Changer *changer)
{
    const Transaction *transaction = change_state_open(&changer->sink->state->changes);

    return (transaction && transaction_needs_lease(transaction)) ||
           changer_checkpoint_is_due(changer);
}

void changer_advance(Changer *changer, const ChangeView *view)
{
    const ChangeState *changes = &changer->sink->state->changes;
    const Transaction *transaction = change_state_open(changes);
    usec_t lease = changer->times.lease;

    if (transaction && transaction->step == STEP_NONE && !view->going_to_sleep)
        decide(changer, view, transaction);
    if (!changer->watchdog && !view->going_to_sleep)
        changer_mark_known_good(changer, view);
    if (transaction && transaction_needs_lease(transaction) &&
        transaction->until <= changer->sink->now.clock + lease - lease / 3)
        renew_lease(changer, transaction, transaction->epoch);

    run_steps(changer, view);
    raise_recovery_incidents(changer);
}
