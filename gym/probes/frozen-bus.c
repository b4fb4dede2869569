/* A bus that admits nobody, with the daemon and thousands of probes at its door. */
#include <signal.h>

#include "gym/bench/fleet.h"
#include "gym/probes/cases.h"
#include "gym/servers/servers.h"

static size_t connections_to_bus(void)
{
    return count_text(read_text("/proc/net/unix"), SYSTEM_BUS_SOCKET);
}

/* The pool sends 64 more after each quarter of a second without an answer, and never sooner. */
SCENARIO(probes_do_not_mob_a_bus_that_is_slow_to_admit_them)
{
    usec_t started = clock_now(CLOCK_MONOTONIC);

    kill(dbus_daemon_start(SYSTEM_BUS_SOCKET), SIGSTOP);
    fleet_configure((Fleet){3000, .probe = "dbus: org.freedesktop.DBus"});
    fleet_start();
    eventually(60, connections_to_bus() > 200);
    sleep_ms(500);

    size_t waiting = connections_to_bus();
    usec_t quarters = (clock_now(CLOCK_MONOTONIC) - started) / (250 * USEC_PER_MSEC);
    expectf(waiting <= 64 * (quarters + 2), "%zu wait at the bus", waiting);
    fleet_stop();
}

/* sd-bus would wait for longer than the scenario may take. */
SCENARIO(a_frozen_bus_does_not_keep_the_daemon_from_stopping, .seconds_max = 60)
{
    kill(dbus_daemon_start(SYSTEM_BUS_SOCKET), SIGSTOP);
    fleet_configure((Fleet){1});
    fleet_start();
    eventually(30, connections_to_bus() > 1);
    fleet_stop();
}

SCENARIO(a_bus_that_turns_the_probe_away_or_dies_blames_no_service)
{
    pid_t closed = dbus_daemon_start("/run/closed-bus"),
          dying = dbus_daemon_start("/run/dying-bus");

    must("sed -i \"s/allow user=/deny user=/\" /run/closed-bus.conf");
    kill(closed, SIGHUP);
    eventually(30, run("dbus-send --bus=unix:path=/run/closed-bus / a.b 2>&1").status != 0);
    kill(dying, SIGSTOP);
    spawn(
        "sh -c 'until [ $(grep -c dying-bus /proc/net/unix) = 2 ]; do sleep 0.1; done; kill -9 %d'",
        dying);

    CHECK_CASES({"dbus: test.Any, bus: 'unix:path=/run/closed-bus'", "error", "may not admit"},
                {"dbus: test.Any, bus: 'unix:path=/run/dying-bus', timeout: 30s", "error",
                 "closed the connection"});
}
