#include "base/heap.h"
#include "tests/test.h"

TEST_LOOP(pops_in_order_after_any_changes, 5)
{
    Random random = {_i};
    HeapEntry entries[100] = {0};
    Heap heap = {0};
    size_t queued = 0;
    usec_t previous = 0;

    for (int i = 0; i < 2000; i++)
        heap_set(&heap, &entries[random_below(&random, ELEMENTSOF(entries))],
                 random_chance(&random, 30) ? USEC_INFINITY : random_below(&random, 500));
    for (size_t i = 0; i < ELEMENTSOF(entries); i++)
        queued += entries[i].position > 0;

    for (HeapEntry *entry; (entry = heap_pop(&heap, 500)); queued--) {
        ck_assert_uint_ge(entry->due, previous);
        previous = entry->due;
    }
    ck_assert_uint_eq(queued, 0);
    VECTOR_CLEAR(heap);
}
