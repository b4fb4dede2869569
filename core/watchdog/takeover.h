/* core/watchdog/takeover.h: what the watchdog does once a lease has run out. */
#pragma once
#include <sys/types.h>

#include "core/model/transaction.h"
#include "core/places.h"

/* The planariad that holds the journal's lock, or 0. Unless ret_pidfd is NULL, it gets a pidfd. */
pid_t lock_holder(const Places *places, int *ret_pidfd);

/* Kills the daemon if it holds the lock. -ETIMEDOUT: it does not die. */
int kill_daemon(const Places *places);

typedef struct Lapse {
    usec_t until; /* Tells this lease from a renewed one. */
    ChangeTimes times;
    uint64_t journal_size;
} Lapse;

/* Takes the lock, raises the epoch, and sees the open transaction to its end. Returns 1 if that is
 * RecoveryFailed, else 0.
 * -EBUSY: someone else has the lock. -EAGAIN: the lease is no longer the one that ran out. */
int take_over(const Places *places, const Lapse *lapse);
