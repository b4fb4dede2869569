/* prober/kinds/stat-version.h: tells whether a file has been written, without reading a clock. */
#pragma once
#include <stdint.h>
#include <sys/stat.h>

/* Every bit depends on the whole date, so any part of the result will do. */
static inline uint32_t stat_version(const struct stat *st)
{
    uint64_t date = (uint64_t)st->st_mtim.tv_sec * 1000000000 + st->st_mtim.tv_nsec;

    return (date ^ date >> 32) * 0x9e3779b97f4a7c15 >> 32;
}
