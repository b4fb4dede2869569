#include "prober/net/watch.h"

#include "base/file.h"
#include "base/vector.h"

typedef struct Watch {
    uint32_t events;
    WatchReady ready;
    void *userdata;
} Watch;

static int epoll = -1;
static VECTOR(Watch) watches; /* Indexed by descriptor. */

static int dispatch(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    struct epoll_event batch[64];
    int n = epoll_wait(epoll, batch, ELEMENTSOF(batch), 0);

    for (int i = 0; i < n; i++) {
        Watch watch = watches.items[batch[i].data.fd];

        if (watch.events)
            watch.ready(batch[i].data.fd, batch[i].events, watch.userdata);
    }
    return 0;
}

static int attach(sd_event *event)
{
    _cleanup_close_ int fd = epoll_create1(EPOLL_CLOEXEC);
    int r = fd < 0 ? -errno : sd_event_add_io(event, NULL, fd, EPOLLIN, dispatch, NULL);

    if (r >= 0)
        epoll = TAKE_FD(fd);
    return r;
}

int watch_set(sd_event *event, int fd, uint32_t events, WatchReady ready, void *userdata)
{
    int r = epoll < 0 ? attach(event) : 0;

    if (r < 0)
        return r;
    while (watches.n <= (size_t)fd)
        VECTOR_PUSH(watches, (Watch){0});

    Watch *watch = &watches.items[fd];
    int change = !watch->events ? EPOLL_CTL_ADD : events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;

    if (events != watch->events &&
        epoll_ctl(epoll, change, fd, &(struct epoll_event){events, {.fd = fd}}) < 0)
        return -errno;
    *watch = (Watch){events, ready, userdata};
    return 0;
}

int watch_close(int fd)
{
    /* The worker does not fork, so closing also takes the descriptor out of the epoll set. */
    if (fd >= 0 && (size_t)fd < watches.n)
        watches.items[fd] = (Watch){0};
    return fd_close(fd);
}
