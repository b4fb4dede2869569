/* tests/fuzz/script.h: an input read as the entries of a journal, free of checksums and hashes. */
#pragma once
#include "journal/journal.h"
#include "tests/fuzz/fuzz.h"

/* An entry is a byte of these, a byte of kind, a byte of size, and a body. That is pairs of
 * bytes, a field's number and a small value for it, so that most mutations reach the fold. */
typedef enum Cue {
    CUE_CHECKPOINT = 1 << 0, /* It is in the checkpoint, if all before it are. */
    CUE_OTHER_CLASS = 1 << 1,
    CUE_NEW_WRITE = 1 << 2,
    CUE_RAW = 1 << 3, /* The body is the payload itself. */
} Cue;

typedef struct Line {
    JournalEntry entry;
    bool new_write;
} Line;

typedef struct Script {
    VECTOR(Line) lines;
    size_t n_checkpoint;
} Script;

/* The sequence number of the checkpoint. */
#define SCRIPT_BASE 4

void script_read(Script *script, const char *data, size_t size);
void script_done(Script *script);

/* Histories that the fold accepts, each after that many zero bytes. */
void script_sow(Seedbed *bed, size_t prefix);
