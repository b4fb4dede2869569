/* A user can put any program in the place of their manager, and the daemon that reads it is root.
 */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/observe/systemd-bus.h"
#include "gym/systemd/observer.h"

#define SOCKET "/run/user/1000/systemd/private"

static void append_endless_dependencies(sd_bus_message *reply)
{
    static unsigned serial;
    char name[32];

    sd_bus_message_open_container(reply, 'e', "sv");
    sd_bus_message_append(reply, "s", "BindsTo");
    sd_bus_message_open_container(reply, 'v', "as");
    sd_bus_message_open_container(reply, 'a', "s");
    for (int i = 0; i < 200; i++) {
        snprintf(name, sizeof name, "more%u.service", serial++);
        sd_bus_message_append(reply, "s", name);
    }
    for (int i = 0; i < 3; i++)
        sd_bus_message_close_container(reply);
}

/* Each unit has a wrongly typed property, and 200 dependencies that were never named before. */
static int on_call(sd_bus_message *call, void *userdata, sd_bus_error *error)
{
    _cleanup_(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    _cleanup_free_ char *name = NULL;

    if (sd_bus_path_decode(sd_bus_message_get_path(call), SYSTEMD_UNIT_PATH, &name) <= 0)
        return sd_bus_reply_method_return(call, NULL);
    printf("asked about %s\n", name);
    if (streq(name, "garbled.service"))
        return sd_bus_reply_method_return(call, "u", 7);

    sd_bus_message_new_method_return(call, &reply);
    sd_bus_message_open_container(reply, 'a', "{sv}");
    sd_bus_message_append(reply, "{sv}{sv}{sv}", "Id", "s", name, "ActiveState", "s", "active",
                          "Job", "s", "none");
    append_endless_dependencies(reply);
    sd_bus_message_close_container(reply);
    return sd_bus_send(NULL, reply, NULL);
}

TOOL(impostor)
{
    struct sockaddr_un address = {AF_UNIX, SOCKET};
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    expect(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    expect(listen(listener, 1) == 0);
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
        _cleanup_(sd_bus_close_unrefp) sd_bus *bus = NULL;

        expect(sd_bus_new(&bus) >= 0 && sd_bus_set_fd(bus, fd, fd) >= 0);
        sd_bus_set_server(bus, true, (sd_id128_t){.qwords = {1, 2}});
        sd_bus_add_filter(bus, NULL, on_call, NULL);
        for (int r = sd_bus_start(bus); r >= 0;)
            r = sd_bus_process(bus, NULL) ?: sd_bus_wait(bus, USEC_INFINITY);
    }
    return EXIT_FAILURE;
}

static size_t times_asked(const char *name)
{
    return count_text(read_text("asked"), xasprintf("asked about %s", name));
}

NSPAWN_SCENARIO(gets_neither_endless_memory_nor_endless_attention)
{
    nspawn_boot();
    nspawn_must("install -d -o alice /run/user/1000/systemd");
    spawn("%s >asked",
          nspawn_command("setpriv --reuid=alice --regid=alice --clear-groups gym tool impostor"));

    observer_start("", "1000 greedy");
    await_phase("greedy", "active: ");
    eventually(20, times_asked("more") >= 200);
    throughout(1, times_asked("more") < 300);

    /* It is hung up on each time, and called back ever more slowly. */
    observer_start("", "1000 garbled");
    eventually(20, times_asked("garbled") >= 3);
    throughout(1, times_asked("garbled") < 20 && !*observer_latest("garbled"));

    /* A link could lead through a mount that hangs, so none is followed, wherever it ends. */
    nspawn_must("mv /run/user/1000/systemd /run/user/1000/aside");
    nspawn_must("ln -s aside /run/user/1000/systemd");
    observer_start("", "1000 linked");
    throughout(2, times_asked("linked") == 0);
    nspawn_must("rm /run/user/1000/systemd");
    nspawn_must("mv /run/user/1000/aside /run/user/1000/systemd");
    eventually(20, times_asked("linked") > 0);
    observer_stop();
}
