/* The Debian package from installation to purge. Building it is too slow for the quick suite. */
#include <stdio.h>
#include <unistd.h>

#include "gym/repair/bed.h"

static void package_prepare(void)
{
    image_prepare();
    if (getuid() == 0 && access("/usr/bin/lintian", X_OK) == 0)
        finish(spawn("'%s/debian/build-package' '%s'", gym_source(), gym_build()), 0);
}

SCENARIO(upgrades_in_place_and_leaves_cleanly, .suite = SUITE_VM, .needs_root = true,
         .prepare = package_prepare, .seconds_max = 300)
{
    need_program("lintian");
    must("cp '%s'/deb/planarian_*.deb %s", gym_build(), nspawn_path("/root/planarian.deb"));
    must("chroot %s sh -ec 'rm -r /usr/local/lib /usr/local/libexec /usr/local/*bin/planaria*; "
         "userdel planarian-probe; groupdel planarian-admin'",
         nspawn_path("/"));
    web_service_write("web", 8080, "");
    bed_boot();
    nspawn_must("systemctl start web && dpkg -i /root/planarian.deb");
    nspawn_must("systemctl is-active planariad && systemctl is-active planarian-watchdog");
    bed_configure("", WEB_UNIT(""));
    nspawn_must("systemctl reload planariad");
    await_status("service:web", "running");
    nspawn_must("planarian suppress service:web");

    const char *before = nspawn_must("systemctl show -p MainPID planariad");
    nspawn_must("dpkg -i /root/planarian.deb");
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
