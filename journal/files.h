/* journal/files.h: the journal's files as wholes, on top of JournalIo. Private to journal/. */
#pragma once
#include "journal/format.h"

/* A zeroed one is closed. */
typedef struct JournalFile {
    JournalIo *io;
    int handle;
    uint64_t size;
} JournalFile;

int journal_file_open(JournalIo *io, const char *name, JournalAccess access, JournalFile *ret);
void journal_file_close(JournalFile *file);
#define _cleanup_file_ _cleanup_(journal_file_close)

int journal_file_read(JournalFile *file, void *data, size_t size, uint64_t offset);
int journal_file_write(JournalFile *file, const void *data, size_t size, uint64_t offset);
int journal_file_zero(JournalFile *file, uint64_t from, uint64_t to);
int journal_file_sync(JournalFile *file);
/* Room for WRITE_MAX bytes, aligned as JOURNAL_WRITE wants them. */
void *journal_pages_new(void);
/* Appends the file's bytes in that range, as far as it has any. */
int journal_file_load(JournalFile *file, uint64_t from, uint64_t to, Buffer *buffer);

/* Both are -ENOENT if there is no such file. */
int journal_file_size(JournalIo *io, const char *name, uint64_t *ret);
int journal_file_load_all(JournalIo *io, const char *name, Buffer *buffer);

/* Durably makes the file hold the data and then zeros, to at least size_min. It never shrinks. */
int journal_file_fill(JournalIo *io, const char *name, const void *data, size_t size,
                      uint64_t size_min);

Page journal_mark_page(const uint8_t *digest);
/* The space held for each of the two checkpoint files. */
uint64_t journal_checkpoint_reserve(uint64_t journal_size);
/* A whole number of pages, within the format's limits. */
uint64_t journal_size_round(uint64_t size);

/* Puts an empty journal file, which follows that checkpoint, in the place of the present one. */
int journal_file_renew(JournalIo *io, uint64_t size, const uint8_t *digest);
/* Makes every file of a new journal, and returns its first checkpoint's digest. */
int journal_create(JournalIo *io, uint64_t size, uint8_t *ret_digest);
