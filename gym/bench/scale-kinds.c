/* What a probe of each kind costs as their number grows. display is left out: a session has one. */
#include "gym/bench/fleet.h"
#include "gym/bench/meter.h"
#include "gym/servers/servers.h"

/* Few probes are run again and again, so that the request's own cost is spread as thinly. */
enum {
    PROBES_MIN = 200
};

static void time_kind(const char *probe, const FleetSize *size)
{
    unsigned rounds = MAX(PROBES_MIN / size->units, 1);

    fleet_configure((Fleet){size->units, .probe = probe});
    stopwatch_start();
    pid_t daemon = fleet_start();
    stopwatch_stop();

    double before = meter_cpu(daemon);
    Timing timing = TIME(fleet_probe(rounds));
    timing.cpu = (meter_cpu(daemon) - before) / (rounds * size->units);
    sheet_put(xmemdup(probe, strcspn(probe, ":")), size->name, timing);
    fleet_expect(size->units, "running");
    fleet_stop();
    fleet_erase();
}

FLEET_BENCH(probe_run)
{
    const char *probes[] = {
        "http: 'http://127.0.0.1:8080/'",
        "tcp: '127.0.0.1:8080'",
        "dns: web.test, server: '127.0.0.1:5353'",
        "dbus: org.freedesktop.DBus",
        "file: /etc/passwd, expect: root",
        "filesystem: /, min_free: 1",
        xasprintf("process: %s/nginx.pid", gym_home()),
        "link: lo",
        "route: 127.0.0.1",
        "resource: memory, max: 100%",
        "command: [/bin/true]",
    };

    nginx_start(NULL, NULL);
    server_start("resolver 5353 web.test/A=127.0.0.1");
    dbus_daemon_start(SYSTEM_BUS_SOCKET);
    for (size_t i = 0; i < ELEMENTSOF(probes); i++)
        for (const FleetSize *size = fleet_sizes; size->name; size++)
            time_kind(probes[i], size);
    sheet_print("CPU in us for one probe of `probe run`, by units");
}
