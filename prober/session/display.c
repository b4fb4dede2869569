/* prober/session/display.c: the display kind, which asks whether a session's display server
 * answers. */
#include <systemd/sd-login.h>

#include "base/file.h"
#include "prober/session/socket.h"
#include "prober/worker/attempt.h"

enum {
    X11_DISPLAYS_SEARCHED = 16
};

/* wl_display.sync, which a compositor answers from its main loop: object, size and opcode, new id.
 */
static const uint32_t wayland_greeting[] = {1, 12 << 16, 2};
/* A connection setup for version 11, without credentials. A refusal is an answer too. */
static const uint8_t x11_greeting[12] = {'l', 0, 11};

static int x11_connect(unsigned display, usec_t timeout)
{
    _cleanup_free_ char *name = xasprintf("@/tmp/.X11-unix/X%u", display);
    int fd = socket_connect(name, timeout);

    return fd == -ECONNREFUSED ? socket_connect(name + 1, timeout) : fd;
}

/* A display manager that runs the server itself tells logind its name. Otherwise the server runs
 * inside the session. */
static int x11_sockets(const char *session, usec_t timeout, Sockets *sockets)
{
    _cleanup_free_ char *name = NULL;

    if (sd_session_get_display(session, &name) >= 0 && name[0] == ':') {
        int fd = x11_connect(strtoul(name + 1, NULL, 10), timeout);

        if (fd >= 0)
            VECTOR_PUSH(*sockets, fd);
        return fd;
    }

    for (unsigned display = 0; display < X11_DISPLAYS_SEARCHED && sockets->n == 0; display++) {
        _cleanup_close_ int fd = x11_connect(display, timeout);
        _cleanup_free_ char *owner = fd < 0 ? NULL : socket_session(fd);

        if (streq(owner, session))
            VECTOR_PUSH(*sockets, TAKE_FD(fd));
    }
    return 0;
}

/* Returns 0 if one answers, and -EAGAIN if one is there but silent. */
static int display_ask(const char *session, bool x11, usec_t timeout)
{
    _cleanup_sockets_ Sockets sockets = {0};
    int r = x11 ? x11_sockets(session, timeout, &sockets)
                : session_sockets(session, "{wayland,gamescope}-{?,??}", timeout, &sockets);
    bool silent = r == -EAGAIN;

    VECTOR_FOREACH(fd, sockets) {
        r = x11 ? socket_send(*fd, x11_greeting, sizeof(x11_greeting))
                : socket_send(*fd, wayland_greeting, sizeof(wayland_greeting));
        if (r == 0)
            r = socket_receive(*fd, &(char){0}, 1);
        if (r == 0)
            return 0;
        silent |= r == -EAGAIN;
    }
    return silent ? -EAGAIN : -ENOENT;
}

static void display_start(Attempt *attempt)
{
    const char *session = attempt->spec->session;
    _cleanup_free_ char *type = NULL;

    if (!session || sd_session_get_type(session, &type) < 0) {
        attempt_finish(attempt, OUTCOME_ERROR, "there is no login session to look into");
        return;
    }

    bool x11 = streq(streq(attempt->spec->target, "any") ? type : attempt->spec->target, "x11");
    const char *server = x11 ? "X server" : "Wayland compositor";
    int r = display_ask(session, x11, usec_sub(attempt->deadline, clock_now(CLOCK_MONOTONIC)));

    if (r == 0)
        attempt_finish(attempt, OUTCOME_PASS, "the %s answers", server);
    else if (r == -EAGAIN)
        attempt_finish(attempt, OUTCOME_TIMEOUT, "the %s does not answer", server);
    else
        attempt_finish(attempt, OUTCOME_FAIL, "session %s has no %s", session, server);
}

const KindOperations kind_display = {.start = display_start};
