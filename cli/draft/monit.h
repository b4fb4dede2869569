/* cli/draft/monit.h: turns Monit's checks into units. */
#pragma once
#include "cli/draft/monitrc.h"

/* Negative errno if the file cannot be read. */
int monit_import(const char *path, Draft *draft);

/* The rest is shared among the monit*.c files. */

/* In the order of check_types in monit.c. */
typedef enum CheckType {
    CHECK_PROCESS,
    CHECK_PROGRAM,
    CHECK_HOST,
    CHECK_FILE,
    CHECK_DIRECTORY,
    CHECK_FIFO,
    CHECK_FILESYSTEM,
    CHECK_NETWORK,
    CHECK_SYSTEM,
} CheckType;

/* What the tests of a check are about. */
typedef struct Subject {
    CheckType type;
    const char *host;
    json_t *probe; /* That it exists, which other probes build on. NULL if that cannot be asked. */
    bool verify_tls; /* By "set ssl". */
    Draft *draft;
} Subject;

/* Takes what follows a check's name. */
json_t *monit_existence_probe(const Subject *subject, Statement *statement);

/* Both turn what stands between "if" and "then", less its cycles, into a probe and a name for it.
 * NULL if there is no such probe. */
json_t *monit_test_probe(const Subject *subject, Statement *test, const char **ret_name);
json_t *monit_connection_probe(const Subject *subject, Statement *test, const char **ret_name);

/* Whether the test fails when the subject exists or exits with 0, which no probe can. */
bool monit_test_is_inverse(Statement test);

/* Cuts "3 cycles" or "3 times 5 cycles" off the end of a test, as a fail_after; or is NULL. */
json_t *monit_cycles(Statement *test);
/* Takes a number and its unit of time, as a manifest's duration. */
json_t *monit_duration(Statement *statement);
/* Takes "= PATTERN" or "!= PATTERN". A match must pass if the test fails without one. */
bool monit_content(Statement *statement, json_t *probe, char passes_on);
/* Sets *verify if the block of options says. Returns whether that is all it says. */
bool monit_read_tls_options(const char *options, bool *verify);
