/* What the commands that read the journal have in common. */
#include "cli/journal.h"
#include "cli/render.h"
#include "core/manifest/load.h"
#include "core/store/describe.h"

/* The rest of an RFC 3339 time, after the seconds. Without a zone it is local. */
static bool parse_fraction_and_zone(const char *text, struct tm *tm, usec_t *ret)
{
    struct tm zone = {0};
    usec_t fraction = 0;

    if (*text == '.')
        for (usec_t scale = USEC_PER_SEC / 10; *++text >= '0' && *text <= '9'; scale /= 10)
            fraction += (*text - '0') * scale;

    const char *end = *text ? strptime(text, " %z", &zone) : text;
    if (!end || *end)
        return false;

    time_t seconds = *text ? timegm(tm) - zone.tm_gmtoff : mktime(tm);
    *ret = MAX(seconds, 0) * USEC_PER_SEC + fraction;
    return true;
}

static bool parse_time(const char *text, usec_t *ret)
{
    usec_t ago;

    STRV_FOREACH(format,
                 STRV("%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R", "%Y-%m-%d")) {
        struct tm tm = {.tm_isdst = -1};
        const char *rest = strptime(text, *format, &tm);
        if (rest && parse_fraction_and_zone(rest, &tm, ret))
            return true;
    }
    if (parse_duration(startswith(text, "-") ?: text, &ago) < 0)
        return false;
    *ret = usec_sub(clock_now(CLOCK_REALTIME), ago);
    return true;
}

static bool option_time(const Invocation *invocation, const char *name, usec_t *ret)
{
    const char *text = option_value(invocation, name);

    if (!text)
        return true;
    if (parse_time(text, ret)) {
        *ret = MAX(*ret, 1); /* 0 would mean no limit. */
        return true;
    }
    command_fail(invocation, EXIT_USAGE,
                 "--%s takes a time such as 2h (ago) or \"2030-01-31 14:05\", not \"%s\"", name,
                 text);
    return false;
}

bool option_times(const Invocation *invocation, RecordFilter *filter)
{
    return option_time(invocation, "since", &filter->since) &&
           option_time(invocation, "until", &filter->until);
}

char *recorded_unit_name(const Invocation *invocation, const char *name)
{
    if (!name || startswith(name, "service:"))
        return xstrdup(name);

    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(config_freep) Config *config = config_load(&invocation->places, &mistakes);
    const UnitConfig *unit = config ? config_unit_named(config, name) : NULL;

    return xstrdup(unit ? unit->id : name);
}

ExitStatus journal_report(const Invocation *invocation, int result, const char *problem)
{
    const char *path = invocation->places.journal;

    if (result >= 0)
        return EXIT_OK;
    if (result == -EBADMSG)
        return command_fail(invocation, EXIT_INTEGRITY,
                            "Integrity failure: %s. 'planarian journal recover' is the way out",
                            problem);
    if (result == -ENOENT)
        return command_fail(invocation, EXIT_NO_JOURNAL, "There is no journal in %s", path);
    return command_fail(invocation, result == -EACCES ? EXIT_DENIED : EXIT_FAILED,
                        "Cannot use the journal in %s: %s", path, strerror(-result));
}

void render_record(const json_t *record, bool with_seq)
{
    _cleanup_free_ char *details = record_json_details(record);
    const char *unit = json_get_string(record, "unit"), *time = json_get_string(record, "time");
    const char *status = json_get_string(record, "status");
    usec_t when = 0;

    if (with_seq)
        render_text(STYLE_FAINT, "%6lld ", json_get_integer(record, "seq"));
    render_text(STYLE_FAINT, "%-19s  ",
                time && parse_time(time, &when) ? FORMAT_LOCAL_TIME(when) : "-");
    render_text(STYLE_STRONG, "%s", json_get_string(record, "kind"));
    if (unit)
        render_text(STYLE_PLAIN, " %s", unit);
    render_line(status ? style_of(status) : STYLE_PLAIN, "%s%s", *details ? "  " : "", details);
}
