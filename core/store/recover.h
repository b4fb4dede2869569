/* core/store/recover.h: the work behind store_recover(). */
#pragma once
#include "core/model/state.h"
#include "journal/journal.h"

typedef struct Recovery {
    JournalIo *io; /* With the lock held. */
    uint64_t size;
    const char *problem;
    const Actor *actor; /* May be NULL. */
    /* The state of a process that has run since before the damage, and so lost nothing; or NULL. */
    const State *whole;
    uint64_t seq_min; /* Numbers up to this may have been seen, and are not used again. */
} Recovery;

int recovery_run(const Recovery *recovery, char ***ret_lost);
