/* base/macro.h: scope-bound cleanup and other small macros that every file uses. */
#pragma once
#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Before version 15, clang takes a variable that exists only to be cleaned up for an unused one. */
#define _cleanup_(function) __attribute__((cleanup(function), unused))
#define _printf_(format_index, first) __attribute__((format(printf, format_index, first)))

#define ELEMENTSOF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Moves a value out of a variable, so that its cleanup leaves it alone. */
#define TAKE(variable, empty)                   \
    ({                                          \
        __typeof__(variable) taken_ = variable; \
        (variable) = (empty);                   \
        taken_;                                 \
    })
#define TAKE_PTR(variable) TAKE(variable, NULL)
#define TAKE_FD(variable) TAKE(variable, -1)

/* Defines FUNCTIONp, for _cleanup_(FUNCTIONp) on a variable of that pointer type. */
#define DEFINE_CLEANUP(type, function)                                    \
    __attribute__((unused)) static inline void function##p(type *pointer) \
    {                                                                     \
        if (*pointer)                                                     \
            function(*pointer);                                           \
    }                                                                     \
    struct needs_a_semicolon

static inline void freep(void *pointer)
{
    free(*(void **)pointer);
}
#define _cleanup_free_ _cleanup_(freep)

/* NULL equals only NULL. */
static inline bool streq(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool isempty(const char *text)
{
    return !text || !*text;
}

/* What follows the prefix, or NULL if text does not start with it. */
static inline const char *startswith(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline bool endswith(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);

    return length >= tail && streq(text + length - tail, suffix);
}
