/* core/observe/logins.c: the established sessions, from logind's files. */
#include "core/observe/logins.h"

#include <unistd.h>

#include "base/log.h"
#include "base/strv.h"

#define SESSIONS_DIRECTORY "/run/systemd/sessions"

static void session_done(Session *session)
{
    free(session->id);
    free(session->seat);
}

void sessions_clear(Conditions *conditions)
{
    VECTOR_FOREACH(session, conditions->sessions)
        session_done(session);
    VECTOR_CLEAR(conditions->sessions);
}

/* Returns 1 and fills the session if it is established, 0 if it is not, or negative errno. */
static int session_read(const char *id, Session *ret)
{
    _cleanup_free_ char *class = NULL, *state = NULL, *type = NULL, *seat = NULL;
    uid_t uid;
    int r = sd_session_get_class(id, &class);

    if (r >= 0)
        r = sd_session_get_state(id, &state);
    if (r >= 0)
        r = sd_session_get_uid(id, &uid);
    if (r >= 0)
        r = sd_session_get_type(id, &type);
    if (r >= 0) {
        r = sd_session_get_seat(id, &seat);
        r = r == -ENODATA ? 0 : r;
    }
    /* It ended just now, or its file is incomplete. */
    if (r < 0)
        return r == -ENXIO || r == -ENODATA || r == -EIO ? 0 : r;

    if (!strv_contains(STRV("user", "user-early", "user-light", "user-early-light"), class))
        return 0;
    /* A closing session is one whose user has left, though a process may linger in it for ever. */
    if (!strv_contains(STRV("online", "active"), state))
        return 0;

    *ret = (Session){
        .id = xstrdup(id),
        .uid = uid,
        .graphical = seat && !streq(type, "tty"),
        .active = streq(state, "active"),
    };
    ret->seat = TAKE_PTR(seat);
    return 1;
}

static int session_compare(const void *a, const void *b)
{
    return strverscmp(((const Session *)a)->id, ((const Session *)b)->id);
}

static int sessions_read(Conditions *conditions)
{
    _cleanup_(sessions_clear) Conditions found = {0};
    _cleanup_strv_ char **ids = NULL;
    int r = sd_get_sessions(&ids);

    if (r < 0)
        return r;

    STRV_FOREACH(id, ids) {
        Session session = {0};

        /* logind keeps a FIFO beside each file. */
        if (strchr(*id, '.'))
            continue;
        r = session_read(*id, &session);
        if (r < 0)
            return r;
        if (r > 0)
            VECTOR_PUSH(found.sessions, session);
    }
    if (found.sessions.n > 1)
        qsort(found.sessions.items, found.sessions.n, sizeof(Session), session_compare);

    sessions_clear(conditions);
    conditions->sessions.items = TAKE_PTR(found.sessions.items);
    conditions->sessions.n = TAKE(found.sessions.n, 0);
    return 0;
}

static void logins_changed(Logins *logins)
{
    logins->current = false;
    logins->changed(logins->userdata);
}

static int on_logind_changed(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    logins_changed(userdata);
    return 0;
}

void logins_attach(Logins *logins, sd_bus *bus)
{
    if (bus)
        (void)sd_bus_add_match_async(bus, NULL,
                                     "type='signal',sender='org.freedesktop.DBus',"
                                     "member='NameOwnerChanged',arg0='org.freedesktop.login1'",
                                     on_logind_changed, NULL, logins);
}

static int on_event(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    Logins *logins = userdata;

    (void)sd_login_monitor_flush(logins->monitor);
    logins_changed(logins);
    return 0;
}

static void logins_watch(Logins *logins)
{
    if (sd_login_monitor_new("session", &logins->monitor) < 0 ||
        sd_event_add_io(logins->event, &logins->source, sd_login_monitor_get_fd(logins->monitor),
                        EPOLLIN, on_event, logins) < 0)
        logins_done(logins);
}

void logins_update(Logins *logins, Conditions *conditions)
{
    if (logins->current)
        return;

    if (access(SESSIONS_DIRECTORY, F_OK) < 0) {
        logins_done(logins);
        sessions_clear(conditions);
        return;
    }

    /* If that fails, for want of an inotify instance say, every tick reads the files. */
    if (!logins->monitor)
        logins_watch(logins);

    /* Our own trouble must not look like everyone logging out. */
    int r = sessions_read(conditions);
    if (r < 0)
        log_errno(LOG_DEBUG, r, "Cannot read the login sessions");
    logins->current = r >= 0 && logins->monitor;
}

void logins_done(Logins *logins)
{
    logins->source = sd_event_source_disable_unref(logins->source);
    logins->monitor = sd_login_monitor_unref(logins->monitor);
}
