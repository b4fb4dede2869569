/* core/observe/logins.h: the established sessions, from logind's files. */
#pragma once
#include <systemd/sd-bus.h>
#include <systemd/sd-login.h>

#include "core/model/conditions.h"

/* The owner sets the first three members and zeroes the rest. */
typedef struct Logins {
    sd_event *event;
    void (*changed)(void *userdata);
    void *userdata;

    sd_login_monitor *monitor;
    sd_event_source *source;
    bool current; /* Nothing has happened since the last reading. */
} Logins;

/* Brings conditions->sessions up to date, without their foreground. */
void logins_update(Logins *logins, Conditions *conditions);
/* Follows the system bus, which is NULL while there is none, to learn when logind starts. */
void logins_attach(Logins *logins, sd_bus *bus);
void logins_done(Logins *logins);

void sessions_clear(Conditions *conditions);
