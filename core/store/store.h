/* core/store/store.h: keeps a State durable in the journal, for the daemon, watchdog and CLI.
 *
 * Writes happen on a thread of the store's own. Only calls that say so wait for the disk. */
#pragma once
#include <systemd/sd-event.h>

#include "core/places.h"
#include "journal/journal.h"

typedef struct Actor Actor;
typedef struct Record Record;
typedef struct State State;
typedef struct Store Store;

/* What `resolve` calls the RecoveryFailed sentinel. */
#define STORE_SENTINEL_ID "journal"

typedef enum StoreHealth {
    STORE_OK,
    STORE_NO_SPACE, /* Under these two the store keeps trying, and gets well by itself. */
    STORE_IO_ERROR,
    STORE_INTEGRITY, /* Nothing is written, and nothing becomes durable, until store_recover(). */
} StoreHealth;

typedef struct StoreStatus {
    StoreHealth health;
    char problem[256];        /* A sentence for people; empty under STORE_OK. */
    JournalUsage usage;       /* usage.head is the last durable record. */
    uint64_t reserved;        /* The bytes that the journal's files hold. */
    bool reservation_intact;  /* As of the last write. */
    int compaction_error;     /* Of the last one tried since store_compact(), or 0. */
    JournalSentinel sentinel; /* While it is raised, mutation is blocked, whatever the health. */
} StoreStatus;

/* Both run on the loop, never from within a store call, and may be NULL. Neither may free the
 * store. */
typedef struct StoreCallbacks {
    /* Every record up to seq is durable. */
    void (*durable)(uint64_t seq, void *userdata);
    /* The health or the sentinel has changed since store_open(). The store has logged it. */
    void (*health)(const StoreStatus *status, void *userdata);
    void *userdata;
} StoreCallbacks;

/* Takes the lock (-EBUSY if it is held), creates the journal if there is none, and folds it into
 * the empty state, which the store borrows. Waits for the disk. It may fold and append Skipped
 * records. Trouble with the journal is not an error here: see store_status(). Under an Integrity
 * failure the state holds what came before the damage.
 * A size of 0 keeps the present one.
 * Without a loop, event and callbacks are NULL, and only store_flush() makes progress. */
int store_open(sd_event *event, const Places *places, uint64_t size, State *state,
               const StoreCallbacks *callbacks, Store **ret);

/* The same on any disk, such as a simulated one. It takes io, even if it fails. */
int store_open_io(sd_event *event, JournalIo *io, uint64_t size, State *state,
                  const StoreCallbacks *callbacks, Store **ret);

/* Gives up the lock. Flush first: what is not durable is dropped. Accepts and returns NULL. */
Store *store_free(Store *store);
DEFINE_CLEANUP(Store *, store_free);

/* Queues a record that has just been folded into the state, and mirrors it to the system log.
 * The write starts once the loop is back in control. Every folded record must come here. */
void store_append(Store *store, const Record *record);

/* Asks for a compaction. It is done once usage.checkpoint_seq has reached the state's present
 * sequence number, and has failed once compaction_error is set. Either way the durable callback
 * runs, even if its number is not new. */
void store_compact(Store *store);

/* Waits until all that was asked for is durable, or one attempt at it has failed. */
int store_flush(Store *store);

/* Borrowed; it changes as the loop runs. */
const StoreStatus *store_status(const Store *store);

/* The last heads that the journal held when it was opened, oldest first. Borrowed. */
const JournalHead *store_opening_heads(const Store *store, size_t *ret_n);

/* The decisive kinds and fields in the journal now, in the words of core/store/kinds.h. */
char **store_decisive_kinds(const Store *store);

/* Why the journal allows no autonomous change, or NULL if it is healthy and has no sentinel. */
const char *store_why_blocked(const Store *store);

/* Lowers the sentinel once all that has been appended is durable: append the resolution first. */
void store_clear_sentinel(Store *store);

/* The way out of an Integrity failure, known or not (else -EALREADY). Waits for the disk. Keeps the
 * damaged files, and starts a new chain with all that still verifies, a record of the break and a
 * hold on the machine in actor's name. *ret_lost lists what was lost, in sentences. The store and
 * its state are left as they were: free both, and open them afresh. */
int store_recover(Store *store, const Actor *actor, char ***ret_lost);

/* The same on the store's thread; -EBUSY if one is under way. What is appended meanwhile is not in
 * the new chain. It borrows actor until done runs, on the loop, or the store has been flushed. */
typedef void (*StoreRecovered)(int error, char *const *lost, void *userdata);
int store_recover_later(Store *store, const Actor *actor, StoreRecovered done, void *userdata);

/* Verifies the journal and folds it into the empty state, with no lock and no daemon. Returns as
 * journal_read() does; after -EBADMSG, image->problem says why. Call journal_image_done(). */
int store_load(const Places *places, State *state, JournalImage *image);
