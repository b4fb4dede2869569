#include "core/daemon/reports.h"

void reports_start(Daemon *daemon)
{
}

void reports_tick(Daemon *daemon)
{
}

void reports_reload(Daemon *daemon)
{
}

void reports_stop(Daemon *daemon)
{
}
