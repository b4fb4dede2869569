/* gym/soak/census.h: counts what a daemon holds, or has left behind. */
#pragma once
#include <sys/types.h>

#include "base/macro.h"

/* X(ID, name, how much it may grow without a leak: spare workers and the allocator come and go) */
#define GAUGES(X)                                                 \
    X(DAEMON_MEMORY, "the daemon's own memory, KiB", 3072)        \
    X(DAEMON_DESCRIPTORS, "its descriptors", 48)                  \
    X(DAEMON_THREADS, "its threads", 0)                           \
    X(WORKER_MEMORY, "the largest worker's memory, KiB", 1024)    \
    X(WORKER_DESCRIPTORS, "the most descriptors in a worker", 16) \
    X(PROCESSES, "processes in the scenario", 16)                 \
    X(CGROUPS, "cgroups", 36)                                     \
    X(FILES, "files of the daemon's", 2)

#define AS_ENUM(id, ...) GAUGE_##id,
typedef enum Gauge {
    GAUGES(AS_ENUM) GAUGE_COUNT
} Gauge;
#undef AS_ENUM

typedef struct Census {
    uint64_t of[GAUGE_COUNT];
} Census;

/* Memory is what no file backs, which other programs on the machine cannot sway. */
Census census_take(pid_t daemon);

typedef struct Workers {
    pid_t pids[512];
    size_t n;
} Workers;

/* Every sandboxed process, or only those without supplementary groups. */
Workers census_workers(bool with_groups_too);
