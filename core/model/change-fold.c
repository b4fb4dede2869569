/* The fold for system changes. A crash can part any two records, so each has all its effects. */
#include "base/strv.h"
#include "core/model/change-state.h"

#define TO(state) (1U << TXN_##state)

/* A record may also name the state that a transaction is in, to move it to another step. */
static const unsigned successors[TXN_STATE_COUNT] = {
    [TXN_PREPARED] = TO(STAGED) | TO(REJECTED),
    [TXN_STAGED] = TO(BUILT) | TO(REJECTED),
    [TXN_BUILT] = TO(ACTIVATING) | TO(AWAITING_BOOT) | TO(REJECTED) | TO(REVERTING),
    [TXN_ACTIVATING] = TO(CHECKING) | TO(REVERTING),
    [TXN_CHECKING] = TO(PROMOTED) | TO(REVERTING),
    [TXN_AWAITING_BOOT] = TO(PROMOTED) | TO(REVERTING),
    [TXN_PROMOTED] = TO(COMMITTED) | TO(REVERTING),
    [TXN_REVERTING] = TO(REVERTED) | TO(RECOVERY_FAILED),
};

/* The record may borrow its text from the field, and is written after the fold. */
static void keep_text(char **field, const char *text)
{
    if (!streq(*field, text))
        string_assign(field, text);
}

static void make_current(ChangeState *changes, const Transaction *transaction)
{
    if (!streq(transaction->base, transaction->generation))
        keep_text(&changes->marks[MARK_PREVIOUS], transaction->base);
    if (transaction->entry)
        keep_text(&changes->marks[MARK_DEFAULT], transaction->generation);
    keep_text(&changes->marks[MARK_CURRENT], transaction->generation);
    changes->security_floor = MAX(changes->security_floor, transaction->level);
}

static void drop_approval(ChangeState *changes, Approval *approval)
{
    approval_done(approval);
    VECTOR_REMOVE(changes->approvals, approval);
}

static void forget_oldest(ChangeState *changes)
{
    Transaction **oldest = NULL;
    size_t finished = 0;

    VECTOR_FOREACH(slot, changes->transactions)
        if (!transaction_is_unresolved(*slot) && finished++ == 0)
            oldest = slot;
    if (oldest && finished >= FINISHED_TRANSACTIONS_MAX) {
        /* A recovery may have lost a withdrawal, and no checkpoint can hold the request alone. */
        for (Approval *left; (left = change_state_approval_for(changes, (*oldest)->id));)
            drop_approval(changes, left);
        transaction_free(*oldest);
        VECTOR_REMOVE(changes->transactions, oldest);
    }
}

static bool may_open(const ChangeState *changes, const Record *record, TransactionState state)
{
    size_t n = changes->transactions.n;

    return record->id > (n > 0 ? changes->transactions.items[n - 1]->id : 0) && record->epoch > 0 &&
           !change_state_open(changes) && (state == TXN_PREPARED || record->seq == 0);
}

/* The epoch is how the writes of an owner that has been replaced are refused. */
static bool may_move(const Transaction *transaction, const Record *record, TransactionState state)
{
    if (record->epoch != transaction->epoch)
        return false;
    if (state == transaction->state)
        return transaction_is_open(transaction) || (transaction->step && !record->step);
    return successors[transaction->state] & (1U << state);
}

static int apply_transaction(ChangeState *changes, const Record *record)
{
    Transaction *transaction = change_state_transaction(changes, record->id);
    int state = name_lookup(transaction_state_names, TXN_STATE_COUNT, record->state);
    int step = record->step ? name_lookup(step_names, STEP_COLLECT, record->step) : STEP_NONE;
    bool known = transaction;

    if (state < 0 || step < 0 ||
        !(known ? may_move(transaction, record, state) : may_open(changes, record, state)))
        return -EBADMSG;
    if (state >= TXN_BUILT && state != TXN_REJECTED && !record->generation &&
        !(known && transaction->generation))
        return -EBADMSG;

    if (!known) {
        if (record->seq != 0)
            forget_oldest(changes);
        transaction = *VECTOR_PUSH(changes->transactions, new0(Transaction, 1));
        transaction->id = record->id;
        transaction->epoch = record->epoch;
    }
    if (transaction->step != (Step)step)
        transaction->attempts = 0;
    transaction->state = state;
    transaction->step = step;
    transaction->moved_at = record->clock;
#define AS_TEXT(name) keep_text(&transaction->name, record->name ?: transaction->name);
#define AS_NUMBER(name) transaction->name = record->name ?: transaction->name;
    TRANSACTION_TEXTS(AS_TEXT)
    TRANSACTION_NUMBERS(AS_NUMBER)
#undef AS_TEXT
#undef AS_NUMBER

    if (!transaction_is_open(transaction))
        transaction_forget_excuses(transaction);
    if (known && state == TXN_COMMITTED) {
        make_current(changes, transaction);
        keep_text(&changes->marks[transaction->boot ? MARK_KNOWN_GOOD : MARK_LIVE_TESTED],
                  transaction->generation);
    }
    return 0;
}

static int excuse(Transaction *transaction, const char *unit)
{
    char **slot = VECTOR_PUSH(transaction->excused, NULL);

    for (; slot > transaction->excused.items && strcmp(slot[-1], unit) > 0; slot--)
        slot[0] = slot[-1];
    *slot = xstrdup(unit);
    return 0;
}

static int apply_to_open(ChangeState *changes, const Record *record)
{
    Transaction *transaction = change_state_open(changes);

    if (!transaction || transaction->id != record->id)
        return -EBADMSG;
    if (record->kind == RECORD_EXCUSED)
        return record->unit ? excuse(transaction, record->unit) : -EBADMSG;
    if (record->epoch < transaction->epoch || record->epoch - transaction->epoch > 1)
        return -EBADMSG;
    transaction->epoch = record->epoch;
    transaction->until = record->until;
    return 0;
}

static int resolve(ChangeState *changes, const Record *record)
{
    Transaction *transaction = change_state_transaction(changes, record->id);
    int resolution = name_lookup(resolution_names, RESOLUTION_COUNT, record->resolution);
    bool superseded = false;

    if (!transaction || !transaction_is_unresolved(transaction) || resolution < 0)
        return -EBADMSG;

    transaction->resolution = xstrdup(record->resolution);
    if (resolution == RESOLVED_AS_REVERTED)
        transaction->state = TXN_REVERTED;
    if (resolution != RESOLVED_AS_COMMITTED)
        return 0;

    transaction->state = TXN_COMMITTED;
    VECTOR_FOREACH(later, changes->transactions)
        superseded |= (*later)->id > transaction->id && (*later)->state == TXN_COMMITTED;
    if (!superseded)
        make_current(changes, transaction);
    return 0;
}

static int apply_mark(ChangeState *changes, const Record *record)
{
    int mark = name_lookup(mark_names, MARK_COUNT, record->mark);

    if (mark < 0 || !(mark == MARK_BOOTED ? record->boot_id : record->generation))
        return -EBADMSG;
    keep_text(&changes->marks[mark], record->generation);
    if (mark == MARK_BOOTED) {
        keep_text(&changes->surveyed_boot, record->boot_id);
        changes->surveyed_at = record->clock;
    }
    return 0;
}

static int request_approval(ChangeState *changes, const Record *record)
{
    Transaction *transaction = change_state_transaction(changes, record->subject);
    bool well_formed = record->subject ? transaction != NULL : record->topic && record->value;

    if (record->id == 0 || change_state_approval(changes, record->id) || !well_formed ||
        !streq(record->approver, "administrator"))
        return -EBADMSG;
    if (transaction)
        transaction->approved = false;
    VECTOR_PUSH(changes->approvals,
                (Approval){record->id, record->subject, xstrdup(record->topic),
                           xstrdup(record->value), xstrdup(record->detail), record->time});
    return 0;
}

static void grant(ChangeState *changes, const char *topic, const char *value)
{
    Grant *existing = change_state_grant(changes, topic);

    if (existing)
        keep_text(&existing->value, value);
    else
        VECTOR_PUSH(changes->grants, (Grant){xstrdup(topic), xstrdup(value)});
}

/* In a checkpoint it names no request, and only says that the nonce is spent. */
static int approve(ChangeState *changes, const Record *record)
{
    Approval *approval = change_state_approval(changes, record->id);

    if (!record->nonce || (!approval && record->seq != 0))
        return -EBADMSG;
    VECTOR_FOREACH(nonce, changes->nonces)
        if (streq(nonce->text, record->nonce))
            return -EBADMSG;

    for (size_t i = changes->nonces.n; i-- > 0;)
        if (changes->nonces.items[i].until < record->clock) {
            free(changes->nonces.items[i].text);
            VECTOR_REMOVE(changes->nonces, &changes->nonces.items[i]);
        }
    VECTOR_PUSH(changes->nonces, (Nonce){xstrdup(record->nonce), record->until});
    if (!approval)
        return 0;

    Transaction *transaction = change_state_transaction(changes, approval->transaction);
    if (approval->transaction == 0) {
        grant(changes, approval->topic, approval->value);
    } else if (transaction && transaction->state == TXN_BUILT) {
        transaction->approved = true;
        transaction->step = STEP_BUILD; /* The base may have changed during the wait. */
    }
    drop_approval(changes, approval);
    return 0;
}

int change_state_apply(ChangeState *changes, const Record *record)
{
    Approval *withdrawn = change_state_approval(changes, record->withdraws);

    switch (record->kind) {
    case RECORD_TRANSACTION:
        return apply_transaction(changes, record);
    case RECORD_LEASE:
    case RECORD_EXCUSED:
        return apply_to_open(changes, record);
    case RECORD_RESOLVED:
        return resolve(changes, record);
    case RECORD_MARKED:
        return apply_mark(changes, record);
    case RECORD_FLOOR_RAISED:
        if (record->level <= changes->security_floor)
            return -EBADMSG;
        changes->security_floor = record->level;
        return 0;
    case RECORD_APPROVAL_REQUESTED:
        return request_approval(changes, record);
    case RECORD_APPROVED:
        return approve(changes, record);
    case RECORD_GRANTED:
        if (!record->topic || !record->value)
            return -EBADMSG;
        grant(changes, record->topic, record->value);
        return 0;
    case RECORD_WITHDRAWAL:
        if (!withdrawn)
            return -EBADMSG;
        drop_approval(changes, withdrawn);
        return 0;
    default:
        return -EBADMSG;
    }
}
