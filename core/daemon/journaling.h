/* core/daemon/journaling.h: the daemon's side of the store: what waits for a record to be durable,
 * and what follows when the journal cannot be written or trusted. */
#pragma once
#include "core/daemon/daemon.h"

int journaling_open(Daemon *daemon);
/* Takes up the clock and journals the start. Returns whether the journal knew an earlier boot. */
bool journaling_start(Daemon *daemon);
void journaling_stop(Daemon *daemon);

/* Blocks or allows mutation, and opens or closes the journal's incident, as its health asks. */
void journaling_review(Daemon *daemon);
void journaling_run_durable(Daemon *daemon);
