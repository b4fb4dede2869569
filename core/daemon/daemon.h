/* core/daemon/daemon.h: joins the model to the world. Observations go in, records go to the
 * journal, and effects run once those are durable; all on one loop that waits for nothing. */
#pragma once
#include <systemd/sd-event.h>

#include "core/api/actor.h"
#include "core/model/model.h"
#include "core/observe/conditions.h"
#include "core/store/store.h"
#include "core/targets.h"
#include "prober/pool.h"

/* durable is false if the journal could not take the records, or the daemon is stopping. */
typedef void (*WhenDurable)(bool durable, void *userdata);

typedef struct Awaiting {
    uint64_t seq;
    usec_t since;
    WhenDurable run;
    void *userdata;
} Awaiting;

/* The last writing of metrics.prom. */
typedef struct MetricsFile {
    usec_t written_at;
    usec_t took;
    uint64_t seq;
    bool failing;
} MetricsFile;

/* What passes from one Daemon to the next in the same process. */
typedef struct Legacy {
    int listener;   /* The socket; opened if it is -1. */
    Config *config; /* Loaded if it is NULL. */
} Legacy;

typedef struct Daemon {
    const Places *places;
    Legacy *legacy;
    sd_event *event;
    Config *config;
    Administrators administrators;

    State state;
    Sink sink; /* Reach it through daemon_sink(), which sets its time. */
    Store *store;
    Model *model; /* And this through daemon_model(), to report anything. */
    VECTOR(Awaiting) awaiting;
    bool new_boot; /* This is the first daemon of this boot. */
    /* Why the running program cannot be trusted to change anything, or NULL. */
    const char *distrusted;

    ProbePool *pool;
    ConditionsObserver *conditions;
    struct Probing *probing;
    struct Services *services;
    struct Actions *actions;
    struct Reloader *reloader;
    struct Server *server;
    struct Changes *changes;
    struct Reports *reports;
    MetricsFile metrics;

    sd_event_source *settler;
    sd_event_source *timer;
    sd_event_source *signals[3];
    uint64_t ticks;
    usec_t next_tick;
    usec_t last_tick;
    usec_t tick_work;  /* How long the last tick kept the loop. */
    usec_t rest_until; /* No settling before then. */
    usec_t stop_by;    /* Set once it has been told to stop. */
    bool reopen;       /* It is stopping only to start afresh, on a recovered journal. */
} Daemon;

/* Logs what is wrong. The legacy outlasts the daemon, and is the caller's to free. */
ExitStatus daemon_new(const Places *places, Legacy *legacy, Daemon **ret);
Daemon *daemon_free(Daemon *daemon);

/* Both bring the time up to date, and have the model settle once the caller is done. */
Sink *daemon_sink(Daemon *daemon);
Model *daemon_model(Daemon *daemon);

/* Brings every status up to date at once, for a caller that is about to read them. */
void daemon_refresh(Daemon *daemon);
/* Asks for a tick ahead of its time. A storm of these causes a few ticks a second. */
void daemon_tick_soon(Daemon *daemon);

/* Calls back, later and in order, once all that has been recorded so far is durable. */
void daemon_when_durable(Daemon *daemon, WhenDurable run, void *userdata);

/* Takes a new configuration, and frees the old. */
void daemon_configure(Daemon *daemon, Config *config, const Actor *actor);

/* Whether the journal, or the boot report, shows an Integrity failure that still stands. */
bool daemon_integrity_failed(const Daemon *daemon);

/* Ends the loop, to start afresh on the same socket. For after store_recover(). */
void daemon_reopen(Daemon *daemon);
