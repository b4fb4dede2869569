/* core/api/actor.c: finds out who is at the other end of the daemon's socket. */
#include "core/api/actor.h"

#include <grp.h>
#include <poll.h>
#include <systemd/sd-login.h>
#include <unistd.h>

#include "base/file.h"

Administrators administrators_find(void)
{
    const struct group *group = getgrnam("planarian-admin");

    /* An unprivileged daemon can do nothing that its own user could not. */
    return (Administrators){.owner = geteuid(), .group = group ? group->gr_gid : (gid_t)-1};
}

static bool peer_has_group(int fd, gid_t wanted)
{
    _cleanup_free_ gid_t *groups = NULL;
    socklen_t size = 0;

    /* The first call only learns the size. The list is fixed at connect(). */
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || errno != ERANGE)
        return false;
    groups = xmalloc(size);
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) < 0)
        return false;

    for (size_t i = 0; i < size / sizeof(gid_t); i++)
        if (groups[i] == wanted)
            return true;
    return false;
}

/* A pid names the pidfd's process only while that lives, and the pidfd turns readable when it
 * ends. So a lookup by pid holds if the pidfd is still quiet afterwards. */
static char *peer_session(int fd, pid_t pid)
{
    _cleanup_close_ int pidfd = -1;
    _cleanup_free_ char *session = NULL;
    socklen_t size = sizeof(pidfd);

    /* A peer outside our pid namespace has pid 0, which sd-login reads as "this process". */
    if (pid <= 0 || getsockopt(fd, SOL_SOCKET, SO_PEERPIDFD, &pidfd, &size) < 0)
        return NULL;
    if (sd_pid_get_session(pid, &session) < 0)
        return NULL;
    if (poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, 0) != 0)
        return NULL;
    return TAKE_PTR(session);
}

int actor_from_socket(int fd, const Administrators *administrators, Actor *ret)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return -errno;
    if (peer.uid == (uid_t)-1)
        return -ENOTCONN;

    *ret = (Actor){
        .uid = peer.uid,
        .administrator = peer.uid == 0 || peer.uid == administrators->owner ||
                         peer.gid == administrators->group ||
                         peer_has_group(fd, administrators->group),
        .session = peer_session(fd, peer.pid),
    };
    if (ret->session) {
        (void)sd_session_get_seat(ret->session, &ret->seat);
        ret->active = sd_session_is_active(ret->session) > 0;
    }
    return 0;
}

void actor_done(Actor *actor)
{
    free(actor->session);
    free(actor->seat);
    *actor = (Actor){.uid = (uid_t)-1};
}
