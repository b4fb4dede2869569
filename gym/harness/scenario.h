/* gym/harness/scenario.h: declares scenarios and says how they end.
 *
 * Each scenario is a process of its own, the first in new pid, mount and network namespaces with
 * only loopback. It starts in an empty directory that is also $PLANARIAN_HOME, with the built
 * programs on $PATH. Whatever it starts, mounts or allocates goes when it ends, so it frees
 * nothing. Its output is shown only if it fails. */
#pragma once
#include "base/time-util.h"

typedef enum Suite {
    SUITE_QUICK, /* ./dev test */
    SUITE_VM,    /* ./dev gym vm */
    SUITE_BENCH, /* ./dev bench: one at a time, with the output shown */
    SUITE_SOAK,  /* ./dev gym soak: the same, and with no limit on their time */
} Suite;

typedef struct Scenario {
    const char *name;
    const char *file;
    void (*run)(void);
    Suite suite;
    unsigned seconds_max; /* 90 if left out. */
    bool needs_root;
    bool alone; /* It loads the machine, or cannot bear a loaded one. */
    /* Runs once, before any scenario and outside their namespaces: builds a guest image, say. */
    void (*prepare)(void);
} Scenario;

void scenario_register(const Scenario *scenario);

#define SCENARIO(id, ...)                                                                   \
    static void id(void);                                                                   \
    __attribute__((constructor)) static void id##_register(void)                            \
    {                                                                                       \
        static const Scenario it = {.name = #id, .file = __FILE__, .run = id, __VA_ARGS__}; \
        scenario_register(&it);                                                             \
    }                                                                                       \
    static void id(void)

/* A helper program, run as "gym tool NAME ARGUMENT…" from a probe, a unit or a guest. */
typedef int (*ToolMain)(int argc, char **argv);
void tool_register(const char *name, ToolMain main);

#define TOOL(id)                                                 \
    static int id(int argc, char **argv);                        \
    __attribute__((constructor)) static void id##_register(void) \
    {                                                            \
        tool_register(#id, id);                                  \
    }                                                            \
    static int id(int argc, char **argv)

enum {
    EXIT_SKIPPED = 77
};

_Noreturn void fail_at(const char *file, int line, const char *format, ...) _printf_(3, 4);
_Noreturn void skip(const char *format, ...) _printf_(1, 2);

#define fail(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define expect(condition) ((condition) ? (void)0 : fail("expected %s", #condition))
#define expectf(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

#define expect_text(actual, wanted) check_text(__FILE__, __LINE__, actual, wanted, true)
#define expect_contains(actual, wanted) check_text(__FILE__, __LINE__, actual, wanted, false)
void check_text(const char *file, int line, const char *actual, const char *wanted, bool whole);

void sleep_ms(unsigned milliseconds);

/* Polls until the condition holds. The limit is a bound on waiting, never a measure of speed. */
#define eventually(seconds, condition)                                                         \
    for (usec_t limit_ = clock_now(CLOCK_MONOTONIC) + (seconds)*USEC_PER_SEC; !(condition);    \
         sleep_ms(50))                                                                         \
    expectf(clock_now(CLOCK_MONOTONIC) < limit_, "still not so after %ds: %s", (int)(seconds), \
            #condition)

/* Polls for that long, and fails if the condition ever does not hold. */
#define throughout(seconds, condition)                                        \
    for (usec_t limit_ = clock_now(CLOCK_MONOTONIC) + (seconds)*USEC_PER_SEC; \
         clock_now(CLOCK_MONOTONIC) < limit_; sleep_ms(100))                  \
    expect(condition)

/* Absolute paths: the scenario's directory, the source and build trees, and a cache that lasts. */
const char *gym_home(void);
const char *gym_source(void);
const char *gym_build(void);
const char *gym_cache(void);
