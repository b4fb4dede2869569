/* base/alloc.h: allocation that cannot fail.
 *
 * Every size that input controls is bounded before it gets here, so running out of memory means
 * the machine is lost. Aborting is then safer than limping on through untested error paths. */
#pragma once
#include <stdarg.h>

#include "base/macro.h"

#define _allocates_ __attribute__((returns_nonnull, warn_unused_result))

_allocates_ void *xmalloc(size_t size);
_allocates_ void *xcalloc(size_t n, size_t size);
_allocates_ void *xreallocarray(void *pointer, size_t n, size_t size);
/* The copy has a NUL byte after its end. */
_allocates_ void *xmemdup(const void *data, size_t size);
_allocates_ char *xasprintf(const char *format, ...) _printf_(1, 2);
_allocates_ char *xvasprintf(const char *format, va_list arguments) _printf_(1, 0);

/* NULL is copied as NULL. */
char *xstrdup(const char *text);

/* Replaces *field with a copy of text, which may be NULL or point into the old value. */
void string_assign(char **field, const char *text);

#define new0(type, n) ((type *)xcalloc((n), sizeof(type)))
