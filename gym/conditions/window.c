/* gym/conditions/window.c: "gym tool window SOCKET [fullscreen] [inhibit]" shows a Wayland window.
 *
 * It speaks the wire protocol itself, since a video player would double the guest image. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/strv.h"
#include "gym/harness/scenario.h"

/* Object ids, which a client has to hand out in order. */
enum {
    DISPLAY = 1,
    REGISTRY,
    SYNC,
    COMPOSITOR,
    SHM,
    WM_BASE,
    INHIBIT_MANAGER,
    SURFACE,
    XDG_SURFACE,
    TOPLEVEL,
    POOL,
    BUFFER,
    INHIBITOR,
};

typedef struct Message {
    uint32_t object;
    uint32_t size_and_opcode;
    uint32_t words[1024];
} Message;

static int server;

static void send_request(uint32_t object, uint32_t opcode, const uint32_t *words, size_t size,
                         int fd)
{
    Message message = {object, (8 + size) << 16 | opcode};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = {0};
    struct msghdr header = {.msg_iov = &(struct iovec){&message, 8 + size}, .msg_iovlen = 1};

    memcpy(message.words, words, size);
    if (fd >= 0) {
        header.msg_control = control;
        header.msg_controllen = sizeof(control);
        *CMSG_FIRSTHDR(&header) = (struct cmsghdr){CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(CMSG_FIRSTHDR(&header)), &fd, sizeof(fd));
    }
    expect(sendmsg(server, &header, 0) > 0);
}

#define request(object, opcode, ...)                                 \
    send_request(object, opcode, (uint32_t[]){0, ##__VA_ARGS__} + 1, \
                 sizeof((uint32_t[]){0, ##__VA_ARGS__}) - 4, -1)

/* Returns the opcode. */
static uint32_t receive(Message *event)
{
    expect(recv(server, event, 8, MSG_WAITALL) == 8);

    ssize_t size = (ssize_t)(event->size_and_opcode >> 16) - 8;
    expect(size == 0 || recv(server, event->words, MIN((size_t)size, sizeof(event->words)),
                             MSG_WAITALL) == size);
    expectf(event->object != DISPLAY || (uint16_t)event->size_and_opcode != 0, "%s",
            (char *)&event->words[3]);
    return (uint16_t)event->size_and_opcode;
}

static void bind_globals(void)
{
    static const char *const interfaces[] = {"wl_compositor", "wl_shm", "xdg_wm_base",
                                             "zwp_idle_inhibit_manager_v1"};
    static Message globals[ELEMENTSOF(interfaces)], event;

    request(DISPLAY, 1 /* get_registry */, REGISTRY);
    request(DISPLAY, 0 /* sync */, SYNC);
    for (receive(&event); event.object != SYNC; receive(&event)) {
        int i = name_lookup(interfaces, ELEMENTSOF(interfaces), (char *)&event.words[2]);

        if (i >= 0)
            globals[i] = event;
    }

    /* A bind is the announcement sent back, with the version that we speak and the new id. */
    for (size_t i = 0; i < ELEMENTSOF(interfaces); i++) {
        size_t n = (globals[i].size_and_opcode >> 16) / 4 - 2;

        expectf(globals[i].object, "the compositor lacks %s", interfaces[i]);
        globals[i].words[n - 1] = 1;
        globals[i].words[n] = COMPOSITOR + i;
        send_request(REGISTRY, 0 /* bind */, globals[i].words, (n + 1) * 4, -1);
    }
}

TOOL(window)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int pixels = memfd_create("pixels", 0);
    bool inhibit = strv_contains(argv, "inhibit");
    Message event;

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
    server = socket(AF_UNIX, SOCK_STREAM, 0);
    expect(connect(server, (struct sockaddr *)&address, sizeof(address)) == 0);
    expect(ftruncate(pixels, 16 * 16 * 4) == 0);

    bind_globals();
    request(COMPOSITOR, 0 /* create_surface */, SURFACE);
    request(WM_BASE, 2 /* get_xdg_surface */, XDG_SURFACE, SURFACE);
    request(XDG_SURFACE, 1 /* get_toplevel */, TOPLEVEL);
    send_request(SHM, 0 /* create_pool */, (uint32_t[]){POOL, 16 * 16 * 4}, 8, pixels);
    request(POOL, 0 /* create_buffer */, BUFFER, 0, 16, 16, 16 * 4, 0);
    if (strv_contains(argv, "fullscreen"))
        request(TOPLEVEL, 11 /* set_fullscreen */, 0);
    request(SURFACE, 6 /* commit */);

    for (;;) {
        receive(&event);
        if (event.object == WM_BASE)
            request(WM_BASE, 3 /* pong */, event.words[0]);
        if (event.object != XDG_SURFACE)
            continue;

        request(XDG_SURFACE, 4 /* ack_configure */, event.words[0]);
        request(SURFACE, 1 /* attach */, BUFFER, 0, 0);
        request(SURFACE, 6 /* commit */);
        if (TAKE(inhibit, false))
            request(INHIBIT_MANAGER, 1 /* create_inhibitor */, INHIBITOR, SURFACE);
    }
}
