#include "core/daemon/changes.h"

void changes_start(Daemon *daemon)
{
}

void changes_settle(Daemon *daemon, bool tick)
{
}

void changes_reload(Daemon *daemon)
{
}

void changes_record(Daemon *daemon, const Record *record)
{
}

void changes_stop(Daemon *daemon)
{
}

bool changes_can_collect(const Daemon *daemon)
{
    return false;
}

void changes_collect(Daemon *daemon, bool emergency,
                     void (*done)(const char *failure, void *userdata), void *userdata)
{
    done("no collector", userdata);
}
