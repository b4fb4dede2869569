/* journal/io.h: every file operation the journal makes, so that tests can fail or crash each one.
 *
 * Names are relative to one directory. Errors are negative errno. */
#pragma once
#include <sys/types.h>

#include "base/macro.h"

typedef enum JournalAccess {
    JOURNAL_READ,
    JOURNAL_WRITE,  /* In whole pages of 4 KiB, from memory aligned the same way. */
    JOURNAL_CREATE, /* Write, creating the file if it is missing. It is never truncated. */
} JournalAccess;

typedef struct JournalIo JournalIo;
struct JournalIo {
    /* Makes this the only writer until the JournalIo is freed, or returns -EBUSY. */
    int (*lock)(JournalIo *io);
    /* The filesystem's set-up, before files of that many bytes in all are created. */
    int (*prepare)(JournalIo *io, uint64_t bytes);

    /* Returns a handle. */
    int (*open)(JournalIo *io, const char *name, JournalAccess access, uint64_t *ret_size);
    void (*close)(JournalIo *io, int handle);
    /* All or an error. Reading past the end is -ENODATA. */
    int (*read)(JournalIo *io, int handle, void *data, size_t size, uint64_t offset);
    int (*write)(JournalIo *io, int handle, const void *data, size_t size, uint64_t offset);
    /* After a failure the cache may go on showing bytes that will never reach the disk. */
    int (*sync)(JournalIo *io, int handle);
    /* Forgets what is cached and not waiting to be written. */
    void (*evict)(JournalIo *io, int handle);

    int (*rename)(JournalIo *io, const char *from, const char *to);
    /* Swaps two files in one step. Where the filesystem cannot, it is a rename. */
    int (*exchange)(JournalIo *io, const char *from, const char *to);
    int (*link)(JournalIo *io, const char *from, const char *to);
    int (*unlink)(JournalIo *io, const char *name);
    int (*sync_directory)(JournalIo *io);

    void (*free)(JournalIo *io);
};

/* The real thing. The directory must exist. */
int journal_io_new(const char *directory, JournalIo **ret);

/* Accepts and returns NULL. */
JournalIo *journal_io_free(JournalIo *io);
DEFINE_CLEANUP(JournalIo *, journal_io_free);
