/* The admission units under real systemd. The container has no boot loader, so the daemon is a
 * private instance whose /boot is a folder, and the scenario plays the loader's part. */
#include <unistd.h>

#include "gym/beds/nspawn.h"

#define HOME "/srv/instance"
#define PLANARIAN "planarian --home " HOME
#define DROP_IN(unit) "/etc/systemd/system/" unit ".service.d/gym.conf"

static void enable(const char *units)
{
    must("chroot %s systemctl --quiet enable %s", nspawn_path("/"), units);
}

static void make_it_a_trial(unsigned ready_timeout)
{
    must("sed -i /^ConditionKernelCommandLine=/d %s/planarian-*.service",
         nspawn_path("/usr/local/lib/systemd/system"));
    nspawn_write(DROP_IN("planarian-admission"),
                 "[Unit]\nWants=planarian-trial.service\n"
                 "FailureAction=exit\n[Service]\nEnvironment=PLANARIAN_HOME=" HOME "\n");
    nspawn_write(DROP_IN("planarian-trial"),
                 "[Unit]\nFailureAction=exit-force\n"
                 "[Service]\nEnvironment=PLANARIAN_READY_TIMEOUT=%u\n",
                 ready_timeout);
}

/* Leaves the guest off, with the candidate's trial boot next. */
static void publish_candidate(const char *web_command)
{
    nspawn_write(DROP_IN("planariad"), "[Service]\nEnvironment=PLANARIAN_HOME=" HOME "\n");
    nspawn_write(HOME "/config/planarian.yaml",
                 "tick: 200ms\nbuiltin_units: false\njournal: {size: 256KiB}\n"
                 "generations: {backend: directory, settle: 500ms}\n");
    nspawn_write(HOME "/config/units.d/guest.yaml", "units:\n"
                                                    "  service:web:\n"
                                                    "    systemd: web.service\n"
                                                    "    probes: {up: {file: /run/web-is-up}}\n"
                                                    "  service:desk: {systemd: desk.service}\n");
    nspawn_write(HOME "/boot/grub/grub.cfg", "menuentry Debian {}\nsource planarian/menu.cfg\n");
    nspawn_write("/gen/new/activate", "#!/bin/sh\n");
    nspawn_write("/gen/new/kernel", "a kernel");
    nspawn_write("/web", "#!/bin/sh\ntouch /run/web-is-up\nexec sleep infinity\n");
    nspawn_write("/etc/systemd/system/web.service",
                 "[Service]\nExecStart=/web\n[Install]\nWantedBy=multi-user.target\n");
    /* It waits for logins only by way of another unit. */
    nspawn_write("/etc/systemd/system/desk.service",
                 "[Unit]\nAfter=getty.target\n[Service]\nExecStart=sleep infinity\n"
                 "ExecStartPost=touch /logins-opened\n[Install]\nWantedBy=multi-user.target\n");
    enable("planariad web desk");
    nspawn_boot();

    expect_text(nspawn_must("systemctl show -P ConditionResult planarian-admission"), "no");
    eventually(30, nspawn_run(PLANARIAN " status").status == 0);
    nspawn_must(PLANARIAN " apply --boot /gen/new && rm /logins-opened");
    nspawn_run("systemctl poweroff");
    nspawn_await_exit();

    nspawn_write(HOME "/proc/cmdline", "planarian.generation=/gen/new\n");
    nspawn_write("/web", "#!/bin/sh\n%s\n", web_command);
    make_it_a_trial(60);
}

NSPAWN_SCENARIO(logins_wait_for_the_admission)
{
    publish_candidate("sleep 1; cp /run/nologin /run/web-is-up; exec sleep infinity");
    nspawn_boot();

    expect_contains(nspawn_must(PLANARIAN " transactions --json"), "\"Promoted\"");
    nspawn_must("test -e /run/web-is-up && test ! -e /run/nologin && "
                "systemctl start boot-complete.target");
    eventually(30, nspawn_run("systemctl is-active planarian-trial").status != 0);

    /* As after "systemctl isolate". Nothing would stop the clock, or answer the admission. */
    nspawn_must("systemctl stop planariad planarian-admission && "
                "systemctl start planarian-trial && ! systemctl is-active planarian-trial");
    nspawn_must("systemctl start planarian-admission && ! systemctl is-active planarian-admission");
}

NSPAWN_SCENARIO(a_refused_candidate_ends_its_boot)
{
    publish_candidate("exit 1");
    nspawn_start();
    nspawn_await_exit();

    expect(access(nspawn_path("/logins-opened"), F_OK) < 0);
    expect_text(must("find %s -name '*.conf'", nspawn_path(HOME "/boot")), "");
    expect_contains(must("planarian --home %s journal show", nspawn_path(HOME)), "not admitted");
}

NSPAWN_SCENARIO(a_broken_daemon_ends_a_trial_but_never_an_ordinary_boot)
{
    nspawn_write(DROP_IN("planariad"), "[Service]\nExecStart=\nExecStart=false\n");
    enable("planariad");
    nspawn_boot();
    nspawn_must("test ! -e /run/nologin && systemctl start boot-complete.target");
    nspawn_run("systemctl poweroff");
    nspawn_await_exit();

    make_it_a_trial(2);
    nspawn_start();
    nspawn_await_exit();
}
