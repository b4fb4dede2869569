/* The course of a boot-only change, and what a boot proves of a live one. */
#include "core/model/transaction-private.h"

bool changer_needs_survey(const Changer *changer)
{
    const State *state = changer->sink->state;

    return !streq(state->changes.surveyed_boot, state->boot_id);
}

void changer_survey(Changer *changer, const char *running, const char *booted)
{
    Sink *sink = changer->sink;
    const ChangeState *changes = &sink->state->changes;
    const char *current = changes->marks[MARK_CURRENT];

    if (running && !current && !changes->marks[MARK_ACCEPTED_BASELINE])
        RECORD(sink, RECORD_MARKED, .mark = mark_names[MARK_ACCEPTED_BASELINE],
               .generation = running);
    if (running && !streq(running, current) && !change_state_open(changes) &&
        !change_state_interlock(changes))
        RECORD(sink, RECORD_MARKED, .mark = mark_names[MARK_CURRENT], .generation = running);
    RECORD(sink, RECORD_MARKED, .mark = mark_names[MARK_BOOTED], .generation = booted,
           .boot_id = sink->state->boot_id);
}

static bool was_booted(const Changer *changer, const char *generation)
{
    return generation && !changer_needs_survey(changer) &&
           streq(changer->sink->state->changes.marks[MARK_BOOTED], generation);
}

static void admit(Changer *changer, const ChangeView *view, const Transaction *transaction)
{
    const State *state = changer->sink->state;
    const Incident *finding = integrity_finding(state);
    usec_t now = changer->sink->now.clock;
    Judgement judgement = {0};

    if (view->admission_asked)
        judgement = changer_judge(changer, view, transaction, transaction->moved_at);

    _cleanup_free_ char *health = view->admission_asked
                                      ? judgement_describe(&judgement)
                                      : xstrdup("\"planarian admit\" did not run");
    if (judgement.failing && now >= transaction->moved_at + changer_patience(changer))
        transaction_fail(changer, transaction, false, "not admitted: %s", health);
    else if (finding)
        transaction_fail(changer, transaction, false, "not admitted: Integrity failure: %s",
                         finding->detail);
    else if (view->admission_asked && !judgement.worst && !view->uninspected)
        MOVE(changer, transaction, TXN_AWAITING_BOOT, STEP_ADMIT);
    else if (now >= state->changes.surveyed_at + changer->times.ready_timeout)
        transaction_fail(changer, transaction, false, "not admitted in time: %s",
                         view->uninspected ? "the boot could not be checked against its closure"
                                           : health);
}

void changer_await_boot(Changer *changer, const ChangeView *view, const Transaction *transaction)
{
    if (transaction->activated)
        admit(changer, view, transaction);
    else if (streq(transaction->boot_id, changer->sink->state->boot_id) ||
             changer_needs_survey(changer))
        return;
    else if (was_booted(changer, transaction->generation))
        MOVE(changer, transaction, TXN_AWAITING_BOOT, STEP_ACTIVATE, .activated = true);
    else
        transaction_fail(changer, transaction, false,
                         "the machine booted another generation, or fell back to it");
}

Admission changer_admission(const Changer *changer, const char **ret_detail)
{
    const State *state = changer->sink->state;
    size_t n = state->changes.transactions.n;
    const Transaction *last = n > 0 ? state->changes.transactions.items[n - 1] : NULL;
    bool moved_in_this_boot = last && streq(last->boot_id, state->boot_id);

    *ret_detail = last ? last->reason : NULL;
    if (!last || !last->boot || !last->published)
        return ADMISSION_NONE;
    if (changer_needs_survey(changer))
        return transaction_is_open(last) ? ADMISSION_PENDING : ADMISSION_NONE;
    if (!was_booted(changer, last->generation))
        return ADMISSION_NONE;
    if (last->admitted_at >= state->changes.surveyed_at)
        return ADMISSION_ADMITTED;
    if (transaction_is_open(last))
        return last->state == TXN_PROMOTED ? ADMISSION_NONE : ADMISSION_PENDING;
    return moved_in_this_boot && last->state != TXN_COMMITTED ? ADMISSION_REJECTED : ADMISSION_NONE;
}

/* Whether a checkpoint that fell due at that time has its answer. It takes fresh evidence. */
static bool checkpoint_reached(Changer *changer, const ChangeView *view,
                               const Transaction *transaction, Judgement *ret)
{
    usec_t now = changer->sink->now.clock;

    changer->checkpoint_at = changer->checkpoint_at ?: now;
    *ret = changer_judge(changer, view, transaction, changer->checkpoint_at);
    return !ret->worst || ret->failing || now >= changer->checkpoint_at + changer->times.timeout;
}

bool changer_watches_repairs(const Changer *changer)
{
    const Transaction *transaction = change_state_open(&changer->sink->state->changes);

    return transaction && transaction->state == TXN_PROMOTED && transaction->step == STEP_NONE &&
           !transaction->reason;
}

/* A repair is evidence against the candidate even if it worked. It is noted at once, as the unit
 * may be suppressed or removed by the checkpoint. The note need not be a decisive field: only this
 * boot decides from it. */
static void note_repair(Changer *changer, const ChangeView *view, const Transaction *transaction)
{
    VECTOR_FOREACH(unit, view->units) {
        const UnitState *memory = map_get(&changer->sink->state->units, unit->id);

        if (!unit->external_cause && memory && memory->repair.id != 0 &&
            memory->repair.started_at >= transaction->admitted_at &&
            !transaction_excuses(transaction, unit->id)) {
            _cleanup_free_ char *reason = xasprintf("%s needed a repair", unit->id);

            MOVE(changer, transaction, TXN_PROMOTED, STEP_NONE, .reason = reason);
            return;
        }
    }
}

bool changer_checkpoint_is_due(const Changer *changer)
{
    const State *state = changer->sink->state;
    const ChangeState *changes = &state->changes;
    const Transaction *transaction = change_state_open(changes);
    const char *tested = changes->marks[MARK_LIVE_TESTED];
    usec_t since = transaction ? transaction->admitted_at : changes->surveyed_at;

    if (changer->sink->now.clock < since + changer->times.confirm_after || integrity_finding(state))
        return false;
    if (transaction)
        return transaction->state == TXN_PROMOTED && transaction->step == STEP_NONE;
    return !changer->checkpoint_over && was_booted(changer, tested) &&
           streq(tested, changes->marks[MARK_CURRENT]) &&
           !streq(tested, changes->marks[MARK_KNOWN_GOOD]) && !change_state_interlock(changes);
}

void changer_confirm(Changer *changer, const ChangeView *view, const Transaction *transaction)
{
    Judgement judgement;

    if (changer_watches_repairs(changer))
        note_repair(changer, view, transaction);
    if (!changer_checkpoint_is_due(changer) ||
        !checkpoint_reached(changer, view, transaction, &judgement))
        return;

    _cleanup_free_ char *health = judgement_describe(&judgement);
    if (!was_booted(changer, transaction->generation))
        transaction_fail(changer, transaction, false, "not confirmed: it is not what was booted");
    else if (transaction->reason)
        transaction_fail(changer, transaction, false, "not confirmed: %s", transaction->reason);
    else if (judgement.worst)
        transaction_fail(changer, transaction, false, "not confirmed: %s", health);
    else
        MOVE(changer, transaction, TXN_PROMOTED, STEP_COMMIT, .promoted = true);
}

void changer_mark_known_good(Changer *changer, const ChangeView *view)
{
    const ChangeState *changes = &changer->sink->state->changes;
    Judgement judgement;

    if (change_state_open(changes) || !changer_checkpoint_is_due(changer) ||
        !checkpoint_reached(changer, view, NULL, &judgement))
        return;

    changer->checkpoint_over = true;
    if (!judgement.worst)
        RECORD(changer->sink, RECORD_MARKED, .mark = mark_names[MARK_KNOWN_GOOD],
               .generation = changes->marks[MARK_LIVE_TESTED]);
}
