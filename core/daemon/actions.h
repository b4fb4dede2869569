/* core/daemon/actions.h: carries out the model's repairs, stops, starts and notices, each once its
 * records are durable, and tells the model how they ended. */
#pragma once
#include "core/daemon/daemon.h"

typedef struct Actions Actions;

/* Adopts the agents that an earlier daemon left. */
Actions *actions_new(Daemon *daemon);
/* Agents run on. Accepts and returns NULL. */
Actions *actions_free(Actions *actions);

void actions_queue(Actions *actions, const Effect *effect);

/* Whether a notice is on its way that could not be taken up again after a restart. */
bool actions_busy(const Actions *actions);
