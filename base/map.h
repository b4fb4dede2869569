/* base/map.h: an ordered map from strings, on the C library's balanced tree. Zeroed means empty.
 *
 * An entry is any struct whose first member is its key, a string pointer. The map owns nothing. */
#pragma once
#include "base/macro.h"

typedef struct Map {
    void *root;
    size_t n;
} Map;

void *map_get(const Map *map, const char *key);
/* Returns the entry now under that key: an earlier one wins. */
void *map_put(Map *map, void *entry);
void map_remove(Map *map, const char *key);

/* A NULL-terminated array of the entries in key order, which the caller frees. */
void *map_entries(const Map *map);
/* Empties the map, passing each entry to entry_free unless that is NULL. */
void map_clear(Map *map, void (*entry_free)(void *));
