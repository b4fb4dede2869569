/* prober/worker/pattern.h: regular expressions at a bounded cost. */
#pragma once
#include "base/map.h"

/* Compiled patterns, by their text. Zeroed means empty. */
typedef Map Patterns;

/* Returns 1 and the end of the first match, 0 if there is none, -EINVAL for a bad pattern, or
 * -E2BIG if the search takes too much time or memory. */
int patterns_search(Patterns *patterns, const char *pattern, const char *data, size_t size,
                    size_t *ret_end);
void patterns_done(Patterns *patterns);
