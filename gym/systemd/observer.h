/* gym/systemd/observer.h: runs the daemon's view of systemd alone in a guest, to see all it says.
 */
#pragma once
#include "gym/repair/bed.h"

/* Starts "gym tool observe ARGUMENTS" under the prefix, ending any earlier one. The arguments are
 * the manager ("system" or a uid), and the units to watch. */
void observer_start(const char *prefix, const char *arguments);
void observer_stop(void);
/* Has it run "restart NAME.service" or the like, and returns how that ended. */
const char *observer_job(const char *verb, const char *name);

/* Everything that it has printed, a line a change: "NAME.service dead: killed by SIGKILL". */
const char *observer_log(void);
/* The rest of the last line about NAME.service. */
const char *observer_latest(const char *name);

#define await_phase(name, text) eventually(20, startswith(observer_latest(name), text))
