#include "gym/soak/machine.h"

#include <signal.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/parse.h"
#include "gym/servers/servers.h"

enum {
    WEDGED_UNITS = 20,
    DEPENDENT_UNITS = 10,
    PASSING_UNITS = 10,
    WEDGED_PORT = 8100,
    FIRST_FAULTY_PORT = 8101,
    MORTAL_UNIT = FAULTY_UNITS - 1,
};

/* The first five connect by TCP, which the kernel counts. A probe's cadence is never quite kept. */
static const struct {
    unsigned count;
    const char *probe; /* HOME stands for the scenario's directory. */
} kinds[] = {
    {500, "http: 'http://127.0.0.1:8080/', expect: ok"},
    {50, "http: 'http://localhost:8080/json', json: {/status: UP}"},
    {10, "http: 'https://localhost:8443/', ca_file: HOME/ca.pem"},
    {440, "tcp: '127.0.0.1:8080'"},
    {30, "tcp: '127.0.0.1:8099', send: hello, expect: hello"},
    {20, "dns: web.test, server: '127.0.0.1:5300'"},
    {10, "dbus: org.freedesktop.DBus"},
    {20, "file: HOME/nginx.conf, expect: listen"},
    {4, "filesystem: HOME, min_free: 1KiB"},
    {4, "process: HOME/nginx.pid"},
    {2, "link: lo"},
    {2, "resource: memory, max: 100%"},
    {2, "command: [/bin/true]"},
};

static void add_probe(Buffer *units, unsigned number, const char *probe)
{
    const char *home = strstr(probe, "HOME") ?: strchr(probe, '\0');

    buffer_printf(units, "    probes: {p: {%.*s%s%s, per: 1s%s}}\n", (int)(home - probe), probe,
                  *home ? gym_home() : "", startswith(home, "HOME") ?: "",
                  number % 2 ? ", groups: [daemon]" : "");
}

static void add_blameless_unit(Buffer *units, const char *family, unsigned number,
                               const char *probe)
{
    buffer_printf(units, "  service:%s-%u:\n    repair: {command: %s/needless}\n", family, number,
                  gym_home());
    add_probe(units, number, probe);
}

static void add_wedged_units(Buffer *units)
{
    _cleanup_free_ char *probe =
        xasprintf("http: 'http://127.0.0.1:%d/', timeout: 1s", WEDGED_PORT);

    server_start("health %d wedged.health", WEDGED_PORT);
    for (unsigned i = 0; i < WEDGED_UNITS; i++) {
        buffer_printf(units, "  service:external:wedged-%u:\n    cooling: 5s\n", i);
        add_probe(units, i, probe);
    }
    for (unsigned i = 0; i < DEPENDENT_UNITS; i++) {
        add_blameless_unit(units, "dependent", i, probe);
        buffer_printf(units, "    requires: [service:external:wedged-%u]\n", i);
    }
}

static void add_faulty_units(Buffer *units)
{
    write_text("mend",
               "#!/bin/sh\ncd %s\necho $1 >>repairs\nrm $1.health || ./needless\n"
               "if [ $1 = %d ]; then sleep 1000000 & echo $! >mortal.pid; fi\n",
               gym_home(), MORTAL_UNIT);
    must("touch %1$d.health && ./mend %1$d && rm repairs", MORTAL_UNIT);

    for (unsigned i = 0; i < FAULTY_UNITS; i++) {
        _cleanup_free_ char *probe =
            xasprintf("http: 'http://127.0.0.1:%u/'", FIRST_FAULTY_PORT + i);

        if (i != MORTAL_UNIT)
            server_start("health %u %u.health", FIRST_FAULTY_PORT + i, i);
        buffer_printf(units,
                      "  service:faulty-%1$u:\n    repair: {command: [%2$s/mend, '%1$u']}\n"
                      "    budget: {repairs: 100, window: 2s}\n"
                      "    grace: 1s\n    cooling: 5s\n    repair_starting: true\n",
                      i, gym_home());
        add_probe(units, i, i == MORTAL_UNIT ? "process: HOME/mortal.pid" : probe);
    }
}

void machine_start(void)
{
    Buffer units = {0};
    unsigned number = 0;

    nginx_start("location /json { return 200 '{\"status\": \"UP\"}'; }", NULL);
    dbus_daemon_start(SYSTEM_BUS_SOCKET);
    server_start("echo 8099");
    server_start("resolver 5300 web.test/A=127.0.0.7");
    server_start("health 8098");
    write_text("needless", "#!/bin/sh\necho $PLANARIAN_UNIT >>%s/needless-repairs\n", gym_home());

    for (size_t kind = 0; kind < ELEMENTSOF(kinds); kind++)
        for (unsigned i = 0; i < kinds[kind].count; i++)
            add_blameless_unit(&units, "healthy", number++, kinds[kind].probe);
    add_wedged_units(&units);
    add_faulty_units(&units);
    instance_manifest("units:\n%s", units.data);
    write_text("config/planarian.yaml",
               "tick: 1s\nbuiltin_units: false\noverload: 100%%\njournal: {size: 1MiB}\n"
               "notify: [{command: 'cat >>%s/notices'}, {webhook: 'http://127.0.0.1:8098/'}]\n",
               gym_home());
}

char *machine_passing_units(Random *random)
{
    static unsigned number;
    Buffer units = {0};

    buffer_printf(&units, "units:\n");
    for (unsigned i = 0; i < PASSING_UNITS; i++) {
        /* A command that names a path of its own below /tmp gets a sandbox of its own. */
        _cleanup_free_ char *hanging =
            xasprintf("command: 'sleep 100 /tmp/%u 2>&- || sleep 100', timeout: 1s", number);
        const char *probe = kinds[random_below(random, ELEMENTSOF(kinds))].probe;

        if (random_chance(random, 10))
            probe = random_chance(random, 30) ? hanging : "tcp: '127.0.0.1:1'";
        add_blameless_unit(&units, "passing", number++, probe);
    }
    return buffer_take(&units);
}

void machine_wedge(bool wedged)
{
    write_text("wedged.health", "%s", wedged ? "hang" : "200");
}

void machine_break(unsigned faulty_unit)
{
    _cleanup_free_ char *health = xasprintf("%u.health", faulty_unit);

    /* The pid file goes too, so that no later process with that pid is killed. */
    if (faulty_unit == MORTAL_UNIT)
        run("pid=$(grep -s . mortal.pid) && touch %s && rm mortal.pid && kill -KILL $pid", health);
    else
        write_text(health, "503");
}

bool machine_is_well(void)
{
    return streq(must("planarian metrics | awk '/^planarian_notices_waiting / { print $2 } "
                      "/^planarian_unit_status/ && !/passing-|\"running\"/'"),
                 "0");
}

char *machine_needless_repairs(void)
{
    return read_text("needless-repairs");
}

size_t machine_repairs(void)
{
    return count_text(read_text("repairs"), "\n");
}
