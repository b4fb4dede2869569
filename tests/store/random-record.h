/* tests/store/random-record.h: records of any kind in the tables, many of which the fold accepts.
 */
#pragma once
#include "core/model/state.h"
#include "tests/random.h"

typedef struct RecordDealer {
    Random random;
    bool with_checkpoint_entries; /* They reach at once states that take many records. */
    usec_t clock;
    RecordKind kind;    /* Of the last record. */
    RecordKind focus;   /* Most records are of kinds near it in the table, and so related. */
    uint64_t omissions; /* Seeds the fields that a kind goes without: some states need that. */
} RecordDealer;

/* Changes both. A focus of 0 is any kind. */
void dealer_refocus(RecordDealer *dealer, RecordKind focus);

/* Gives one field a new random value. */
void dealer_change(RecordDealer *dealer, Record *record, const RecordField *field);
/* Deals until the state takes a record. The twin, unless NULL, must take and refuse the same. */
Record dealer_advance(RecordDealer *dealer, State *state, State *twin);

/* The snapshot as text, a record a line, to compare states by. */
char *state_text(const State *state);
