/* core/store/replay.h: between the journal's entries and the state, in both directions. */
#pragma once
#include "core/model/state.h"
#include "core/store/kinds.h"
#include "journal/journal.h"

/* Encoded records, in order. It owns the payloads. Zeroed means empty. */
typedef struct Batch {
    VECTOR(JournalEntry) entries;
    size_t bytes; /* Roughly what it takes in memory. */
} Batch;

/* A RecordVisitor, whose userdata is the Batch. */
void batch_add(const Record *record, void *batch);
void batch_done(Batch *batch);

/* Returns 1, 0 for an unknown informational kind, or -EBADMSG with a sentence in *ret_problem. The
 * record borrows from the entry. */
int replay_decode(const JournalEntry *entry, Record *ret, char **ret_problem);

/* Decodes the entry and folds it. Returns as replay_decode() does. */
int replay_apply(State *state, const JournalEntry *entry, Record *ret, char **ret_problem);

typedef struct ReplayFindings {
    KindSet decisive;
    VECTOR(uint16_t) skipped; /* The unknown informational kinds that no Skipped record names. */
} ReplayFindings;

/* Folds an image for which reading returned read_result, and returns that unless the fold fails
 * too: then it is -EBADMSG, with image->problem set. findings may be NULL. */
int replay_image(State *state, JournalImage *image, int read_result, ReplayFindings *findings);
