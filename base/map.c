#include "base/map.h"

#include <search.h>

#include "base/alloc.h"

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void *map_get(const Map *map, const char *key)
{
    void **node = key ? tfind(&key, &map->root, compare_keys) : NULL;

    return node ? *node : NULL;
}

void *map_put(Map *map, void *entry)
{
    void **node = tsearch(entry, &map->root, compare_keys);

    if (!node)
        abort();
    map->n += *node == entry;
    return *node;
}

void map_remove(Map *map, const char *key)
{
    if (tdelete(&key, &map->root, compare_keys))
        map->n--;
}

static void collect(const void *node, VISIT visit, void *userdata)
{
    void ***next = userdata;

    if (visit == postorder || visit == leaf)
        *(*next)++ = *(void *const *)node;
}

void *map_entries(const Map *map)
{
    void **entries = new0(void *, map->n + 1), **next = entries;

    twalk_r(map->root, collect, &next);
    return entries;
}

static void keep(void *entry)
{
}

void map_clear(Map *map, void (*entry_free)(void *))
{
    tdestroy(map->root, entry_free ? entry_free : keep);
    *map = (Map){0};
}
