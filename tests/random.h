/* tests/random.h: SplitMix64, so that a seed replays the same run on every machine. */
#pragma once
#include "base/macro.h"

typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15;

    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

static inline uint64_t random_below(Random *random, uint64_t bound)
{
    return bound > 0 ? random_next(random) % bound : 0;
}

static inline bool random_chance(Random *random, unsigned percent)
{
    return random_below(random, 100) < percent;
}
