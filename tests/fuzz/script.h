/* tests/fuzz/script.h: an input read as the entries of a journal, free of checksums and hashes. */
#pragma once
#include "journal/journal.h"
#include "tests/fuzz/fuzz.h"

/* An entry is a byte of these, a byte of kind, a byte of size, and the payload. */
typedef enum Cue {
    CUE_CHECKPOINT = 1 << 0, /* It is in the checkpoint, if all before it are. */
    CUE_OTHER_CLASS = 1 << 1,
    CUE_NEW_WRITE = 1 << 2,
} Cue;

typedef struct Line {
    JournalEntry entry; /* It borrows from the input. */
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

/* Histories that the fold accepts, each after that many zero bytes, and the words of records. */
void script_sow(Seedbed *bed, size_t prefix);
