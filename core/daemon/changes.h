/* core/daemon/changes.h: system changes and garbage collection, inside the daemon. */
#pragma once
#include "core/daemon/daemon.h"

void changes_start(Daemon *daemon);
/* Runs after the model has settled. */
void changes_settle(Daemon *daemon, bool tick);
void changes_resumed(Daemon *daemon);
void changes_reload(Daemon *daemon);
void changes_stop(Daemon *daemon);

bool changes_can_collect(const Daemon *daemon);

/* done runs once, perhaps at once and at the latest in changes_stop(); failure is NULL if it
 * worked. */
void changes_collect(Daemon *daemon, bool emergency,
                     void (*done)(const char *failure, void *userdata), void *userdata);
