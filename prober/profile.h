/* prober/profile.h: the sandbox that a probe needs. Probes with the same profile share workers. */
#pragma once
#include "base/map.h"
#include "prober/probe.h"

typedef struct Profile {
    char *key;
    char **arguments; /* For sandbox_start(). */
    /* It shows parts of the machine's /tmp, which may since have been made or replaced. */
    bool perishable;
    unsigned references;
    unsigned probes; /* Those that have not been freed; the pool counts them. */
} Profile;

/* Returns a reference to the profile in the map, adding it if need be. */
Profile *profile_get(Map *profiles, const ProbeSpec *spec, const char *user);
void profile_unref(Map *profiles, Profile *profile);
