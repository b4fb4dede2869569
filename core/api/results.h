/* core/api/results.h: what `probe run` answers, whether the daemon ran the probes or the command.
 */
#pragma once
#include "base/json.h"
#include "core/exit-status.h"
#include "prober/probe.h"

typedef struct Results Results;

/* Takes the {"results": […]} object. */
typedef void (*ResultsDone)(ExitStatus status, json_t *results, void *userdata);

Results *results_new(ResultsDone done, void *userdata);

/* Keeps a place in the list. Returns the userdata for results_collect(), which fills it. */
void *results_expect(Results *results, const char *unit, const char *probe);
void results_collect(const ProbeResult *result, void *place);

/* No more are expected. done runs, and the list is freed, once all have come; perhaps at once. */
void results_close(Results *results);

/* For every duration in the socket's answers. */
json_t *json_milliseconds(usec_t duration);
