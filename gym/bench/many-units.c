/* What it costs to follow 10,000 of systemd's units. Targets stand in for services, since they
 * need no processes. It takes minutes, so it runs with the slow scenarios. */
#include "base/buffer.h"
#include "gym/bench/meter.h"
#include "gym/repair/bed.h"

enum {
    UNITS = 10000
};

NSPAWN_SCENARIO(ten_thousand_systemd_units, .suite = SUITE_VM, .seconds_max = 600)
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
    nspawn_must("systemctl start all.target");

    usec_t started = clock_now(CLOCK_MONOTONIC);
    nspawn_must("systemctl start planariad");
    while (run("planarian status").status != 0)
        sleep_ms(1000);
    show_figure("10,000 systemd units: until all are known", milliseconds_since(started), "ms");

    pid_t daemon = (pid_t)strtol(must("pgrep -x planariad"), NULL, 10);
    double cpu = meter_own_cpu(daemon);
    show_figure("10,000 systemd units: the daemon's CPU until then", cpu / 1000, "ms");
    show_figure("10,000 systemd units: memory", meter_memory(daemon) / 1e6, "MB");
    sleep_ms(5000);
    show_figure("10,000 systemd units: CPU a second at rest", (meter_own_cpu(daemon) - cpu) / 5000,
                "ms");
}
