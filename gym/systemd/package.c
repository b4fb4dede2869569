/* The Debian package from installation to purge. */
#include "gym/beds/package.h"
#include "gym/repair/bed.h"

static void package_prepare(void)
{
    image_prepare();
    package_build();
}

SCENARIO(upgrades_in_place_and_leaves_cleanly, .suite = SUITE_VM, .needs_root = true,
         .prepare = package_prepare, .seconds_max = 300)
{
    package_stage();
    web_service_write("web", 8080, "");
    bed_boot();
    nspawn_must("systemctl start web && dpkg -i " PACKAGE_IN_GUEST);
    nspawn_must("systemctl is-active planariad && systemctl is-active planarian-watchdog");
    bed_configure("", WEB_UNIT(""));
    nspawn_must("systemctl reload planariad");
    await_status("service:web", "running");
    nspawn_must("planarian suppress service:web");

    const char *before = nspawn_must("systemctl show -p MainPID planariad");
    nspawn_must("dpkg -i " PACKAGE_IN_GUEST);
    expect(!streq(nspawn_must("systemctl show -p MainPID planariad"), before));
    await_status("service:web", "suppressed");
    nspawn_must("systemctl is-enabled planarian-ready.target && "
                "! systemctl is-active planarian-ready.target");

    nspawn_must("dpkg --remove planarian && ! pgrep '^planaria'");
    nspawn_must("test -s /var/lib/planarian/journal/journal");
    nspawn_run("systemctl poweroff");
    nspawn_await_exit();
    bed_boot();
    expect_text(nspawn_must("systemctl is-system-running"), "running");
    nspawn_must("systemctl is-active systemd-user-sessions && test ! -e /run/nologin");
    nspawn_must("systemctl start boot-complete.target");

    nspawn_must("dpkg --purge planarian && test ! -e /var/lib/planarian");
    expect_text(nspawn_must("find /etc/systemd -name 'planaria*'"), "");
}
