/* gym/probes/cases.h: runs a table of probes through "planarian probe run" and checks each. */
#pragma once
#include "gym/servers/servers.h"

typedef struct ProbeCase {
    const char *keys;    /* The inside of the probe's {…}; "$HOME" is the scenario's directory. */
    const char *outcome; /* With "/PHASE" where that matters. */
    const char *detail;  /* These two are parts of the result's, where given. */
    const char *output;
    const char *absent; /* Must be in neither. */
    bool truncated;
} ProbeCase;

/* Probes that set no timeout get a long one. Returns the results, in the table's order. */
json_t *cases_check(const ProbeCase *cases, size_t n);

/* A member of the unit's first probe in a running daemon's status, or NULL. */
const char *first_probe(const char *unit, const char *member);

#define CHECK_CASES(...)                          \
    ({                                            \
        const ProbeCase cases_[] = {__VA_ARGS__}; \
        cases_check(cases_, ELEMENTSOF(cases_));  \
    })
