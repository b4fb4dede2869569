#include "base/heap.h"

static HeapEntry *at(const Heap *heap, size_t position)
{
    return heap->items[position - 1];
}

static void place(Heap *heap, HeapEntry *entry, size_t position)
{
    heap->items[position - 1] = entry;
    entry->position = position;
}

static void settle(Heap *heap, HeapEntry *entry, size_t position)
{
    for (; position > 1 && at(heap, position / 2)->due > entry->due; position /= 2)
        place(heap, at(heap, position / 2), position);

    for (size_t child; (child = position * 2) <= heap->n; position = child) {
        if (child < heap->n && at(heap, child + 1)->due < at(heap, child)->due)
            child++;
        if (at(heap, child)->due >= entry->due)
            break;
        place(heap, at(heap, child), position);
    }
    place(heap, entry, position);
}

void heap_set(Heap *heap, HeapEntry *entry, usec_t due)
{
    if (due != USEC_INFINITY) {
        if (entry->position == 0) {
            VECTOR_PUSH(*heap, entry);
            entry->position = heap->n;
        }
        entry->due = due;
        settle(heap, entry, entry->position);
    } else if (entry->position != 0) {
        HeapEntry *last = heap->items[--heap->n];

        if (last != entry)
            settle(heap, last, entry->position);
        entry->position = 0;
    }
}

HeapEntry *heap_pop(Heap *heap, usec_t now)
{
    if (heap->n == 0 || heap_next(heap) > now)
        return NULL;

    HeapEntry *first = at(heap, 1);
    heap_set(heap, first, USEC_INFINITY);
    return first;
}

usec_t heap_next(const Heap *heap)
{
    return heap->n > 0 ? at(heap, 1)->due : USEC_INFINITY;
}
