/* core/daemon/changes.h: system changes and garbage collection, inside the daemon. */
#pragma once
#include "core/daemon/daemon.h"

void changes_start(Daemon *daemon);
/* Runs after the model has settled, which is whenever anything happened. It must be cheap, and
 * must call daemon_sink() only when it has something to do, since that asks for another round. */
void changes_settle(Daemon *daemon, bool tick);
void changes_reload(Daemon *daemon);
/* Sees each record, also before changes_start(). It may not record anything itself. */
void changes_record(Daemon *daemon, const Record *record);
void changes_stop(Daemon *daemon);

bool changes_can_collect(const Daemon *daemon);

/* done runs once, perhaps at once and at the latest in changes_stop(); failure is NULL if it
 * worked. */
void changes_collect(Daemon *daemon, bool emergency,
                     void (*done)(const char *failure, void *userdata), void *userdata);
