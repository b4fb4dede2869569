#include "core/observe/bus.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/strv.h"
#include "base/timer.h"

#define RETRY_MIN (20 * USEC_PER_MSEC)
#define RETRY_MAX (2 * USEC_PER_SEC)
#define LOCAL "org.freedesktop.DBus.Local"

struct Bus {
    char *path; /* NULL for the system bus. */
    uid_t owner;
    BusChanged changed;
    void *userdata;
    sd_bus *connection;
    bool announced;
    sd_event_source *retry;
    usec_t retry_delay;
    usec_t tried_at;
};

void bus_reconnect(Bus *bus)
{
    /* A peer that accepts and hangs up again must not set the pace. */
    bool lasted = bus->announced && clock_now(CLOCK_MONOTONIC) - bus->tried_at > RETRY_MAX;

    bus->retry_delay = lasted ? RETRY_MIN : MIN(MAX(bus->retry_delay * 2, RETRY_MIN), RETRY_MAX);
    timer_set_after(bus->retry, bus->retry_delay);
    bus->connection = sd_bus_close_unref(bus->connection);
    if (TAKE(bus->announced, false))
        bus->changed(NULL, bus->userdata);
}

static int on_local_signal(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Bus *bus = userdata;

    if (sd_bus_message_is_signal(message, LOCAL, "Disconnected")) {
        bus_reconnect(bus);
    } else if (!bus->announced) {
        bus->announced = true;
        bus->changed(bus->connection, bus->userdata);
    }
    return 1;
}

/* A user's link could lead to a mount that hangs, and the daemon with it. */
static int open_without_links(const char *path)
{
    _cleanup_strv_ char **names = strv_split(path, "/");
    _cleanup_close_ int node = open("/", O_PATH | O_CLOEXEC);

    STRV_FOREACH(name, names) {
        int next = openat(node, *name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        if (next < 0)
            return -errno;
        fd_close(TAKE(node, next));
    }
    return TAKE_FD(node);
}

/* Looks before connecting, so that root never knocks on somebody else's socket. */
static int connect_to_owner(const char *path, uid_t owner)
{
    _cleanup_close_ int node = open_without_links(path);
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer;
    struct stat st;

    if (node < 0)
        return node;
    if (fd < 0 || fstat(node, &st) < 0)
        return -errno;
    if (!S_ISSOCK(st.st_mode) || st.st_uid != owner)
        return -EPERM;

    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", node);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return -errno;
    return peer.uid == owner ? TAKE_FD(fd) : -EPERM;
}

static int choose_peer(Bus *bus)
{
    if (bus->path) {
        int fd = connect_to_owner(bus->path, bus->owner);

        return fd < 0 ? fd : sd_bus_set_fd(bus->connection, fd, fd);
    }
    sd_bus_set_bus_client(bus->connection, true);
    return sd_bus_set_address(bus->connection, getenv("DBUS_SYSTEM_BUS_ADDRESS")
                                                   ?: "unix:path=/run/dbus/system_bus_socket");
}

static int on_retry(sd_event_source *timer, uint64_t now, void *userdata)
{
    Bus *bus = userdata;

    bus->tried_at = clock_now(CLOCK_MONOTONIC);
    if (sd_bus_new(&bus->connection) < 0 || choose_peer(bus) < 0 ||
        sd_bus_negotiate_fds(bus->connection, false) < 0 ||
        /* Or the end of the loop would wait 90 s for a bus that is frozen. */
        sd_bus_set_close_on_exit(bus->connection, false) < 0 ||
        sd_bus_set_connected_signal(bus->connection, true) < 0 ||
        sd_bus_match_signal_async(bus->connection, NULL, LOCAL, NULL, LOCAL, NULL, on_local_signal,
                                  NULL, bus) < 0 ||
        sd_bus_start(bus->connection) < 0 ||
        sd_bus_attach_event(bus->connection, sd_event_source_get_event(timer), 0) < 0)
        bus_reconnect(bus);
    return 0;
}

Bus *bus_new_direct(sd_event *event, const char *path, uid_t owner, BusChanged changed,
                    void *userdata)
{
    Bus *bus = new0(Bus, 1);

    *bus = (Bus){.path = xstrdup(path), .owner = owner, .changed = changed, .userdata = userdata};
    bus->retry = timer_new(event, on_retry, bus);
    timer_set_after(bus->retry, 0);
    return bus;
}

Bus *bus_new_system(sd_event *event, BusChanged changed, void *userdata)
{
    return bus_new_direct(event, NULL, 0, changed, userdata);
}

Bus *bus_free(Bus *bus)
{
    if (!bus)
        return NULL;
    sd_bus_close_unref(bus->connection);
    sd_event_source_disable_unref(bus->retry);
    free(bus->path);
    free(bus);
    return NULL;
}

sd_bus *bus_connection(const Bus *bus)
{
    return bus->announced ? bus->connection : NULL;
}
