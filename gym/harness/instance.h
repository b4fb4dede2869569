/* gym/harness/instance.h: a real daemon in the scenario's directory, seen as a user sees it.
 *
 * The queries run `planarian`, so they serve in any instance that $PLANARIAN_HOME names. */
#pragma once
#include "gym/harness/shell.h"

/* A quick tick, no built-in units, no overload, and every notice appended to the file "notices".
 * more is further YAML at the top level, or NULL. */
void instance_settings(const char *more);
/* Writes config/units.d/units.yaml. */
void instance_manifest(const char *format, ...) _printf_(1, 2);

/* Starts planariad, with instance_settings(NULL) if there are none, and waits until it answers. */
pid_t instance_start(void);
/* Fails the scenario unless the daemon stops cleanly. */
void instance_stop(pid_t daemon);

/* These give NULL, or "", where there is no such thing. */
json_t *unit_json(const char *id);
const char *unit_status(const char *id);
const char *unit_verdict(const char *id);
/* The open or cooling incident on that target. */
json_t *incident_on(const char *target);

#define await_status(id, wanted) eventually(30, streq(unit_status(id), wanted))
#define await_verdict(id, wanted) eventually(30, streq(unit_verdict(id), wanted))

/* How many notices of that event, or of any if it is NULL, the notify command has been given. */
size_t notice_count(const char *event);
