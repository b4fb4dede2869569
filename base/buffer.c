#include "base/buffer.h"

#include <unistd.h>

#include "base/alloc.h"

void *buffer_extend(Buffer *buffer, size_t size)
{
    size_t start = buffer->size;

    if (!buffer->data || start + size >= buffer->capacity) {
        buffer->capacity = MAX(start + size + 1, buffer->capacity * 2);
        buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
    }
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + start;
}

void buffer_append(Buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(buffer_extend(buffer, size), data, size);
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
{
    _cleanup_free_ char *text = xvasprintf(format, arguments);

    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

ssize_t buffer_read(Buffer *buffer, int fd, size_t size)
{
    size_t start = buffer->size;
    void *room = buffer_extend(buffer, size);
    ssize_t n = TEMP_FAILURE_RETRY(read(fd, room, size));

    buffer_truncate(buffer, start + MAX(n, 0));
    return n < 0 ? -errno : n;
}

void buffer_consume(Buffer *buffer, size_t size)
{
    assert(size <= buffer->size);
    if (size == 0)
        return;
    memmove(buffer->data, buffer->data + size, buffer->size - size);
    buffer_truncate(buffer, buffer->size - size);
}

void buffer_truncate(Buffer *buffer, size_t size)
{
    assert(size <= buffer->size);
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_take(Buffer *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");

    *buffer = (Buffer){0};
    return text;
}

void buffer_done(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
