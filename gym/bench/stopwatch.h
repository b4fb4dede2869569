/* gym/bench/stopwatch.h: times a command or an event by what holds up on a busy machine: the CPU
 * that it takes, and how much of that the daemon's loop spends without a look at its socket. */
#pragma once
#include "gym/harness/shell.h"

/* In milliseconds. */
typedef struct Timing {
    double cpu;  /* Of the commands that were run, the daemon, and all its children. */
    double held; /* Good to one tick of the kernel's scheduler, which is 4 ms on Debian. */
} Timing;

/* Names the daemon to follow, or 0. It may change while the stopwatch runs. */
void stopwatch_follow(pid_t daemon);

void stopwatch_start(void);
/* Waits until the daemon has done all that it was set off on. */
Timing stopwatch_stop(void);
/* For a daemon that never comes to rest. */
Timing stopwatch_stop_now(void);

#define TIME(...) (stopwatch_start(), (__VA_ARGS__), stopwatch_stop())
