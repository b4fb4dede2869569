/* core/observe/sleep.h: suspend as logind announces it, and resume as the clocks show it. */
#pragma once
#include <systemd/sd-bus.h>

#include "core/observe/conditions.h"

typedef struct Sleep {
    const ConditionsHandlers *handlers;
    void *userdata;
    sd_event_source *clock_jump;
    sd_event_source *patience;
    bool announced;
    usec_t slept; /* Since boot, as last reported. */
} Sleep;

/* Borrows the handlers. */
void sleep_init(Sleep *watch, sd_event *event, const ConditionsHandlers *handlers, void *userdata);
/* Follows the system bus, which is NULL while there is none. */
void sleep_attach(Sleep *watch, sd_bus *bus);
void sleep_done(Sleep *watch);
