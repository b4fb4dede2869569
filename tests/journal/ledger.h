/* tests/journal/ledger.h: a writer that remembers what it wrote, to hold the journal to it. */
#pragma once
#include "base/vector.h"
#include "journal/journal.h"
#include "tests/journal/fake-disk.h"
#include "tests/test.h"

typedef struct Ledger {
    FakeDisk *disk;
    JournalIo *io;
    Journal *journal;
    uint64_t size;
    Random random;
    /* The payload of record i + 1. A checkpoint's entries are all of them so far. */
    VECTOR(Buffer) payloads;
    uint64_t acknowledged;
} Ledger;

/* An empty disk, with the journal open. */
Ledger ledger_new(uint64_t seed);
void ledger_done(Ledger *ledger);
#define _cleanup_ledger_ _cleanup_(ledger_done)

/* As a new process: checks what it finds, and forgets the records that did not survive. */
void ledger_reopen(Ledger *ledger);

void ledger_append(Ledger *ledger, size_t n, size_t size_max);
int ledger_commit(Ledger *ledger);
int ledger_compact(Ledger *ledger);
/* Appends and commits, which must succeed. */
void ledger_write(Ledger *ledger, size_t n, size_t size_max);

/* Fails the test unless the image holds exactly the first records written, and at least that many.
 */
void ledger_check(const Ledger *ledger, const JournalImage *image, uint64_t seq_min);
/* What journal_read() returns, with the image checked if that is 0. */
int ledger_verify(const Ledger *ledger, uint64_t seq_min);
/* Where that record lies. The payload is not returned. */
JournalEntry ledger_locate(const Ledger *ledger, uint64_t seq);
