/* Looking things up in the state of changes, turning it into records, and freeing it. */
#include "core/model/change-state.h"

const char *const transaction_state_names[] = {
    "Prepared", "Staged",    "Built",     "Activating", "Checking", "AwaitingBoot",
    "Promoted", "Reverting", "Committed", "Rejected",   "Reverted", "RecoveryFailed",
};
const char *const step_names[] = {
    NULL,    "stage",  "build",  "discard", "activate", "promote", "publish",
    "admit", "commit", "revert", "collect", "survey",   "measure",
};
const char *const mark_names[] = {
    "current", "previous", "booted", "default", "live_tested", "known_good", "accepted_baseline",
};
const char *const resolution_names[] = {"as-committed", "as-reverted", "manual-repaired"};

Transaction *change_state_transaction(const ChangeState *changes, uint64_t id)
{
    VECTOR_FOREACH(transaction, changes->transactions)
        if ((*transaction)->id == id)
            return *transaction;
    return NULL;
}

Transaction *change_state_open(const ChangeState *changes)
{
    size_t n = changes->transactions.n;

    return n > 0 && transaction_is_open(changes->transactions.items[n - 1])
               ? changes->transactions.items[n - 1]
               : NULL;
}

Approval *change_state_approval(const ChangeState *changes, uint64_t id)
{
    VECTOR_FOREACH(approval, changes->approvals)
        if (approval->id == id)
            return approval;
    return NULL;
}

Approval *change_state_approval_for(const ChangeState *changes, uint64_t transaction)
{
    VECTOR_FOREACH(approval, changes->approvals)
        if (approval->transaction == transaction)
            return approval;
    return NULL;
}

Grant *change_state_grant(const ChangeState *changes, const char *topic)
{
    VECTOR_FOREACH(grant, changes->grants)
        if (streq(grant->topic, topic))
            return grant;
    return NULL;
}

const char *change_state_interlock(const ChangeState *changes)
{
    VECTOR_FOREACH(transaction, changes->transactions)
        if (transaction_is_unresolved(*transaction))
            return "a revert failed (RecoveryFailed) and awaits \"planarian resolve\"";
    return NULL;
}

bool change_state_pauses_repairs(const ChangeState *changes)
{
    const Transaction *transaction = change_state_open(changes);

    return transaction && transaction->activated && transaction->state != TXN_PROMOTED;
}

bool transaction_needs_lease(const Transaction *transaction)
{
    if (!transaction_is_open(transaction) || transaction->step != STEP_NONE)
        return transaction_is_open(transaction);

    switch (transaction->state) {
    case TXN_BUILT:
        return !transaction->asked || transaction->approved;
    case TXN_AWAITING_BOOT:
        return transaction->activated;
    default:
        return transaction->state != TXN_PROMOTED;
    }
}

static int compare_name(const void *key, const void *item)
{
    return strcmp(key, *(char *const *)item);
}

bool transaction_excuses(const Transaction *transaction, const char *unit)
{
    return transaction->excused.n > 0 &&
           bsearch(unit, transaction->excused.items, transaction->excused.n, sizeof(char *),
                   compare_name);
}

#define EMIT(...) emit(&(Record){__VA_ARGS__}, userdata)

static void emit_transaction(const Transaction *transaction, RecordVisitor emit, void *userdata)
{
#define AS_FIELD(name) , .name = transaction->name
    EMIT(RECORD_TRANSACTION, .id = transaction->id, .epoch = transaction->epoch,
         .clock = transaction->moved_at, .state = transaction_state_names[transaction->state],
         .step = step_names[transaction->step] TRANSACTION_TEXTS(AS_FIELD)
             TRANSACTION_NUMBERS(AS_FIELD));
#undef AS_FIELD
    VECTOR_FOREACH(unit, transaction->excused)
        EMIT(RECORD_EXCUSED, .id = transaction->id, .unit = *unit);
}

void change_state_snapshot(const ChangeState *changes, RecordVisitor emit, void *userdata)
{
    VECTOR_FOREACH(transaction, changes->transactions)
        emit_transaction(*transaction, emit, userdata);

    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        if (mark != MARK_BOOTED && changes->marks[mark])
            EMIT(RECORD_MARKED, .mark = mark_names[mark], .generation = changes->marks[mark]);
    if (changes->surveyed_boot)
        EMIT(RECORD_MARKED, .mark = mark_names[MARK_BOOTED], .clock = changes->surveyed_at,
             .generation = changes->marks[MARK_BOOTED], .boot_id = changes->surveyed_boot);
    if (changes->security_floor > 0)
        EMIT(RECORD_FLOOR_RAISED, .level = changes->security_floor);

    VECTOR_FOREACH(approval, changes->approvals)
        EMIT(RECORD_APPROVAL_REQUESTED, .id = approval->id, .subject = approval->transaction,
             .topic = approval->topic, .value = approval->value, .detail = approval->summary,
             .approver = "administrator", .time = approval->time);
    VECTOR_FOREACH(grant, changes->grants)
        EMIT(RECORD_GRANTED, .topic = grant->topic, .value = grant->value);
    VECTOR_FOREACH(nonce, changes->nonces)
        EMIT(RECORD_APPROVED, .nonce = nonce->text, .until = nonce->until);
}

void transaction_forget_excuses(Transaction *transaction)
{
    VECTOR_FOREACH(unit, transaction->excused)
        free(*unit);
    VECTOR_CLEAR(transaction->excused);
}

void transaction_free(Transaction *transaction)
{
#define AS_FREE(name) free(transaction->name);
    TRANSACTION_TEXTS(AS_FREE)
#undef AS_FREE
    transaction_forget_excuses(transaction);
    free(transaction);
}

void approval_done(Approval *approval)
{
    free(approval->topic);
    free(approval->value);
    free(approval->summary);
}

void change_state_done(ChangeState *changes)
{
    VECTOR_FOREACH(transaction, changes->transactions)
        transaction_free(*transaction);
    VECTOR_FOREACH(approval, changes->approvals)
        approval_done(approval);
    VECTOR_FOREACH(grant, changes->grants) {
        free(grant->topic);
        free(grant->value);
    }
    VECTOR_FOREACH(nonce, changes->nonces)
        free(nonce->text);
    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        free(changes->marks[mark]);
    free(changes->surveyed_boot);
    VECTOR_CLEAR(changes->transactions);
    VECTOR_CLEAR(changes->approvals);
    VECTOR_CLEAR(changes->grants);
    VECTOR_CLEAR(changes->nonces);
    *changes = (ChangeState){0};
}
