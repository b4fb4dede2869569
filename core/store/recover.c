#include "core/store/recover.h"

#include <inttypes.h>

#include "core/store/replay.h"

enum {
    LOSSES_LISTED_MAX = 1000
};

typedef struct Salvaged {
    State *state;
    char ***lost;
    size_t refused;
    bool interlock_lost;
} Salvaged;

/* What led up to the record may be lost. Left behind, a finished transaction would be reverted. */
static bool catch_up_transaction(State *state, Record record)
{
    Transaction *transaction = change_state_open(&state->changes);

    record.seq = 0; /* As in a checkpoint, where one may begin in any state. */
    if (!transaction || transaction->id != record.id)
        return state_apply(state, &record) == 0;

    TransactionState before = transaction->state;
    transaction->epoch = MAX(transaction->epoch, record.epoch);
    for (transaction->state = before; transaction_is_open(transaction); transaction->state++)
        if (state_apply(state, &record) == 0)
            return true;
    transaction->state = before;
    return false;
}

static int salvage_entry(const JournalEntry *entry, void *userdata)
{
    Salvaged *salvaged = userdata;
    _cleanup_free_ char *problem = NULL;
    Record record = {0};

    if (replay_apply(salvaged->state, entry, &record, &problem) >= 0)
        return 0;
    if (record.kind == RECORD_TRANSACTION && record.seq != 0 &&
        catch_up_transaction(salvaged->state, record))
        return 0;

    salvaged->interlock_lost |= streq(record.state, transaction_state_names[TXN_RECOVERY_FAILED]);
    if (salvaged->refused++ < LOSSES_LISTED_MAX)
        strv_add(salvaged->lost, problem);
    return 0;
}

static int salvage(JournalIo *io, State *state, char ***lost)
{
    Salvaged salvaged = {state, lost};
    uint64_t seq = 0;
    int r = journal_salvage(io, salvage_entry, &salvaged, lost, &seq);

    if (salvaged.refused > LOSSES_LISTED_MAX) {
        _cleanup_free_ char *rest = xasprintf("%zu more", salvaged.refused - LOSSES_LISTED_MAX);
        strv_add(lost, rest);
    }
    state->seq = seq;

    /* The sentinel stands in, so that it still takes 'planarian resolve' to go on. */
    if (r == 0 && salvaged.interlock_lost)
        r = journal_sentinel_write(io, &(JournalSentinel){true, seq, clock_now(CLOCK_REALTIME)});
    return r;
}

static void apply_copy(const Record *record, void *state)
{
    state_apply(state, record);
}

/* One that a person must release: it replaces any that would run out. */
static void hold_machine(State *state, const Actor *actor)
{
    const Hold *present = state_hold(state, NULL);
    Record hold = {
        .kind = RECORD_HOLD,
        .seq = state->seq + 1,
        .id = state->seq + 1,
        .reason = "the journal was recovered; check what was lost, then run 'planarian release'",
    };

    if (present)
        state_apply(state, &(Record){.kind = RECORD_WITHDRAWAL, .withdraws = present->id});
    record_set_actor(&hold, actor);
    state_apply(state, &hold);
}

static int record_break(const Recovery *recovery)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    _cleanup_(journal_freep) Journal *journal = NULL;
    _cleanup_(batch_done) Batch batch = {0};
    _cleanup_free_ char *losses = strv_join(recovery->lost, "; ");
    _cleanup_free_ char *detail = xasprintf("lost %s", recovery->lost ? losses : "no decision");
    Record record = {
        .kind = RECORD_JOURNAL_RECOVERED,
        .time = clock_now(CLOCK_REALTIME),
        .reason = recovery->problem,
        .detail = detail,
    };

    record_set_actor(&record, recovery->actor);
    batch_add(&record, &batch);
    int r = journal_open(recovery->io, recovery->size, &image, &journal);
    if (r == 0)
        r = journal_append(journal, batch.entries.items);
    return r < 0 ? r : journal_commit(journal);
}

static int start_new_chain(Recovery *recovery)
{
    _cleanup_(batch_done) Batch snapshot = {0};
    State *state = &recovery->state;

    int r = recovery->state_is_whole ? 0 : salvage(recovery->io, state, &recovery->lost);
    if (r < 0)
        return r;

    /* The hold is in the checkpoint, so that no crash leaves the new chain without it. */
    state->seq = MAX(state->seq, recovery->seq_min);
    hold_machine(state, recovery->actor);
    state_snapshot(state, batch_add, &snapshot);

    _cleanup_free_ char *suffix = xasprintf("damaged-%" PRIu64, clock_now(CLOCK_REALTIME));
    r = journal_replace(recovery->io, recovery->size, suffix, state->seq, snapshot.entries.items,
                        snapshot.entries.n);
    return r < 0 ? r : record_break(recovery);
}

void recovery_keep_state(Recovery *recovery, const State *state)
{
    state_snapshot(state, apply_copy, &recovery->state);
    recovery->state_is_whole = true;
}

void recovery_run(Recovery *recovery)
{
    bool damaged =
        recovery->problem || journal_verify(recovery->journal, &recovery->problem) == -EBADMSG;

    recovery->error = damaged ? start_new_chain(recovery) : -EALREADY;
}

void recovery_done(Recovery *recovery)
{
    state_done(&recovery->state);
    strv_free(recovery->lost);
    free(recovery->problem);
    *recovery = (Recovery){0};
}
