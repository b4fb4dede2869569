/* prober/session/user-bus.h: the foreground signals on a user's bus. Asking starts no service. */
#pragma once
#include <sys/stat.h>
#include <systemd/sd-bus.h>

#include "base/macro.h"

/* What is kept between readings. Zeroed at first. */
typedef struct UserBus {
    sd_bus *bus;
    /* GNOME's setting takes a process to read, so it is read again only when its file changes. */
    bool banners_known;
    bool banners_hidden;
    struct timespec settings_changed;
} UserBus;

/* ForegroundSignal bits. */
unsigned user_bus_signals(UserBus *user);
void user_bus_done(UserBus *user);
