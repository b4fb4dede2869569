/* cli/units.h: the daemon's status as tables, for `status` and `watch`. */
#pragma once
#include "base/time-util.h"
#include "cli/render.h"

/* A duration in milliseconds under that key, to the second; "" if there is none. */
ShortText units_format_age(const json_t *object, const char *key);

/* The counts, and a line for each thing that keeps the daemon from repairing. Returns how many. */
size_t units_show_summary(const json_t *status);
Table *units_table(const json_t *rows);
void units_show_probes(const json_t *probes);
Table *units_incident_table(const json_t *incidents);
