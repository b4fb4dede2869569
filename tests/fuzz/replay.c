/* tests/fuzz/replay.c: runs each target on its seeds, with any compiler, so that none rots.
 *
 * A target none of whose seeds is valid would fuzz no more than the first check in its way. */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"

int main(void)
{
    unsigned passed = 0, failed = 0;

    fuzz_start();
    for (const Target *const *target = targets; *target; target++) {
        _cleanup_(seedbed_done) Seedbed bed = {0};
        bool any_valid = false;

        (*target)->sow(&bed);
        VECTOR_FOREACH(input, bed.inputs)
            any_valid |= (*target)->run(buffer_text(input), input->size);
        if (!any_valid)
            printf("no seed of the fuzz target %s is valid\n", (*target)->name);
        passed += any_valid;
        failed += !any_valid;
    }
    printf("fuzz: %u passed, %u failed, 0 skipped\n", passed, failed);
    return failed > 0;
}
