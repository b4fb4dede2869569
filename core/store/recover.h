/* core/store/recover.h: the work behind store_recover(). */
#pragma once
#include "core/model/state.h"
#include "journal/journal.h"

typedef struct Recovery {
    JournalIo *io; /* With the lock held. */
    Journal *journal;
    uint64_t size;
    char *problem;      /* If none is known, the journal is searched for one. */
    const Actor *actor; /* May be NULL. */
    State state;
    bool state_is_whole; /* Else it is salvaged from the disk. */
    uint64_t seq_min;    /* Numbers up to this may have been seen, and are not used again. */

    int error; /* -EALREADY if there was no problem. */
    char **lost;
} Recovery;

/* Copies the state of a process that has run since before the damage, and so lost nothing. */
void recovery_keep_state(Recovery *recovery, const State *state);
/* Waits for the disk. */
void recovery_run(Recovery *recovery);
void recovery_done(Recovery *recovery);
