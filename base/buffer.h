/* base/buffer.h: growable bytes. A zeroed Buffer is empty; a filled one ends in a spare NUL. */
#pragma once
#include <stdarg.h>
#include <sys/types.h>

#include "base/macro.h"

typedef struct Buffer {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

/* Grows the buffer by size bytes and returns them, for the caller to fill. */
void *buffer_extend(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_printf(Buffer *buffer, const char *format, ...) _printf_(2, 3);
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) _printf_(2, 0);

/* One read() of at most size bytes. Returns their number, 0 at the end, or negative errno. */
ssize_t buffer_read(Buffer *buffer, int fd, size_t size);

/* Drops size bytes from the front. */
void buffer_consume(Buffer *buffer, size_t size);
/* Keeps the first size bytes, and the memory. */
void buffer_truncate(Buffer *buffer, size_t size);

/* The contents as a string; never NULL. */
const char *buffer_text(const Buffer *buffer);
/* The same, but the caller owns it and the buffer is left empty. */
char *buffer_take(Buffer *buffer);
void buffer_done(Buffer *buffer);
