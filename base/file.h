/* base/file.h: descriptors and whole files. Errors are negative errno. */
#pragma once
#include <sys/types.h>

#include "base/buffer.h"

/* Accepts and returns -1, and keeps errno. */
int fd_close(int fd);

static inline void closep(int *fd)
{
    fd_close(*fd);
}
#define _cleanup_close_ _cleanup_(closep)

int fd_write_all(int fd, const void *data, size_t size);

/* Both append to the buffer, and return -EFBIG if there is more than size_max. */
int fd_read_all(int fd, size_t size_max, Buffer *buffer);
int file_read(const char *path, size_t size_max, Buffer *buffer);

/* For kernel files, which exist and take their value in one write. */
int file_write_value(const char *path, const char *format, ...) _printf_(2, 3);

/* Readers see the old contents or the new. If durable, so does the next boot. */
int file_replace(const char *path, const void *data, size_t size, mode_t mode, bool durable);
/* Removes what that left in the directory when it was killed. Nobody may be writing there. */
void file_remove_unfinished(const char *directory);

/* Makes the directory entry of path durable. */
int file_sync_parent(const char *path);

/* Creates the directory with that mode, and missing parents with 0755. */
int directory_make(const char *path, mode_t mode);
/* Removes a tree without following links or entering other filesystems. */
int directory_remove(const char *path);
