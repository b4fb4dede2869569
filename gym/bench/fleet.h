/* gym/bench/fleet.h: a real daemon with any number of like units, which are probed only when
 * asked, so that each timing holds the same work however busy the machine is. */
#pragma once
#include "core/model/sink.h"
#include "gym/bench/sheet.h"

#define FLEET_BENCH(id) SCENARIO(id, .suite = SUITE_BENCH, .needs_root = true, .seconds_max = 900)

#define FLEET_UNIT "service:u%05u"

typedef enum Shape {
    SHAPE_FLAT,
    SHAPE_CHAIN,   /* Each unit requires the next. */
    SHAPE_FAN_IN,  /* All require the last. */
    SHAPE_FAN_OUT, /* The first requires all. */
    SHAPE_LAYERS,  /* Each requires all FLEET_LAYER units of the next layer. */
} Shape;

enum {
    FLEET_LAYER = 30
};

typedef struct Fleet {
    unsigned units;
    Shape shape;
    bool file_each;       /* A manifest for each unit. */
    const char *probe;    /* Its keys. If left out, it passes as fleet_set_health() says. */
    const char *keys;     /* Further ones for each unit. */
    const char *settings; /* Further YAML. */
    const char *tick;     /* An hour if left out. */
} Fleet;

typedef struct FleetSize {
    unsigned units;
    const char *name;
} FleetSize;

/* 10, 1,000 and 10,000, and then one without a name. */
extern const FleetSize fleet_sizes[];

/* Notices go to a port where nothing listens, and so pile up. */
void fleet_configure(Fleet fleet);
void fleet_set_health(bool healthy);

/* Adds to the journal of a daemon that is not running, as an earlier daemon might have. */
void fleet_seed_journal(void (*seed)(Sink *sink, unsigned units), unsigned units);
/* A seed: each unit is held for a day, and every tenth is suppressed. */
void fleet_restrain(Sink *sink, unsigned units);

/* Has the stopwatch follow it, and returns once it answers. */
pid_t fleet_start(void);
void fleet_stop(void);
/* Removes the configuration and the journal of a daemon that has stopped. */
void fleet_erase(void);

/* Runs a shell command with its output discarded. It may report ill health, but must work. */
void fleet_run(const char *command);
/* Runs every probe that often. */
void fleet_probe(unsigned rounds);
/* Fails the scenario unless that many units have the status. */
void fleet_expect(unsigned units, const char *status);
