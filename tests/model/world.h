/* tests/model/world.h: a machine of make-believe services around the real model and journal.
 *
 * The clock and the disk are fake. Whenever the model orders a repair, the world checks it against
 * its own account of what the model has been told, and fails the test if it was not warranted. */
#pragma once
#include "core/model/model.h"
#include "core/store/store.h"
#include "tests/journal/fake-disk.h"
#include "tests/test.h"

#define SECONDS(n) ((usec_t)((n)*USEC_PER_SEC))

typedef enum Ailment {
    WELL,
    SICK,       /* Its probes fail until it is restarted. */
    HUNG,       /* They time out until it is restarted. */
    BROKEN,     /* They fail, and no restart helps. */
    SILENT,     /* They time out, and no restart helps. */
    UNASKABLE,  /* They end in errors. */
    UNRESOLVED, /* They fail in name resolution. */
    SLOW,       /* They warn. */
    AILMENT_COUNT,
} Ailment;

typedef struct Service {
    char *id;
    Ailment ailment;
    const char *only_probe; /* If set, the ailment shows in this probe alone. */
    ServicePhase phase;
    uint64_t invocation;
    usec_t started_at;
    bool repair_hangs;
    VECTOR(usec_t) repairs; /* When each that ran was ordered, by the time awake. */
    size_t repairs_forgiven;

    /* What the model has been told. */
    unsigned watched;
    unsigned asked;
    Outcome last_outcome;
    usec_t last_asked_at;
    unsigned timeouts;
    usec_t troubled_since;
} Service;

typedef struct Pending Pending;

typedef struct World {
    uint64_t seed;
    Random random;
    usec_t boottime;
    usec_t realtime;
    usec_t awake;
    unsigned boot;
    FakeDisk *disk;
    Config *config;
    Conditions conditions;
    bool overloaded;
    bool notices_fail;
    usec_t notice_timeout; /* A failing one hangs for this long, and may get through at its end. */
    const char *refused_notices; /* Those that hold this text fail in any case. */
    Map services;
    VECTOR(Pending) pending;
    uint64_t last_acted_on; /* The id of the last repair that ran. */
    char **notices;         /* "EVENT TARGET", as they arrived. */

    /* The daemon's, and lost with it. */
    State state;
    Sink sink;
    Store *store;
    Model *model;
    bool canary_calm;
    bool person_asks;
} World;

extern const Actor administrator;

World *world_new(uint64_t seed, const char *manifest);
World *world_free(World *world);
DEFINE_CLEANUP(World *, world_free);

/* Lets time pass, with all that happens in it. */
void world_run(World *world, usec_t duration);
/* Kills the daemon, or also cuts the power and boots anew, and starts it again. */
void world_crash(World *world, bool reboot);
void world_suspend(World *world, usec_t duration);
void world_reload(World *world, const char *manifest);

/* The model with its time set, for a person's request. */
Model *world_model(World *world);
Unit *world_unit(World *world, const char *id);
Service *world_service(World *world, const char *id);
void world_set_phase(World *world, const char *id, ServicePhase phase);
void world_clear(World *world, const char *id);
void world_repair_by_hand(World *world, const char *id);

/* The notices so far, separated by commas. It holds until the next call. */
const char *world_notices(const World *world);
