/* core/observe/power.h: whether UPower says that the machine runs on battery. */
#pragma once
#include <systemd/sd-bus.h>

#include "base/macro.h"

/* The owner sets the first two members and zeroes the rest. */
typedef struct Power {
    void (*changed)(void *userdata);
    void *userdata;

    bool on_battery; /* False without UPower, which is never started for the asking. */
    sd_bus_slot *question;
} Power;

/* Follows the system bus, which is NULL while there is none. */
void power_attach(Power *power, sd_bus *bus);
void power_done(Power *power);
