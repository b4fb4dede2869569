/* base/heap.h: a queue of deadlines, earliest first, whose entries live inside their owners.
 * It serves where thousands of timers would each cost an event source. Zeroed means empty. */
#pragma once
#include "base/time-util.h"
#include "base/vector.h"

typedef struct HeapEntry {
    usec_t due;
    size_t position; /* Counted from 1; 0 while not queued. */
} HeapEntry;

typedef VECTOR(HeapEntry *) Heap;

/* Queues or moves the entry. USEC_INFINITY removes it. */
void heap_set(Heap *heap, HeapEntry *entry, usec_t due);
/* Removes and returns the earliest entry if it is due by then, else NULL. */
HeapEntry *heap_pop(Heap *heap, usec_t now);
/* USEC_INFINITY if the heap is empty. */
usec_t heap_next(const Heap *heap);
