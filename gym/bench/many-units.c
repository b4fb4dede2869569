/* What it costs to follow 10,000 of systemd's units. Targets stand in for services, since they
 * need no processes. systemd takes long to start them, so this runs with the slow scenarios. */
#include <stdio.h>

#include "base/buffer.h"
#include "gym/bench/meter.h"
#include "gym/repair/bed.h"

enum {
    UNITS = 10000
};

static pid_t pid_of(const char *program)
{
    return (pid_t)strtol(must("pgrep -ox %s", program), NULL, 10);
}

static bool all_are_known(void)
{
    _cleanup_(json_decrefp) json_t *status = run_json("planarian status --json");

    return json_get_integer(json_object_get(status, "counts"), "running") == UNITS;
}

NSPAWN_SCENARIO(ten_thousand_systemd_units, .suite = SUITE_VM, .seconds_max = 1800)
{
    Buffer units = {0}, wants = {0};

    for (int i = 0; i < UNITS; i++) {
        buffer_printf(&units, "  service:u%d: {systemd: many@%d.target}\n", i, i);
        buffer_printf(&wants, "Wants=many@%d.target\n", i);
    }
    nspawn_write("/etc/systemd/system/many@.target", "[Unit]\nDefaultDependencies=no\n");
    nspawn_write("/etc/systemd/system/all.target", "[Unit]\n%s", wants.data);
    nspawn_write("/etc/systemd/journald.conf.d/quiet.conf", "[Journal]\nForwardToConsole=no\n");
    bed_configure("", units.data);
    nspawn_write("/etc/planarian/planarian.yaml", "builtin_units: false\n");
    bed_boot();

    pid_t systemd = pid_of("systemd");
    double systemd_cpu = meter_own_cpu(systemd);
    printf("10,000 systemd units\n");
    nspawn_must("systemctl start all.target");
    show_figure("systemd's CPU to start them", (meter_own_cpu(systemd) - systemd_cpu) / 1000, "ms");

    usec_t started = clock_now(CLOCK_MONOTONIC);
    systemd_cpu = meter_own_cpu(systemd);
    nspawn_must("systemctl start planariad");
    while (!all_are_known())
        sleep_ms(1000);
    show_figure("until all are known", milliseconds_since(started), "ms");
    show_figure("systemd's CPU until then", (meter_own_cpu(systemd) - systemd_cpu) / 1000, "ms");

    pid_t daemon = pid_of("planariad");
    double cpu = meter_own_cpu(daemon);
    show_figure("the daemon's CPU until then", cpu / 1000, "ms");
    show_figure("memory", meter_memory(daemon) / 1e6, "MB");
    sleep_ms(5000);
    show_figure("CPU a second at rest", (meter_own_cpu(daemon) - cpu) / 5000, "ms");
}
