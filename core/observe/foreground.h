/* core/observe/foreground.h: asks a child in each seated session for its foreground signals.
 *
 * The child runs as the session's user, who can stop, kill or take it over. So all it can do is
 * answer a byte with a byte, and anything else counts as no signal. */
#pragma once
#include <systemd/sd-event.h>

#include "base/time-util.h"
#include "core/model/conditions.h"
#include "sandbox/cgroup.h"

/* The owner sets the members above the gap and zeroes the rest. */
typedef struct Foreground {
    sd_event *event;
    void (*changed)(void *userdata);
    void *userdata;
    const char *prober;
    usec_t interval;

    VECTOR(struct SessionReader *) readers;
    CgroupTree cgroups;
    unsigned leaves;
} Foreground;

/* Starts and ends children to match the sessions, and fills in their foreground. */
void foreground_update(Foreground *foreground, Conditions *conditions);
void foreground_done(Foreground *foreground);
