#include "base/time-util.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/parse.h"

usec_t clock_now(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (usec_t)now.tv_sec * USEC_PER_SEC + (usec_t)now.tv_nsec / 1000;
}

int parse_duration(const char *text, usec_t *ret)
{
    static const Multiplier units[] = {
        {"us usec µs μs", 1},
        {"ms msec", USEC_PER_MSEC},
        {"s sec secs second seconds", USEC_PER_SEC},
        {"m min mins minute minutes", USEC_PER_MINUTE},
        {"h hr hour hours", USEC_PER_HOUR},
        {"d day days", USEC_PER_DAY},
        {"w week weeks", 7 * USEC_PER_DAY},
        {"month months", 2629800 * USEC_PER_SEC},
        {"y year years", 31557600 * USEC_PER_SEC},
        {0},
    };
    usec_t total = 0, term;

    do {
        /* systemd reads "1M" as a month and people mean a minute, so neither is guessed. */
        const char *unit = text + strspn(text, "0123456789. \t");
        if (unit[0] == 'M' && strchr(" \t0123456789", unit[1]))
            return -EINVAL;

        int r = parse_quantity(&text, units, USEC_PER_SEC, &term);
        if (r < 0)
            return r;
        total = usec_add(total, term);
    } while (*text);

    if (total > 36525 * USEC_PER_DAY)
        return -ERANGE;
    *ret = total;
    return 0;
}

ShortText format_duration(usec_t duration)
{
    static const Multiplier units[] = {
        {"d", USEC_PER_DAY}, {"h", USEC_PER_HOUR}, {"min", USEC_PER_MINUTE}, {"s", USEC_PER_SEC}};
    ShortText out;

    for (size_t i = 0; i + 1 < ELEMENTSOF(units); i++) {
        usec_t major = duration / units[i].factor;
        usec_t minor = duration % units[i].factor / units[i + 1].factor;

        if (major == 0)
            continue;
        int n = snprintf(out.text, sizeof out.text, "%" PRIu64 "%s", major, units[i].names);
        if (minor > 0)
            snprintf(out.text + n, sizeof out.text - n, " %" PRIu64 "%s", minor,
                     units[i + 1].names);
        return out;
    }

    bool seconds = duration >= USEC_PER_SEC - 500 || duration == 0;
    snprintf(out.text, sizeof out.text, "%.*g%s", seconds ? 2 : 3,
             (double)duration / (double)(seconds ? USEC_PER_SEC : USEC_PER_MSEC),
             seconds ? "s" : "ms");
    return out;
}

ShortText format_local_time(usec_t realtime)
{
    time_t seconds = (time_t)(realtime / USEC_PER_SEC);
    struct tm calendar;
    ShortText out;

    strftime(out.text, sizeof out.text, "%F %T", localtime_r(&seconds, &calendar));
    return out;
}

ShortText format_timestamp(usec_t realtime)
{
    time_t seconds = (time_t)(realtime / USEC_PER_SEC);
    struct tm calendar;
    ShortText out;

    size_t n = strftime(out.text, sizeof out.text, "%FT%T", gmtime_r(&seconds, &calendar));
    snprintf(out.text + n, sizeof out.text - n, ".%06" PRIu64 "Z", realtime % USEC_PER_SEC);
    return out;
}
