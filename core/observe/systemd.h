/* core/observe/systemd.h: watches and drives the units of one service manager, never blocking.
 *
 * Callbacks run from the loop, never from inside these calls. They may use any of the calls but
 * service_manager_free(). SIGCHLD must be blocked. */
#pragma once
#include <sys/types.h>
#include <systemd/sd-event.h>

#include "core/model/service.h"

#define SYSTEM_MANAGER ((uid_t)-1)

typedef struct ServiceManager ServiceManager;
typedef struct ServiceWatch ServiceWatch;

/* Either may be NULL. */
typedef struct ServiceManagerEvents {
    void (*shutdown)(bool in_progress, void *userdata);
    /* A job ended, on any unit. These come in bursts. */
    void (*activity)(void *userdata);
    void *userdata;
} ServiceManagerEvents;

/* The manager of that user, or SYSTEM_MANAGER. It connects at the first watch, and again whenever
 * it must. To hear of a shutdown with nothing else to watch, watch "shutdown.target". */
ServiceManager *service_manager_new(sd_event *event, uid_t uid, ServiceManagerEvents events);
/* Frees its watches and forgets its jobs, calling nothing back. Accepts and returns NULL. */
ServiceManager *service_manager_free(ServiceManager *manager);

/* state is borrowed until return. */
typedef void (*ServiceChanged)(const ServiceState *state, void *userdata);

/* Reports the unit's state once it is known, and then each change. Until then, take it to be
 * SERVICE_UNOBSERVED. The name may be an alias, and may be watched more than once. To keep what is
 * known of a unit across a reload, add the new watch and free the old in one turn of the loop. */
ServiceWatch *service_watch_new(ServiceManager *manager, const char *name, ServiceChanged changed,
                                void *userdata);
/* Accepts and returns NULL. */
ServiceWatch *service_watch_free(ServiceWatch *watch);

typedef enum ServiceVerb {
    SERVICE_RESTART, /* Starts a unit that is down. Like a start, it resets the start limit. */
    SERVICE_RELOAD,
    SERVICE_START,
    SERVICE_STOP, /* The only verb that overrides a job that someone else has queued. */
} ServiceVerb;

/* failure is NULL if the job succeeded, else a phrase for people, borrowed until return. */
typedef void (*ServiceJobDone)(const char *failure, void *userdata);

/* Returns 0, or -ENOTCONN if the manager is out of reach. done runs once, when the job ends or the
 * connection is lost. There is no time limit but the unit's own. */
int service_job_start(ServiceManager *manager, const char *name, ServiceVerb verb,
                      ServiceJobDone done, void *userdata);
