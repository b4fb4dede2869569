#include "core/watchdog/alert.h"

#include "base/log.h"

void alert(const Places *places, const Settings *settings, const char *summary)
{
    log_error("%s", summary);
}
