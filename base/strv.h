/* base/strv.h: NULL-terminated lists of owned strings. NULL is the empty list. */
#pragma once
#include "base/macro.h"

#define STRV_FOREACH(item, list) for (__typeof__(&*(list)) item = (list); item && *item; item++)

/* A temporary list of borrowed strings. */
#define STRV(...) ((char **)(const char *[]){__VA_ARGS__, NULL})

size_t strv_length(char *const *list);
bool strv_contains(char *const *list, const char *text);
bool strv_equal(char *const *a, char *const *b);

/* Appends a copy. It walks the list, so long lists belong in a VECTOR. */
void strv_add(char ***list, const char *text);
char **strv_copy(char *const *list);
char *strv_join(char *const *list, const char *separator);
/* Empty pieces are left out. */
char **strv_split(const char *text, const char *separators);

char **strv_free(char **list);
DEFINE_CLEANUP(char **, strv_free);
#define _cleanup_strv_ _cleanup_(strv_freep)

/* The index of name in a table that may have holes, ignoring case, or -ENOENT. */
int name_lookup(const char *const *names, size_t n, const char *name);
