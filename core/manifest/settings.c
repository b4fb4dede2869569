/* core/manifest/settings.c: the settings file, and the types of value that only it has. */
#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strv.h"
#include "core/manifest/keys.h"

#define WEBHOOK_TIMEOUT (10 * USEC_PER_SEC)
#define ZONES "/usr/share/zoneinfo"

static ProbeSpec *webhook_finish(const Value *value, ProbeDraft *draft)
{
    ProbeSpec *spec = xmemdup(&draft->spec, sizeof(ProbeSpec));
    bool typed = false;

    if (!spec->target)
        return probe_spec_unref(spec);
    request_finish(value->loader, value->node, spec);
    spec->method = xstrdup("POST");
    STRV_FOREACH(header, spec->headers)
        typed |= strncasecmp(*header, "Content-Type:", 13) == 0;
    if (!typed)
        strv_add(&spec->headers, "Content-Type: application/json");
    return spec;
}

static bool read_notify_target(const Value *value)
{
    Settings *settings = value->record;
    _cleanup_(probe_spec_unrefp) ProbeSpec *defaults = probe_spec_new(PROBE_HTTP);
    ProbeDraft draft = {.spec = *defaults};

    draft.spec.timeout = WEBHOOK_TIMEOUT;
    if (!value_read_record(value, &draft))
        return false;

    NotifyTarget target = {.argv = TAKE_PTR(draft.spec.argv)};
    target.webhook = webhook_finish(value, &draft);
    VECTOR_PUSH(settings->notify, target);
    return !node_get(value->node, "command") != !node_get(value->node, "webhook");
}

const Type type_notify_target = {"a list of {command: […]} and {webhook: URL}, one to an entry",
                                 NULL, read_notify_target, .structured = true};

static bool read_collector(const Value *value)
{
    Settings *settings = value->record;

    return value_read_record(value, VECTOR_PUSH(settings->changes.gc_commands, NULL));
}

const Type type_collector = {"a list of {command: […]}", NULL, read_collector, .structured = true};

static bool read_window(const Value *value)
{
    Settings *settings = value->record;
    const Node *units = node_get(value->node, "units");
    MaintenanceWindow window = {0};

    if (!value_read_record(value, &window))
        return false;
    if (units && !window.units)
        loader_mistake(value->loader, units,
                       "\"units\" is empty; leave it out to cover every unit");
    VECTOR_PUSH(settings->maintenance, window);
    return true;
}

const Type type_window = {"a list of windows such as {start: \"02:00\", duration: 1h}", NULL,
                          read_window, .structured = true};

static int parse_weekday(const char *text)
{
    static const char *const days[] = {"sunday",   "monday", "tuesday", "wednesday",
                                       "thursday", "friday", "saturday"};
    size_t length = strlen(text);

    for (int day = 0; day < 7 && length >= 3; day++)
        if (strncasecmp(days[day], text, length) == 0)
            return day;
    return -EINVAL;
}

static bool add_weekdays(const char *range, unsigned *weekdays)
{
    _cleanup_strv_ char **ends = strv_split(range, "-. ");
    size_t n = strv_length(ends);

    if (n < 1 || n > 2 || (n == 2 && !strpbrk(range, "-.")))
        return false;

    int day = parse_weekday(ends[0]), last = parse_weekday(ends[n - 1]);
    if (day < 0 || last < 0)
        return false;
    for (; day != last; day = (day + 1) % 7)
        *weekdays |= 1U << day;
    *weekdays |= 1U << last;
    return true;
}

static bool read_weekdays(const Value *value)
{
    _cleanup_strv_ char **ranges = strv_split(value->text, ",");

    STRV_FOREACH(range, ranges)
        if (!add_weekdays(*range, value->field))
            return false;
    return ranges[0];
}

const Type type_weekdays = {"days such as [sat, sun] or mon-fri", SCHEMA_STRING, read_weekdays};

static bool read_time_of_day(const Value *value)
{
    struct tm time = {0};
    const char *end = strptime(value->text, "%H:%M", &time);

    *(unsigned *)value->field = time.tm_hour * 60 + time.tm_min;
    return end && (!*end || streq(end, ":00"));
}

const Type type_time_of_day = {"a time from 00:00 to 23:59",
                               "{'type':'string','pattern':'^[0-9]{1,2}:[0-9]{2}(:00)?$'}",
                               read_time_of_day};

/* The C library takes a zone that it does not know for UTC, and says nothing. */
static bool zone_exists(const char *name)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", getenv("TZDIR") ?: ZONES, name);
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    char magic[4];

    return fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, "TZif", sizeof magic) == 0;
}

static bool read_time_zone(const Value *value)
{
    const char *name = value->text;

    return isalpha((unsigned char)*name) && !strstr(name, "..") &&
           (value->loader->portable || streq(name, "UTC") || zone_exists(name)) &&
           value_set(value, name);
}

const Type type_time_zone = {"a zone that timedatectl list-timezones shows, such as Europe/Berlin",
                             SCHEMA_STRING, read_time_zone};

void settings_read(Loader *loader, const char *file, const char *text, size_t size)
{
    const Node *settings = NULL;
    Nodes roots = {0};

    document_parse(loader, file, text, size, &roots);
    VECTOR_FOREACH(root, roots) {
        if (node_is_null(*root))
            continue;
        if (settings)
            loader_mistake(loader, *root, "the settings are one document; remove the \"---\"");
        settings = settings ?: *root;
    }
    record_read(loader, settings_keys, 0, settings, &loader->config->settings);
    if (!node_get(node_get(settings, "generations"), "backend") && access("/etc/NIXOS", F_OK) == 0)
        loader->config->settings.changes.generations.backend = BACKEND_NIX;
    VECTOR_CLEAR(roots);
}
