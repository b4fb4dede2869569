#include "base/alloc.h"

#include <stdio.h>

static void *or_abort(void *pointer)
{
    if (!pointer) {
        fputs("Out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *xmalloc(size_t size)
{
    return or_abort(malloc(MAX(size, 1)));
}

void *xcalloc(size_t n, size_t size)
{
    return or_abort(calloc(MAX(n, 1), MAX(size, 1)));
}

void *xreallocarray(void *pointer, size_t n, size_t size)
{
    return or_abort(reallocarray(pointer, MAX(n, 1), MAX(size, 1)));
}

void *xmemdup(const void *data, size_t size)
{
    char *copy = xmalloc(size + 1);

    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;

    return or_abort(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *xstrdup(const char *text)
{
    return text ? or_abort(strdup(text)) : NULL;
}

void string_assign(char **field, const char *text)
{
    if (streq(*field, text))
        return;

    char *copy = xstrdup(text);
    free(*field);
    *field = copy;
}
