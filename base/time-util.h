/* base/time-util.h: microseconds, and how people write them. */
#pragma once
#include <time.h>

#include "base/macro.h"

typedef uint64_t usec_t;

#define USEC_INFINITY UINT64_MAX
#define USEC_PER_MSEC ((usec_t)1000)
#define USEC_PER_SEC ((usec_t)1000000)
#define USEC_PER_MINUTE (60 * USEC_PER_SEC)
#define USEC_PER_HOUR (60 * USEC_PER_MINUTE)
#define USEC_PER_DAY (24 * USEC_PER_HOUR)

usec_t clock_now(clockid_t clock);

/* Both saturate. */
static inline usec_t usec_add(usec_t a, usec_t b)
{
    return a > USEC_INFINITY - b ? USEC_INFINITY : a + b;
}

static inline usec_t usec_sub(usec_t a, usec_t b)
{
    return a > b ? a - b : 0;
}

/* "500ms", "1min 30s", "1.5h"; a bare number is seconds. -EINVAL, or -ERANGE past a century. */
int parse_duration(const char *text, usec_t *ret);

/* A short string returned by value, for use within one expression. */
typedef struct ShortText {
    char text[48];
} ShortText;

/* The two largest units: "1min 30s", "1.5s", "250ms". */
ShortText format_duration(usec_t duration);
#define FORMAT_DURATION(duration) (format_duration(duration).text)

/* Local time for people: "2030-01-31 14:05:09". */
ShortText format_local_time(usec_t realtime);
#define FORMAT_LOCAL_TIME(realtime) (format_local_time(realtime).text)

/* RFC 3339 in UTC for programs: "2030-01-31T13:05:09.123456Z". */
ShortText format_timestamp(usec_t realtime);
#define FORMAT_TIMESTAMP(realtime) (format_timestamp(realtime).text)
