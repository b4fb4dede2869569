/* gym/soak/soak.h: what the long runs share.
 *
 * SOAK_SEED repeats a run's choices, though not its timing. SOAK_SECONDS and SOAK_KILLS set the
 * lengths of the long runs; their short versions in the ordinary gym ignore both. */
#pragma once
#include "gym/harness/instance.h"
#include "tests/random.h"

/* Call it first. It returns in a child, for which the first process stays behind as init: that
 * reaps orphans, and after a failure shows the seed and the end of the daemon's log. */
Random soak_begin(void);
/* The number in that environment variable, if it is set. */
uint64_t soak_setting(const char *variable, uint64_t usual);

/* Starts planariad with its output in the file "log", and does not wait for it. */
pid_t soak_spawn_daemon(void);
/* Forks. The child gets a stream of random numbers of its own, and ends with _exit(). */
pid_t soak_fork(Random *random);

/* A new connection to the daemon, or -1. */
int soak_connect(void);

enum {
    NOT_SENT = -1,
    NOT_ANSWERED = -2,
};

/* Sends a request whose params are that JSON. Returns the answer's exit status, or the above. */
int soak_ask(const char *method, const char *params_format, ...) _printf_(2, 3);
