#include "core/manifest/window.h"

#define SECONDS_PER_DAY 86400
/* A window lasts a week at most, and one starts in every week. */
#define DAYS_AROUND 9

static long utc_offset(time_t moment)
{
    struct tm local;

    return localtime_r(&moment, &local) ? local.tm_gmtoff : 0;
}

/* The moment at which the local clock shows this reading, given as if it were UTC. mktime() may
 * pick either side of a change of summer time, and not always the same one. */
static time_t moment_of(time_t reading)
{
    long before = utc_offset(reading - SECONDS_PER_DAY),
         after = utc_offset(reading + SECONDS_PER_DAY);

    return utc_offset(reading - before) != before && utc_offset(reading - after) == after
               ? reading - after
               : reading - before;
}

static bool is_open_locally(const MaintenanceWindow *window, usec_t realtime, usec_t *ret_change)
{
    time_t now = (time_t)(realtime / USEC_PER_SEC);
    time_t today = (now + utc_offset(now)) / SECONDS_PER_DAY;
    usec_t open_until = 0;

    *ret_change = USEC_INFINITY;
    for (time_t day = MAX(today - DAYS_AROUND, 1); day <= today + 2 * DAYS_AROUND; day++) {
        if (!(window->weekdays & 1U << (day + 4) % 7)) /* Day 0 was a Thursday. */
            continue;

        usec_t start = moment_of(day * SECONDS_PER_DAY + window->start_minute * 60) * USEC_PER_SEC;
        if (start > MAX(realtime, open_until)) {
            *ret_change = open_until > realtime ? open_until : start;
            break;
        }
        open_until = start + window->duration;
    }
    /* Windows that join up as far as was looked may yet part when the clocks change. */
    if (*ret_change == USEC_INFINITY && open_until > realtime)
        *ret_change = open_until;
    return open_until > realtime;
}

bool window_is_open(const MaintenanceWindow *window, usec_t realtime, usec_t *ret_change)
{
    /* TZ is set back and never unset: only adding or removing a variable moves the environment,
     * which another thread may be reading. */
    _cleanup_free_ char *own_zone = xstrdup(getenv("TZ") ?: ":/etc/localtime");
    usec_t change;

    if (window->time_zone)
        setenv("TZ", window->time_zone, true);
    tzset();

    bool open = is_open_locally(window, realtime, ret_change ?: &change);
    if (window->time_zone) {
        setenv("TZ", own_zone, true);
        tzset();
    }
    return open;
}
