/* core/daemon/services.h: ties units to the service managers that run them. */
#pragma once
#include "core/daemon/daemon.h"
#include "core/observe/systemd.h"

typedef struct Services Services;

Services *services_new(Daemon *daemon);
/* Every unit must have been unwatched. Accepts and returns NULL. */
Services *services_free(Services *services);

void services_watch(Services *services, Unit *unit);
void services_unwatch(Services *services, Unit *unit);
/* Lets go of the managers of users who have no unit any more. */
void services_sweep(Services *services);

/* As service_job_start(), on the unit's own manager. done also runs if that manager goes. */
int services_start_job(Services *services, const Unit *unit, ServiceVerb verb, ServiceJobDone done,
                       void *userdata);
