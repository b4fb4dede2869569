/* The dbus kind against a real dbus-daemon. */
#include <signal.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#include "gym/probes/cases.h"

typedef struct Values {
    int ready;
    int64_t balance;
    const char *state;
} Values;

static int report(sd_bus_message *call, void *userdata, sd_bus_error *error)
{
    return sd_bus_reply_method_return(call, "a{sv}d", 1, "jobs", "u", 3, 0.5);
}

static int extremes(sd_bus_message *call, void *userdata, sd_bus_error *error)
{
    return sd_bus_reply_method_return(call, "ynqit", UINT8_MAX, INT16_MIN, UINT16_MAX, INT32_MIN,
                                      UINT64_MAX);
}

static int refuse(sd_bus_message *call, void *userdata, sd_bus_error *error)
{
    return sd_bus_error_set(error, "test.Error.Sick", "the disk is gone");
}

/* Owns the name test.NAME on the system bus. */
static pid_t service_start(const char *name)
{
    static const sd_bus_vtable members[] = {
        SD_BUS_VTABLE_START(0),
        SD_BUS_PROPERTY("Ready", "b", NULL, offsetof(Values, ready), 0),
        SD_BUS_PROPERTY("Balance", "x", NULL, offsetof(Values, balance), 0),
        SD_BUS_PROPERTY("State", "s", NULL, offsetof(Values, state), 0),
        SD_BUS_METHOD("Report", "", "a{sv}d", report, SD_BUS_VTABLE_UNPRIVILEGED),
        SD_BUS_METHOD("Extremes", "", "ynqit", extremes, SD_BUS_VTABLE_UNPRIVILEGED),
        SD_BUS_METHOD("Check", "", "", refuse, SD_BUS_VTABLE_UNPRIVILEGED),
        SD_BUS_VTABLE_END,
    };
    Values values = {true, -5, "serving"};
    char *full = xasprintf("test.%s", name);
    sd_bus *bus;
    pid_t pid = fork();

    if (pid > 0) {
        eventually(30, access(name, F_OK) == 0);
        return pid;
    }
    expect(sd_bus_open_system(&bus) >= 0);
    expect(sd_bus_add_object_vtable(bus, NULL, xasprintf("/test/%s", name), full, members,
                                    &values) >= 0);
    expect(sd_bus_request_name(bus, full, 0) >= 0);
    write_text(name, "up");
    for (int r; (r = sd_bus_process(bus, NULL)) >= 0;)
        if (r == 0)
            sd_bus_wait(bus, UINT64_MAX);
    _exit(EXIT_SUCCESS);
}

SCENARIO(pings_reads_and_calls)
{
    dbus_daemon_start(SYSTEM_BUS_SOCKET);
    dbus_daemon_start("/run/other-bus");
    service_start("Good");
    kill(service_start("Wedged"), SIGSTOP);

    CHECK_CASES(
        {"dbus: test.Good", "pass"},
        {"dbus: test.Gone", "fail", "nothing on the bus owns the name test.Gone"},
        {"dbus: test.Wedged, timeout: 1s", "timeout/read"},
        {"dbus: test.Good, property: Ready, expect: '^true$'", "pass"},
        {"dbus: test.Good, property: Balance", "pass", .output = "-5\n"},
        {"dbus: test.Good, property: State, expect: draining", "fail", .output = "serving"},
        {"dbus: test.Good, property: State, bytes_max: 4", "pass", .truncated = true},
        {"dbus: test.Good, method: Report", "pass", .output = "jobs\n3\n0.5\n"},
        {"dbus: test.Good, method: Extremes", "pass",
         .output = "255\n-32768\n65535\n-2147483648\n18446744073709551615\n"},
        {"dbus: test.Good, method: Check", "fail", "test.Error.Sick: the disk is gone"},
        {"dbus: test.Good, method: Check, interface: test.Forbidden", "error", "AccessDenied"},
        {"dbus: org.freedesktop.DBus, path: /, interface: org.freedesktop.DBus,"
         " method: ListNames, expect: test.Good",
         "pass"},
        {"dbus: org.freedesktop.DBus, bus: 'unix:path=/run/other-bus'", "pass"},
        {"dbus: test.Good, bus: 'unix:path=/run/other-bus'", "fail"},
        {"dbus: test.Good, bus: 'unix:path=/run/no-bus'", "error/connect", "the bus at"},
        {"dbus: org.freedesktop.DBus, bus: 'unix:path=/run/no-bus'", "fail/connect"});
}

/* One connection may have only 128 calls unanswered. */
SCENARIO(a_wedged_service_shuts_out_no_other)
{
    ProbeCase cases[141];

    dbus_daemon_start(SYSTEM_BUS_SOCKET);
    service_start("Good");
    kill(service_start("Wedged"), SIGSTOP);
    for (size_t i = 0; i < ELEMENTSOF(cases); i++)
        cases[i] = (ProbeCase){"dbus: test.Wedged, timeout: 1s", "timeout"};
    cases[ELEMENTSOF(cases) - 1] = (ProbeCase){"dbus: test.Good", "pass"};
    cases_check(cases, ELEMENTSOF(cases));
}
