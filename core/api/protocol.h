/* core/api/protocol.h: what both ends of the socket agree on.
 *
 * A client sends one line, {"method": …, "params": {…}}. The daemon sends blank lines while it
 * works, then {"exit": STATUS} and the result on a line each, or {"exit": STATUS, "error": …}
 * alone, and hangs up. */
#pragma once
#include "base/time-util.h"

#define API_KEEPALIVE (5 * USEC_PER_SEC)

/* With "rows": true, the status method gives each unit as an array of these: what a table shows.
 * That takes a third of the time that objects do, on either side. */
enum {
    ROW_ID,
    ROW_STATUS,
    ROW_FOR_MS,
    ROW_RECENT,      /* The worst result of any Readiness probe at each step back from now. */
    ROW_DURATION_US, /* Of the slowest probe. */
    ROW_DETAIL,
    ROW_CAUSE,
    ROW_VERDICT,
    ROW_PROBES, /* Only if a unit was named. */
};

/* The first letters of the outcomes, from best to worst: pass, warn, the three Unknowns, fail. */
#define API_OUTCOME_LETTERS "pwaetf"

/* Both take a path of any length, and return 0 or negative errno. */
int api_socket_bind(int fd, const char *path);
int api_socket_connect(int fd, const char *path);
