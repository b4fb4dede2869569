/* core/places.h: where an instance keeps its files. */
#pragma once
#include "base/macro.h"

typedef struct Places {
    char *home; /* NULL for the system instance. */
    char *config;
    char *settings;
    char *units;
    char *state;
    char *journal;
    char *desired; /* The accepted external manifest. */
    char *run;
    char *socket;
} Places;

/* home is the --home option; if NULL, $PLANARIAN_HOME; if that is unset, the system's places. */
void places_init(Places *places, const char *home);
void places_done(Places *places);

/* The path of a helper program: beside the running one in a build tree, else where installed. */
char *places_helper(const char *name);
