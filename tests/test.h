/* tests/test.h: Check, with tests that register themselves under their file's name. */
#pragma once
#include <check.h>

#include "base/macro.h"
#include "tests/random.h"

void test_register(const char *file, const TTest *test, int rounds);

/* Runs the body once for each _i below rounds: a table's rows, or a property's seeds. */
#define TEST_LOOP(name, rounds)                                           \
    static void name##_fn(int _i);                                        \
    __attribute__((constructor)) static void name##_register(void)        \
    {                                                                     \
        static const TTest test = {#name, name##_fn, __FILE__, __LINE__}; \
        test_register(__FILE__, &test, rounds);                           \
    }                                                                     \
    static void name##_fn(int _i)

#define TEST(name) TEST_LOOP(name, 1)

/* An empty directory of the running test's own, removed after the run. */
const char *test_directory(void);
/* The path of a file in the source tree. */
const char *test_source_path(const char *relative);
