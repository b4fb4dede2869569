/* prober/session/socket.c: finds the sockets of a session's display server. */
#include "prober/session/socket.h"

#include <glob.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <systemd/sd-login.h>
#include <unistd.h>

#include "base/file.h"

enum {
    SOCKETS_MAX = 32
};

void sockets_done(Sockets *sockets)
{
    VECTOR_FOREACH(fd, *sockets)
        fd_close(*fd);
    VECTOR_CLEAR(*sockets);
}

char *runtime_path(const char *name)
{
    return xasprintf("/run/user/%u/%s", (unsigned)getuid(), name);
}

int socket_connect(const char *path, usec_t timeout)
{
    /* A limit of zero would mean none. */
    struct timeval limit = {(time_t)(timeout / USEC_PER_SEC), MAX(timeout % USEC_PER_SEC, 1)};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);

    if (length >= sizeof(address.sun_path))
        return -ENAMETOOLONG;
    memcpy(address.sun_path, path, length);
    if (path[0] == '@')
        address.sun_path[0] = '\0';

    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0 ||
        connect(fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + length) <
            0)
        return -errno;
    return TAKE_FD(fd);
}

char *socket_session(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    char *session = NULL;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0)
        (void)sd_pid_get_session(peer.pid, &session);
    return session;
}

int session_sockets(const char *session, const char *pattern, usec_t timeout, Sockets *sockets)
{
    _cleanup_free_ char *path = runtime_path(pattern);
    _cleanup_(globfree) glob_t found = {0};
    int r = 0;

    if (glob(path, GLOB_BRACE, NULL, &found) != 0)
        return 0;

    for (size_t i = 0; i < found.gl_pathc && sockets->n < SOCKETS_MAX; i++) {
        _cleanup_close_ int fd = socket_connect(found.gl_pathv[i], timeout);

        if (fd == -EAGAIN)
            r = fd;
        if (fd < 0)
            continue;

        _cleanup_free_ char *owner = socket_session(fd);
        if (!owner || streq(owner, session))
            VECTOR_PUSH(*sockets, TAKE_FD(fd));
    }
    return r;
}

static int transferred(ssize_t n, size_t size)
{
    if (n < 0)
        return -errno;
    return (size_t)n == size ? 0 : -EPIPE;
}

int socket_send(int fd, const void *data, size_t size)
{
    return transferred(send(fd, data, size, MSG_NOSIGNAL), size);
}

int socket_receive(int fd, void *data, size_t size)
{
    return transferred(recv(fd, data, size, MSG_WAITALL), size);
}
