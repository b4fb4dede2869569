/* core/daemon/inspection.h: makes the boot report: the core at once, the closure through an agent.
 */
#pragma once
#include "base/json.h"
#include "core/daemon/daemon.h"

typedef struct Inspection Inspection;

Inspection *inspection_new(Daemon *daemon);
void inspection_free(Inspection *inspection);

/* Does whatever is due. */
void inspection_advance(Inspection *inspection);
/* Whether the closure has had its first check, or needs none. */
bool inspection_has_looked(const Inspection *inspection);
json_t *inspection_describe(const Inspection *inspection, ExitStatus *ret_status);
