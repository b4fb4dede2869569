/* tests/model/seeds.h: which seeds a simulator runs.
 *
 * SIMULATION_SEED=N replays one seed, and with SIMULATION_RUNS=M runs M seeds from there. */
#pragma once
#include <inttypes.h>
#include <malloc.h>

#include "base/parse.h"
#include "tests/test.h"

/* Check's own assertions each cost a write, which millions of steps cannot afford. */
#define SEED_INSIST(seed, condition, format, ...) \
    if (!(condition))                             \
    ck_abort_msg("seed %" PRIu64 ": " format, seed, ##__VA_ARGS__)

typedef struct Seeds {
    uint64_t first;
    uint64_t count;
} Seeds;

static inline Seeds seeds_choose(uint64_t usual_count)
{
    Seeds seeds = {0, usual_count};

    /* Handing each fake disk back to the kernel would take a fifth of the time. */
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    if (parse_u64(getenv("SIMULATION_SEED"), &seeds.first) == 0)
        seeds.count = 1;
    parse_u64(getenv("SIMULATION_RUNS"), &seeds.count);
    return seeds;
}
