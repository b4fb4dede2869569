/* core/daemon/reports.h: the boot report and the signed health report, inside the daemon. */
#pragma once
#include "core/daemon/daemon.h"

void reports_start(Daemon *daemon);
void reports_tick(Daemon *daemon);
void reports_reload(Daemon *daemon);
void reports_stop(Daemon *daemon);

/* Whether the boot has been checked against its closure, or has none. */
bool reports_boot_was_inspected(const Daemon *daemon);
