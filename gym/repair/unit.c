/* The installed unit, and the daemon's hold on systemd through thick and thin. */
#include "gym/repair/bed.h"

NSPAWN_SCENARIO(starts_at_boot_with_no_configuration_and_pings_the_watchdog)
{
    nspawn_write("/etc/systemd/system/planariad.service.d/gym.conf", "[Service]\nWatchdogSec=4s\n");
    must("chroot %s systemctl --quiet enable planariad", nspawn_path("/"));
    bed_boot();
    expect_text(nspawn_must("systemctl is-system-running"), "running");
    expect_text(nspawn_must("systemd-analyze verify --man=no planariad.service 2>&1"), "");
    await_status("device:fs-root", "running");
    expect_contains(nspawn_must("cat /proc/$(pgrep -ou planarian-probe)/cgroup"),
                    "/planariad.service/");

    const char *pinged = nspawn_must("systemctl show -P WatchdogTimestampMonotonic planariad");
    eventually(
        30, !streq(nspawn_must("systemctl show -P WatchdogTimestampMonotonic planariad"), pinged));

    nspawn_write("/etc/planarian/units.d/bad.yaml", "units: {service:web: {sytsemd: web}}\n");
    expect(nspawn_run("systemctl reload planariad").status != 0);
    nspawn_must("systemctl stop planariad");
    expect_text(nspawn_must("systemctl show -P Result -P NRestarts planariad | sort"),
                "0\nsuccess");
    eventually(30, nspawn_run("pgrep -u planarian-probe").status == 1);
}

NSPAWN_SCENARIO(repairs_after_a_bus_restart_and_a_reexec_and_repairs_the_bus)
{
    web_service_write("web", 8080, "");
    bed_start("web", "", WEB_UNIT("") "  service:bus: {systemd: dbus.service}\n");
    await_status("service:web", "running");

    nspawn_must("systemctl restart dbus && systemctl daemon-reexec && systemctl daemon-reload");
    bed_await_ticks(5);
    await_status("service:bus", "running");
    expect(starts_of("web") == 1 && bed_notices(NULL, NULL) == 0);

    nspawn_must("systemctl kill -s KILL web");
    eventually(30, bed_notices("resolved", "service:web") == 1);

    /* With no socket to knock on, only planarian can bring the bus back. */
    nspawn_must("rm /run/dbus/system_bus_socket && systemctl kill -s KILL dbus");
    eventually(30, bed_notices("resolved", "service:bus") == 1);
    expect(json_get_integer(incident_on("service:bus"), "repairs") == 1);
}

/* The tick is an hour, so only systemd's events can move anything. */
NSPAWN_SCENARIO(a_death_waits_for_no_tick)
{
    web_service_write("web", 8080, "");
    bed_start("web", "", "  service:web: {systemd: web.service}\n");
    nspawn_must("sed -i 's/^tick: .*/tick: 1h/' /etc/planarian/planarian.yaml && "
                "systemctl restart planariad");
    await_status("service:web", "running");
    nspawn_must("systemctl kill -s KILL web");
    eventually(30, starts_of("web") == 2);
}
