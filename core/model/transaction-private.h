/* core/model/transaction-private.h: what the files of the transaction model share. */
#pragma once
#include "core/model/transaction.h"

/* Journals a move, which also renews the lease. The record holds the facts that change. */
void transaction_move(Changer *changer, const Transaction *transaction, TransactionState state,
                      Step step, Record *facts);
#define MOVE(changer, transaction, state, step, ...) \
    transaction_move(changer, transaction, state, step, &(Record){RECORD_TRANSACTION, __VA_ARGS__})

/* Rejects it if nothing has been touched, and otherwise starts to revert it. */
void transaction_fail(Changer *changer, const Transaction *transaction, bool no_space,
                      const char *format, ...) _printf_(4, 5);

/* The target of a RecoveryFailed transaction's incident. */
char *transaction_target(const Transaction *transaction);

/* The first open Integrity incident, which forbids new generations and promotion. */
const Incident *integrity_finding(const State *state);

/* What the probes say of a candidate. */
typedef struct Judgement {
    size_t unheard; /* Units with no evidence that is new enough. */
    size_t doubtful;
    size_t overlooked;         /* Units that do not pass, and do not count. */
    const UnitHealth *failing; /* The first that is. */
    const UnitHealth *worst;   /* That, or else the first that is not known to pass. */
} Judgement;

/* Counts only evidence from since onwards and after any suspend, and asks for what it lacks.
 * transaction may be NULL. */
Judgement changer_judge(Changer *changer, const ChangeView *view, const Transaction *transaction,
                        usec_t since);
/* A clause about the worst unit, which the caller frees. */
char *judgement_describe(const Judgement *judgement);

/* A service may fail its probes for this long after an activation, as it comes back up. */
usec_t changer_patience(const Changer *changer);

/* transaction-boot.c */
void changer_await_boot(Changer *changer, const ChangeView *view, const Transaction *transaction);
void changer_confirm(Changer *changer, const ChangeView *view, const Transaction *transaction);
bool changer_checkpoint_is_due(const Changer *changer);
void changer_mark_known_good(Changer *changer, const ChangeView *view);
