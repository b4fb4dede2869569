/* base/vector.h: a growable array of any type. A zeroed one is empty. */
#pragma once
#include "base/alloc.h"

#define VECTOR(type) \
    struct {         \
        type *items; \
        size_t n;    \
    }

/* The capacity is implied, the next power of two, so a vector costs two words. */
static inline void *vector_make_room(void *items, size_t n, size_t size)
{
    return (n & (n - 1)) == 0 ? xreallocarray(items, MAX(n * 2, 1), size) : items;
}

/* Appends a value and yields its address, which holds until the next push. */
#define VECTOR_PUSH(vector, ...)                                                        \
    ({                                                                                  \
        __typeof__(*(vector).items) pushed_ = __VA_ARGS__;                              \
        (vector).items = vector_make_room((vector).items, (vector).n, sizeof(pushed_)); \
        (vector).items[(vector).n] = pushed_;                                           \
        &(vector).items[(vector).n++];                                                  \
    })

/* Removes the item at that address, keeping the order of the rest. */
#define VECTOR_REMOVE(vector, item) \
    ((void)memmove((item), (item) + 1, ((vector).items + --(vector).n - (item)) * sizeof(*(item))))

/* item is a pointer to each element in turn. */
#define VECTOR_FOREACH(item, vector)                         \
    for (__typeof__(&*(vector).items) item = (vector).items; \
         item && item < (vector).items + (vector).n; item++)

#define VECTOR_CLEAR(vector) (free((vector).items), (vector).items = NULL, (vector).n = 0)
