/* core/model/service.h: what a service manager says of a unit, as the model needs it. */
#pragma once
#include "base/time-util.h"

typedef enum ServicePhase {
    SERVICE_UNOBSERVED, /* The manager cannot be reached, or has not answered yet. */
    SERVICE_MISSING,    /* It has no such unit, or cannot load it. */
    SERVICE_ACTIVE,     /* Also while it reloads. */
    SERVICE_QUEUED,     /* Its start job is waiting for others. */
    SERVICE_ACTIVATING,
    SERVICE_DEACTIVATING, /* On its way down, perhaps to be restarted; why is not known yet. */
    SERVICE_AUTO_RESTART, /* It died, and the manager is about to start it again. */
    SERVICE_DEAD,         /* It ended, or failed to start, and nobody asked it to. */
    SERVICE_STOPPED,      /* Stopped by someone, masked, finished, never started, or in doubt. */
    SERVICE_PULLED_DOWN,  /* Stopped, or not started, because a dependency failed. */
} ServicePhase;

typedef struct ServiceState {
    ServicePhase phase;
    /* Differs after each start, also across boots; 0 if it never ran. */
    uint64_t invocation;
    usec_t running_for; /* While active. */
    const char *detail; /* For people: "killed by SIGKILL", "start limit hit". May be NULL. */
    const char *name;   /* Its own name, where it was asked for by an alias. May be NULL. */
    char **requires;    /* The units in its Requires= and BindsTo=, by their own names. */
} ServiceState;
