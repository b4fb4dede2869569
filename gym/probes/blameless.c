/* Network failures that a restart cannot mend, as the daemon sees them. */
#include <signal.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "gym/harness/instance.h"
#include "gym/probes/cases.h"

/* Takes pairs of a unit's id and its probe. A repair leaves a file named after the unit. */
static void start_healthy(char **units)
{
    Buffer text = {0};

    for (char **unit = units; *unit; unit += 2)
        buffer_printf(&text,
                      "  %s: {repair: {command: [/bin/touch, '%s/%s']}, probes: {up: {%s}}}\n",
                      unit[0], gym_home(), unit[0], unit[1]);
    instance_manifest("units:\n%s", text.data);
    instance_start();
    for (char **unit = units; *unit; unit += 2)
        await_status(*unit, "running");
}

SCENARIO(a_lost_name_or_a_bad_certificate_restarts_nothing)
{
    replace_system_file("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    pid_t resolver = server_start("resolver 53 web.test/A=127.0.0.1");
    pid_t own = server_start("resolver 5300 web.test/A=127.0.0.1");
    pid_t nginx = nginx_start(NULL, NULL);

    server_start("health 7000");
    start_healthy(
        STRV("service:named", "http: 'http://web.test:7000'", "service:resolver",
             "dns: web.test, server: '127.0.0.1:5300'", "service:secure",
             xasprintf("http: 'https://127.0.0.1:8443', ca_file: %s/ca.pem", gym_home())));

    must("planarian hold");
    finish(nginx, SIGKILL);
    certificate_make("server", "ca", "IP:127.0.0.1", -1);
    nginx_start(NULL, NULL);
    finish(resolver, SIGKILL);
    server_start("resolver 53");
    eventually(30, strstr(first_probe("service:secure", "detail"), "certificate has expired"));
    must("planarian release");
    await_verdict("service:named", "name-resolution");
    await_verdict("service:secure", "certificate");

    /* A name server that is itself the unit is repaired like any service. */
    finish(own, SIGKILL);
    eventually(30, access("service:resolver", F_OK) == 0);
    expect(access("service:named", F_OK) < 0 && access("service:secure", F_OK) < 0);
}

static void limit_descriptors(unsigned limit)
{
    must("for pid in $(pgrep -u planarian-probe); do setpriv --reuid planarian-probe"
         " --regid planarian-probe --clear-groups prlimit --pid $pid --nofile=%u:; done",
         limit);
}

SCENARIO(having_no_descriptors_is_an_error, .needs_root = true)
{
    char **units =
        STRV("service:http", "http: 'http://127.0.0.1:8080'", "service:local",
             xasprintf("http: 'http://web', unix_socket: %s/nginx.sock", gym_home()), "service:tcp",
             "tcp: 'localhost:8080'", "service:dns", "dns: web.test, server: '127.0.0.1:5300'",
             "service:dbus", "dbus: org.freedesktop.DBus");

    nginx_start(NULL, NULL);
    dbus_daemon_start(SYSTEM_BUS_SOCKET);
    server_start("resolver 5300 web.test/A=127.0.0.1");
    start_healthy(units);

    limit_descriptors(3);
    for (char **unit = units; *unit; unit += 2) {
        eventually(30, streq(first_probe(*unit, "outcome"), "error"));
        expect_contains(first_probe(*unit, "detail"), "Too many open files");
    }
    limit_descriptors(1024);
    for (char **unit = units; *unit; unit += 2) {
        await_status(*unit, "running");
        expect(access(*unit, F_OK) < 0);
    }
}
