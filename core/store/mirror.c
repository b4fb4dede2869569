#include "core/store/mirror.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/strv.h"
#include "core/store/describe.h"

enum {
    MIRROR_BURST = 200
};
#define MIRROR_INTERVAL (10 * USEC_PER_SEC)

static int level_of(const Record *record)
{
    switch (record->kind) {
    case RECORD_INCIDENT_OPENED:
    case RECORD_INCIDENT_REGRESSED:
    case RECORD_GAVE_UP:
    case RECORD_WARNED:
        return LOG_WARNING;
    case RECORD_NOTICE_CLOSED: /* It has a detail only if it was given up. */
        return record->detail ? LOG_WARNING : LOG_DEBUG;
    default:
        return record_is_bookkeeping(record->kind) ? LOG_DEBUG : LOG_INFO;
    }
}

void mirror_flush(Mirror *mirror)
{
    if (mirror->n > MIRROR_BURST)
        log_info("%" PRIu64 " records were not logged here; 'planarian journal show' has them",
                 mirror->n - MIRROR_BURST);
    *mirror = (Mirror){0};
}

static bool mirror_admits(Mirror *mirror)
{
    usec_t now = clock_now(CLOCK_MONOTONIC);

    if (mirror->since == 0 || now - mirror->since >= MIRROR_INTERVAL) {
        mirror_flush(mirror);
        mirror->since = now;
    }
    return ++mirror->n <= MIRROR_BURST;
}

void mirror_record(Mirror *mirror, const Record *record)
{
    int level = level_of(record);

    if (level == LOG_DEBUG ? !getenv("PLANARIAN_DEBUG") : !mirror_admits(mirror))
        return;

    _cleanup_(json_decrefp) json_t *object = record_to_json(record);
    _cleanup_strv_ char **fields = NULL;
    const char *name;
    json_t *value;

    json_object_foreach(object, name, value) {
        _cleanup_free_ char *text = record_value_text(value);
        _cleanup_free_ char *field = xasprintf("PLANARIAN_%s=%s", name, text);
        for (char *c = field; *c != '='; c++)
            *c = (char)toupper(*c);
        strv_add(&fields, field);
    }

    _cleanup_free_ char *details = record_json_details(object);
    _cleanup_free_ char *message =
        xasprintf("%s%s%s%s%s", record->unit ?: "", record->unit ? ": " : "",
                  record_kind_info(record->kind)->name, *details ? " " : "", details);
    log_structured(level, fields, message);
}
