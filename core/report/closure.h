/* core/report/closure.h: what a generation declares may run early in a boot. Zeroed means empty.
 *
 * These follow symbolic links, so they may wait on a mount. */
#pragma once
#include "base/map.h"
#include "core/observe/systemd-list.h"

typedef struct Closure {
    Map paths;
    char **unit_patterns;
} Closure;

/* An absolute path of a file or folder, a unit's name or a pattern for names, or a comment. */
void closure_add(Closure *closure, const char *line);
int closure_add_file(Closure *closure, const char *path);
void closure_done(Closure *closure);

bool closure_has_path(const Closure *closure, const char *path);
/* Also true of what the kernel reports and nobody starts: devices, and most mounts and slices. */
bool closure_has_unit(const Closure *closure, const StartedUnit *unit);
