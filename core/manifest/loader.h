/* core/manifest/loader.h: the state of one load, which the files in this folder share. */
#pragma once
#include "base/map.h"
#include "core/manifest/config.h"
#include "core/manifest/document.h"
#include "core/manifest/mistake.h"

#define PROBES_MAX 100000

/* A unit, with the places in the YAML that the checks across units point at. */
typedef struct UnitDraft {
    UnitConfig config; /* First, so that the id is the key in a Map. */
    const Node *name;
    const Node *body;
    VECTOR(const Node *) edge_names; /* One for each of config.edges. */
    size_t first_mention;            /* Its own are from here up to end_mention. */
    size_t end_mention;
    size_t index; /* Its place in order of id. */
} UnitDraft;

/* A place that names a unit, which some file must define. */
typedef struct Mention {
    const Node *name;
    UnitDraft *established_by; /* Set if a readiness probe of that unit establishes it. */
} Mention;

struct Loader {
    Config *config;
    Mistakes *mistakes;
    size_t errors;
    bool checking;   /* Warn, and look for the programs that commands name. */
    bool portable;   /* The files are for another machine: look at nothing else on this one. */
    bool incomplete; /* A file could not be read, so a unit that seems missing may not be. */
    bool stopped;    /* A limit was reached. */

    Map units; /* UnitDraft */
    VECTOR(Mention) mentions;
    Map secrets;
    VECTOR(Node *) nodes;
    VECTOR(char *) paths; /* Those that nodes borrow and no caller owns. */
    size_t expanded;
    size_t probes;
    size_t comparisons;
};

void loader_mistake(Loader *loader, const Node *at, const char *format, ...) _printf_(3, 4);
void loader_warn(Loader *loader, const Node *at, const char *format, ...) _printf_(3, 4);

/* Counts bytes that the configuration will occupy. Past the limit it stops the load. */
bool loader_charge(Loader *loader, const Node *at, size_t size);

/* Finds the name that a misspelt one most likely means. Set the first member, then offer names. */
typedef struct Suggestion {
    const char *written;
    const char *best; /* NULL if none is near. */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

/* graph.c: dangling edges, cycles, and the rules for external dependencies. */
void graph_check(Loader *loader);
/* builtin.c: adds the filesystem units that no manifest has defined: those that one names, and
 * if all is set, each that this machine has. */
void builtin_add_units(Loader *loader, const char *journal, bool all);
Storage builtin_storage(const char *id);
