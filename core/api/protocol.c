#include "core/api/protocol.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/file.h"

/* A socket address holds about 100 bytes, so a longer path goes by way of its directory. */
static int use_path(int fd, const char *path, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    _cleanup_close_ int directory = -1;

    if (strlen(path) < sizeof address.sun_path) {
        snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    } else {
        _cleanup_free_ char *copy = xstrdup(path);

        directory = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (directory < 0)
            return -errno;
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s", directory,
                 strrchr(path, '/'));
    }

    const struct sockaddr *generic = (struct sockaddr *)&address;
    int r = listening ? bind(fd, generic, sizeof address) : connect(fd, generic, sizeof address);
    return r < 0 ? -errno : 0;
}

int api_socket_bind(int fd, const char *path)
{
    return use_path(fd, path, true);
}

int api_socket_connect(int fd, const char *path)
{
    return use_path(fd, path, false);
}
