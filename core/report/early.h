/* core/report/early.h: finds what ran early in this boot without being declared. It blocks. */
#pragma once
#include "base/json.h"
#include "core/report/closure.h"

/* It exists from early in the boot until logins open. */
#define NOLOGIN_PATH "/run/nologin"

/* When the early boot ended: at planarian-ready.target, or when logins opened if that was sooner.
 * USEC_INFINITY while neither has happened. */
usec_t early_boot_end(const StartedUnit *units, size_t n);

/* Each adds to findings, an object that maps an item to a sentence about it. root is "" but in
 * tests. */
void early_check_units(const Closure *closure, const StartedUnit *units, size_t n, usec_t end,
                       json_t *findings);
void early_check_processes(const Closure *closure, const char *root, usec_t end, json_t *findings);
/* Generators and udev's helpers are gone before anyone can look, so this goes by their files. */
void early_check_helpers(const Closure *closure, const char *root, json_t *findings);
