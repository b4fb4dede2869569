/* core/api/describe.h: units and incidents as JSON, with only what the caller may see. */
#pragma once
#include "core/api/request.h"

/* A moment on the steady clock as a timestamp, going by the wall clock as it is now. */
json_t *describe_moment(const Daemon *daemon, usec_t clock);

/* Why nothing may be changed, or null if blocked is NULL. */
json_t *describe_blocked(const Request *request, const char *blocked);

json_t *describe_unit(const Request *request, const Unit *unit);
json_t *describe_unit_row(const Request *request, const Unit *unit, bool with_probes);
json_t *describe_incident(const Request *request, const Incident *incident);
json_t *describe_hold(const Request *request, const Hold *hold);
