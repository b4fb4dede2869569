/* prober/session/compositor.c: the foreground signals that a compositor gives. */
#include "prober/session/compositor.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "prober/foreground.h"
#include "prober/session/socket.h"

#define REPLY_MAX (8 * MIB)

enum {
    SWAY_GET_TREE = 4,
    HYPRLAND_FULLSCREEN = 1 << 1, /* The lowest bit means maximized. */
};

typedef struct __attribute__((packed)) SwayHeader {
    char magic[6];
    uint32_t size;
    uint32_t type;
} SwayHeader;

/* A window is fullscreen if a container around it is. Workspaces claim to be, whatever they show.
 */
static bool sway_node_inhibits(const json_t *node, bool fullscreen)
{
    static const char *const lists[] = {"nodes", "floating_nodes"};
    const json_t *child;
    size_t i;

    if (!streq(json_get_string(node, "type"), "workspace"))
        fullscreen |= json_get_integer(node, "fullscreen_mode") != 0;
    if (fullscreen && json_get_boolean(node, "visible") && json_get_boolean(node, "inhibit_idle"))
        return true;

    for (size_t list = 0; list < ELEMENTSOF(lists); list++)
        json_array_foreach(json_object_get(node, lists[list]), i, child)
            if (sway_node_inhibits(child, fullscreen))
                return true;
    return false;
}

bool sway_tree_inhibits(const json_t *tree)
{
    return sway_node_inhibits(tree, false);
}

bool hyprland_clients_inhibit(const json_t *clients)
{
    const json_t *client;
    size_t i;

    json_array_foreach(clients, i, client)
        if ((json_get_integer(client, "fullscreen") & HYPRLAND_FULLSCREEN) &&
            json_get_boolean(client, "inhibitingIdle") && !json_get_boolean(client, "hidden"))
            return true;
    return false;
}

/* Compositors pass on a title's bytes unchecked, and jansson insists on UTF-8. */
static json_t *reply_parse(const Buffer *reply)
{
    _cleanup_free_ char *text = text_from_bytes(buffer_text(reply), reply->size);

    return json_loads(text, JSON_ALLOW_NUL, NULL);
}

static bool sway_ask(int fd)
{
    SwayHeader header = {{'i', '3', '-', 'i', 'p', 'c'}, 0, SWAY_GET_TREE};
    _cleanup_(buffer_done) Buffer reply = {0};

    if (socket_send(fd, &header, sizeof(header)) < 0 ||
        socket_receive(fd, &header, sizeof(header)) < 0 || header.size > REPLY_MAX ||
        socket_receive(fd, buffer_extend(&reply, header.size), header.size) < 0)
        return false;

    json_auto_t *tree = reply_parse(&reply);
    return sway_tree_inhibits(tree);
}

static bool hyprland_ask(int fd)
{
    static const char request[] = "j/clients";
    _cleanup_(buffer_done) Buffer reply = {0};

    if (socket_send(fd, request, strlen(request)) < 0 || fd_read_all(fd, REPLY_MAX, &reply) < 0)
        return false;

    json_auto_t *clients = reply_parse(&reply);
    return hyprland_clients_inhibit(clients);
}

static const struct {
    const char *pattern;
    ForegroundSignal signal;
    bool (*ask)(int fd); /* NULL: it is enough that something listens. */
} compositors[] = {
    {"sway-ipc.*.sock", FOREGROUND_FULLSCREEN_INHIBITOR, sway_ask},
    {"hypr/*/.socket.sock", FOREGROUND_FULLSCREEN_INHIBITOR, hyprland_ask},
    {"gamescope-{?,??}", FOREGROUND_GAMESCOPE, NULL},
};

unsigned compositor_signals(const char *session)
{
    unsigned signals = 0;

    for (size_t i = 0; i < ELEMENTSOF(compositors); i++) {
        _cleanup_sockets_ Sockets sockets = {0};

        (void)session_sockets(session, compositors[i].pattern, DESKTOP_TIMEOUT, &sockets);
        VECTOR_FOREACH(fd, sockets)
            if (!compositors[i].ask || compositors[i].ask(*fd))
                signals |= compositors[i].signal;
    }
    return signals;
}
