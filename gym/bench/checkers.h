/* gym/bench/checkers.h: gives the same work to planarian, its peers, and a bare loop. */
#pragma once
#include "gym/servers/servers.h"

enum {
    STUCK_PORT = 7000
};

/* So many probes of each sort a round, against nginx_start(). */
typedef struct Load {
    unsigned stuck; /* HTTP, to STUCK_PORT. They come first. */
    unsigned http;
    unsigned tcp;
    unsigned https;
    unsigned commands;
    unsigned seconds;       /* Between rounds; 1 if left out. */
    unsigned timeout;       /* In seconds; 10 if left out. */
    const char *stuck_host; /* 127.0.0.1 if left out. */
    const char *ca_file;    /* For planarian and blackbox_exporter. */
    bool libcurl;           /* The floor leaves HTTP to libcurl. */
} Load;

typedef enum Checker {
    PLANARIAN,
    MONIT,
    BLACKBOX,
    HAPROXY,
    FLOOR, /* The system calls and nothing else; one sort at a time. */
    CHECKER_COUNT,
} Checker;

extern const char *const checker_names[CHECKER_COUNT];

typedef struct Running {
    Checker checker;
    usec_t launched; /* After its configuration was written. */
    pid_t pid;
    pid_t scraper; /* blackbox_exporter probes only when it is asked. */
} Running;

/* Its verdicts go to verdicts.log, except for planarian's. */
Running checker_start(Checker checker, Load load);
void checker_stop(Running running);

typedef struct Cost {
    double cpu;       /* Microseconds a probe. */
    double first_cpu; /* The part of that spent in the first process. */
} Cost;

/* Measures whole rounds after the first two, and fails unless the checker found everything healthy.
 */
Cost checker_measure(Running running, Load load, unsigned rounds);

/* Bytes of PSS in all its processes: the mean over a second, in a round and out of it. */
double checker_memory(Running running);
