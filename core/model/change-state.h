/* core/model/change-state.h: the part of the journaled state that is about system changes. */
#pragma once
#include "core/model/record.h"

/* Finished transactions are kept, with their epochs, up to this many. */
enum {
    FINISHED_TRANSACTIONS_MAX = 32
};

typedef enum TransactionState {
    TXN_PREPARED,
    TXN_STAGED,
    TXN_BUILT,
    TXN_ACTIVATING,
    TXN_CHECKING,
    TXN_AWAITING_BOOT,
    TXN_PROMOTED,
    TXN_REVERTING,
    TXN_COMMITTED, /* The first of the terminal states. */
    TXN_REJECTED,
    TXN_REVERTED,
    TXN_RECOVERY_FAILED,
    TXN_STATE_COUNT,
} TransactionState;

/* What an agent does; its name is the agent's purpose. The last three serve no transaction. */
typedef enum Step {
    STEP_NONE,
    STEP_STAGE,
    STEP_BUILD,
    STEP_DISCARD,
    STEP_ACTIVATE,
    STEP_PROMOTE,
    STEP_PUBLISH,
    STEP_ADMIT,
    STEP_COMMIT,
    STEP_REVERT,
    STEP_COLLECT,
    STEP_SURVEY,
    STEP_MEASURE,
    STEP_COUNT,
} Step;

typedef enum Mark {
    MARK_CURRENT,
    MARK_PREVIOUS,
    MARK_BOOTED,
    MARK_DEFAULT, /* The last one that planarian gave a boot entry. */
    MARK_LIVE_TESTED,
    MARK_KNOWN_GOOD,
    MARK_ACCEPTED_BASELINE,
    MARK_COUNT,
} Mark;

typedef enum Resolution {
    RESOLVED_AS_COMMITTED,
    RESOLVED_AS_REVERTED,
    RESOLVED_MANUAL_REPAIRED,
    RESOLUTION_COUNT,
} Resolution;

extern const char *const transaction_state_names[TXN_STATE_COUNT];
extern const char *const step_names[STEP_COUNT];
extern const char *const mark_names[MARK_COUNT];
extern const char *const resolution_names[RESOLUTION_COUNT];

/* A transaction's facts, each a field of its records. A record carries only those that change. */
#define TRANSACTION_TEXTS(X)                                                          \
    X(generation)                                                                     \
    X(base)     /* What ran before, and so the target of a revert. */                 \
    X(override) /* The file that was to be built. */                                  \
    X(site)     /* The settings that a revert needs, whatever becomes of theirs. */   \
    X(boot_id)  /* The boot in which it last moved. */                                \
    X(boot_diff)                                                                      \
    X(override_hash)                                                                  \
    X(base_override_hash)                                                             \
    X(entry)  /* The boot loader's default before, if the candidate gets an entry. */ \
    X(detail) /* Why it needs approval. */                                            \
    X(reason)                                                                         \
    X(failed_step)                                                                    \
    X(observed)                                                                       \
    X(resolution)

#define TRANSACTION_NUMBERS(X)                                       \
    X(opened)                                                        \
    X(uid)                                                           \
    X(until) /* When the lease runs out. */                          \
    X(boot)  /* It is boot-only. */                                  \
    X(position)                                                      \
    X(level)                                                         \
    X(activated) /* These three are set before the step begins. */   \
    X(published)                                                     \
    X(promoted)                                                      \
    X(admitted_at)                                                   \
    X(attempts) /* Of a step, lost to crashes since it was begun. */ \
    X(asked)                                                         \
    X(approved)                                                      \
    X(no_space)

#define AS_TEXT(name) char *name;
#define AS_NUMBER(name) uint64_t name;
typedef struct Transaction {
    uint64_t id;
    uint64_t epoch;
    TransactionState state;
    Step step; /* The one that is due or under way. */
    usec_t moved_at;
    VECTOR(char *) excused; /* The units that were not healthy beforehand, sorted. */
    TRANSACTION_TEXTS(AS_TEXT)
    TRANSACTION_NUMBERS(AS_NUMBER)
} Transaction;
#undef AS_TEXT
#undef AS_NUMBER

/* An AskFirst request: for a transaction, or else to give a topic a value. */
typedef struct Approval {
    uint64_t id;
    uint64_t transaction;
    char *topic;
    char *value;
    char *summary;
    usec_t time;
} Approval;

typedef struct Grant {
    char *topic;
    char *value;
} Grant;

typedef struct Nonce {
    char *text;
    usec_t until;
} Nonce;

typedef struct ChangeState {
    VECTOR(Transaction *) transactions; /* By id. Only the last can be open. */
    char *marks[MARK_COUNT];            /* The paths of generations; any may be NULL. */
    char *surveyed_boot;                /* The boot of which MARK_BOOTED speaks. */
    usec_t surveyed_at;
    uint64_t security_floor;
    VECTOR(Approval) approvals;
    VECTOR(Grant) grants;
    VECTOR(Nonce) nonces; /* Of the tokens that were used. */
} ChangeState;

typedef void (*RecordVisitor)(const Record *record, void *userdata);

/* As state_apply(). It also sees each Withdrawal that names no hold. */
int change_state_apply(ChangeState *changes, const Record *record);
void change_state_snapshot(const ChangeState *changes, RecordVisitor emit, void *userdata);
void change_state_done(ChangeState *changes);

/* Why nothing may change unasked, as a clause for people; NULL unless the interlock is set. */
const char *change_state_interlock(const ChangeState *changes);

/* Whether a change is being activated, checked or reverted, which repairs would only confuse. */
bool change_state_pauses_repairs(const ChangeState *changes);

/* Each returns NULL if there is none. */
Transaction *change_state_transaction(const ChangeState *changes, uint64_t id);
Transaction *change_state_open(const ChangeState *changes);
Approval *change_state_approval(const ChangeState *changes, uint64_t id);
Approval *change_state_approval_for(const ChangeState *changes, uint64_t transaction);
Grant *change_state_grant(const ChangeState *changes, const char *topic);

static inline bool transaction_is_open(const Transaction *transaction)
{
    return transaction->state < TXN_COMMITTED;
}

static inline bool transaction_is_unresolved(const Transaction *transaction)
{
    return transaction->state == TXN_RECOVERY_FAILED && !transaction->resolution;
}

/* False while it waits for a person or a boot, when an owner has nothing to do. */
bool transaction_needs_lease(const Transaction *transaction);

bool transaction_excuses(const Transaction *transaction, const char *unit);

void transaction_forget_excuses(Transaction *transaction);
void transaction_free(Transaction *transaction);
void approval_done(Approval *approval);
