/* gym/conditions/stand-ins.c: the visible edge of desktops that need a GPU or are too big to ship.
 */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#include "gym/harness/scenario.h"

static int on_call(sd_bus_message *call, void *userdata, sd_bus_error *error)
{
    char **argv = userdata;
    const char *interface, *property;
    uint32_t argument;

    if (sd_bus_message_is_method_call(call, argv[3], argv[4]))
        return sd_bus_reply_method_return(call, "b",
                                          !argv[5] ||
                                              (sd_bus_message_read(call, "u", &argument) > 0 &&
                                               argument == strtoul(argv[5], NULL, 10)));
    if (sd_bus_message_is_method_call(call, "org.freedesktop.DBus.Properties", "Get") &&
        sd_bus_message_read(call, "ss", &interface, &property) > 0 && streq(interface, argv[3]) &&
        streq(property, argv[4]))
        return sd_bus_reply_method_return(call, "v", "b", true);
    return 0;
}

/* say_yes NAME PATH INTERFACE MEMBER [ARGUMENT]: that method or property is true, on the user's
 * bus. */
TOOL(say_yes)
{
    sd_bus *bus;

    expect(argc >= 5 && sd_bus_open_user(&bus) >= 0);
    expect(sd_bus_add_object(bus, NULL, argv[2], on_call, argv) >= 0);
    expect(sd_bus_request_name(bus, argv[1], 0) >= 0);
    for (int r; (r = sd_bus_process(bus, NULL)) >= 0;)
        if (r == 0)
            sd_bus_wait(bus, UINT64_MAX);
    return 0;
}

/* reply_with PATH REQUEST REPLY: a socket that answers a request starting so, and hangs up. */
TOOL(reply_with)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);

    expect(argc == 4);
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
    expect(bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0);
    expect(listen(listener, 8) == 0);
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        char request[256] = "";

        if (read(fd, request, sizeof(request) - 1) > 0 && startswith(request, argv[2]))
            send(fd, argv[3], strlen(argv[3]), MSG_NOSIGNAL);
    }
    return 1;
}

/* announce_sleep true|false: logind's signal, since a container cannot be suspended. */
TOOL(announce_sleep)
{
    sd_bus *bus;

    expect(argc == 2 && sd_bus_open_system(&bus) >= 0);
    expect(sd_bus_request_name(bus, "org.freedesktop.login1", 0) >= 0);
    expect(sd_bus_emit_signal(bus, "/org/freedesktop/login1", "org.freedesktop.login1.Manager",
                              "PrepareForSleep", "b", streq(argv[1], "true")) >= 0);
    return sd_bus_release_name(bus, "org.freedesktop.login1") < 0;
}
