/* planarian sessions */
#include <pwd.h>

#include "base/buffer.h"
#include "cli/client.h"
#include "cli/render.h"

static char *join(const json_t *words)
{
    Buffer text = {0};
    const json_t *word;
    size_t i;

    json_array_foreach(words, i, word)
        buffer_printf(&text, "%s%s", i > 0 ? ", " : "", json_string_value(word));
    return buffer_take(&text);
}

static char *user_name(const json_t *object)
{
    uid_t uid = (uid_t)json_get_integer(object, "uid");
    const struct passwd *user = getpwuid(uid);

    return user ? xstrdup(user->pw_name) : xasprintf("%u", uid);
}

static void show_sessions(const json_t *sessions)
{
    Table *table = TABLE("SESSION", "USER", "KIND", "SEAT", "ACTIVE", "~FOREGROUND");
    const json_t *session;
    size_t i;

    json_array_foreach(sessions, i, session) {
        const char *seat = json_get_string(session, "seat");
        _cleanup_free_ char *user = user_name(session);
        _cleanup_free_ char *signals = join(json_object_get(session, "foreground"));

        table_text(table, STYLE_STRONG, json_get_string(session, "id"));
        table_text(table, STYLE_PLAIN, user);
        table_text(table, STYLE_PLAIN,
                   json_get_boolean(session, "graphical") ? "graphical"
                   : seat                                 ? "console"
                                                          : "remote");
        table_text(table, STYLE_PLAIN, seat ?: "-");
        table_text(table, STYLE_PLAIN, json_get_boolean(session, "active") ? "yes" : "no");
        table_text(table, *signals ? STYLE_WARN : STYLE_PLAIN, *signals ? signals : "-");
    }
    table_print(table);
}

static void show_caller(const json_t *caller)
{
    const char *session = json_get_string(caller, "session"),
               *seat = json_get_string(caller, "seat");
    _cleanup_free_ char *user = user_name(caller);

    render_text(STYLE_PLAIN, "You:     %s%s, ", user,
                json_get_boolean(caller, "administrator") ? " (administrator)" : "");
    if (!session)
        render_line(STYLE_PLAIN, "in no session");
    else
        render_line(STYLE_PLAIN, "in session %s, %s%s", session, seat ? "at " : "",
                    seat ?: "remote");
}

static void show(const Invocation *invocation, const json_t *result)
{
    const json_t *sessions = json_object_get(result, "sessions"), *device;
    size_t i;

    if (json_array_size(sessions) > 0)
        show_sessions(sessions);
    else
        render_line(STYLE_FAINT, "Nobody is logged in.");

    render_line(STYLE_PLAIN, "%s", "");
    render_line(STYLE_PLAIN, "Power:   %s",
                json_get_boolean(result, "on_battery") ? "battery" : "mains");
    json_array_foreach(json_object_get(result, "devices"), i, device)
        render_line(STYLE_PLAIN, "Device:  %s, for %s",
                    json_get_boolean(device, "present") ? "present" : "absent",
                    json_get_string(device, "unit"));
    show_caller(json_object_get(result, "caller"));
}

static ExitStatus run(const Invocation *invocation)
{
    return client_show(invocation, "sessions", NULL, show);
}

const Command command_sessions = {
    .name = "sessions",
    .summary = "Show the logins, foreground signals, power and devices that the daemon sees",
    .group = GROUP_LOOK,
    .run = run,
};
