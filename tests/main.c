/* Runs every unit test. CK_RUN_SUITE=test-heap picks one file; CK_RUN_CASE picks one test. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "tests/test.h"

static SRunner *runner;
static char scratch[] = "/tmp/planarian-unit.XXXXXX";

void test_register(const char *file, const TTest *test, int rounds)
{
    static const char *current_file;
    static Suite *suite;
    static char names[256][64];
    static size_t n_names;

    if (!runner)
        runner = srunner_create(NULL);
    if (!streq(file, current_file)) {
        const char *name = strrchr(file, '/') + 1;

        assert(n_names < ELEMENTSOF(names));
        snprintf(names[n_names], sizeof names[0], "%.*s", (int)strcspn(name, "."), name);
        suite = suite_create(names[n_names++]);
        srunner_add_suite(runner, suite);
        current_file = file;
    }

    TCase *tcase = tcase_create(test->name);
    tcase_set_timeout(tcase, 120);
    tcase_add_loop_test(tcase, test, 0, rounds);
    suite_add_tcase(suite, tcase);
}

const char *test_directory(void)
{
    static char path[PATH_MAX];

    if (!*path) {
        snprintf(path, sizeof path, "%s/XXXXXX", scratch);
        ck_assert(mkdtemp(path));
    }
    return path;
}

const char *test_source_path(const char *relative)
{
    static char path[PATH_MAX];
    const char *source = getenv("PLANARIAN_SOURCE");

    snprintf(path, sizeof path, "%s/%s", source ? source : ".", relative);
    return path;
}

int main(void)
{
    if (!mkdtemp(scratch))
        return EXIT_FAILURE;

    log_set_threshold(LOG_CRIT);
    srunner_run_all(runner, CK_SILENT);

    int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
    if (failed > 0)
        srunner_print(runner, CK_NORMAL);
    printf("unit: %d passed, %d failed, 0 skipped\n", run - failed, failed);
    srunner_free(runner);
    directory_remove(scratch);
    return failed > 0 || run == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
