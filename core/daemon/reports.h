/* core/daemon/reports.h: the boot report and the signed health report, inside the daemon. */
#pragma once
#include "core/daemon/daemon.h"

void reports_start(Daemon *daemon);
void reports_tick(Daemon *daemon);
void reports_reload(Daemon *daemon);
void reports_stop(Daemon *daemon);
