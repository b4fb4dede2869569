/* core/observe/systemd-list.h: asks the system's service manager what it has started, and when. */
#pragma once
#include <systemd/sd-event.h>

#include "base/time-util.h"

typedef struct StartedUnit {
    char *name;
    char *fragment_path; /* Its unit file; NULL or "" if it has none. */
    char *source_path;   /* What a generator made that file from; likewise. */
    bool transient;
    /* On CLOCK_MONOTONIC, of its latest start. active_at is 0 if it never got that far. */
    usec_t started_at;
    usec_t active_at;
} StartedUnit;

typedef struct UnitListing UnitListing;

/* error is 0 or negative errno. units is borrowed until the listing is freed, which done may do. */
typedef void (*UnitListingDone)(int error, const StartedUnit *units, size_t n, void *userdata);

/* Lists the loaded units that have been started during this boot. done runs once, later: with
 * -ETIMEDOUT if the manager has not told all within the timeout. */
UnitListing *unit_listing_new(sd_event *event, usec_t timeout, UnitListingDone done,
                              void *userdata);
/* Accepts and returns NULL. */
UnitListing *unit_listing_free(UnitListing *listing);
