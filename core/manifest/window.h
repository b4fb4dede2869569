/* core/manifest/window.h: when a maintenance window is open. */
#pragma once
#include "core/manifest/config.h"

/* Whether the window is open at that wall-clock time. *ret_change, unless NULL, is the wall-clock
 * time at which the answer next changes. For windows that join up for weeks it is just a time to
 * ask again.
 *
 * The window starts by the local clock and lasts its duration in elapsed time. A start that summer
 * time skips happens an hour later by the clock; one that it repeats happens the first time.
 *
 * It sets TZ in the environment for a moment if the window names a time zone, so call it from the
 * main thread only. */
bool window_is_open(const MaintenanceWindow *window, usec_t realtime, usec_t *ret_change);
