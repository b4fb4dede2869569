/* Names, jobs, shutdown, users' managers and sheer numbers, against real systemd. */
#include "gym/systemd/observer.h"

#define SLEEPS "[Service]\nExecStart=sleep 1000\n"

NSPAWN_SCENARIO(follows_aliases_and_units_that_come_later)
{
    service_write("old", SLEEPS);
    service_write("new", "[Unit]\nRequires=old.service\n" SLEEPS);
    nspawn_boot();
    nspawn_must("ln -s old.service /etc/systemd/system/alias.service && systemctl start old");
    observer_start("", "system alias old new later 'not a name'");
    await_phase("alias", "active: ; is old.service");
    await_phase("new", "stopped: not running");
    await_phase("later", "missing: no such unit");
    await_phase("not a name", "missing: ");
    expect_contains(strstr(observer_latest("new"), "requires"), "old.service");

    nspawn_must("systemctl kill -s KILL old");
    await_phase("alias", "dead: ");
    await_phase("old", "dead: ");

    nspawn_must("ln -sf new.service /etc/systemd/system/alias.service && systemctl daemon-reload");
    await_phase("alias", "stopped: not running; is new.service");
    nspawn_must("systemctl start new && systemd-run --quiet --unit=later sleep 1000");
    await_phase("alias", "active: ");
    await_phase("later", "active: ");
    expect_contains(nspawn_must("gym tool started_units"),
                    "\nnew.service /etc/systemd/system/new.service ");
}

NSPAWN_SCENARIO(runs_jobs_and_yields_to_a_person)
{
    service_write("web", "[Unit]\nStartLimitBurst=1\nStartLimitIntervalSec=1h\n" SLEEPS
                         "ExecStartPre=test ! -e /run/broken\nExecReload=touch /run/reloaded");
    service_write("slow", SLEEPS "ExecStop=sleep 1000");
    nspawn_boot();
    nspawn_run("systemctl start web slow; systemctl restart web");
    observer_start("", "system web slow");
    await_phase("web", "dead: start limit hit");

    expect_text(observer_job("restart", "web"), "done");
    const char *first = observer_latest("web");
    expect(startswith(first, "active: "));
    expect_text(observer_job("reload", "web"), "done");
    nspawn_must("test -e /run/reloaded");
    expect_text(observer_latest("web"), first);
    expect_text(observer_job("restart", "web"), "done");
    expect(startswith(observer_latest("web"), "active: ") && !streq(observer_latest("web"), first));

    expect_text(observer_job("stop", "web"), "done");
    await_phase("web", "stopped: ");
    nspawn_must("touch /run/broken");
    expect_text(observer_job("start", "web"), "systemd's job failed");
    await_phase("web", "dead: ");
    expect_contains(observer_job("restart", "absent"), "not found");

    nspawn_must("systemctl --no-block stop slow");
    await_phase("slow", "deactivating: ");
    expect_contains(observer_job("restart", "slow"), "destructive");

    expect(!strstr(observer_log(), "shutdown"));
    nspawn_must("systemctl --no-block poweroff");
    eventually(20, strstr(observer_log(), "shutdown begins"));
}

NSPAWN_SCENARIO(watches_a_users_manager_and_no_other)
{
    nspawn_write("/etc/systemd/user/sync.service", SLEEPS);
    service_write("sync", SLEEPS);
    nspawn_boot();

    /* alice owns this folder, so she could have put the link there. */
    nspawn_must("systemctl start sync && mkdir -p /run/user/1000/systemd && "
                "ln -s /run/systemd/private /run/user/1000/systemd/");
    observer_start("", "1000 sync");
    throughout(1, !*observer_latest("sync"));

    nspawn_must("rm -r /run/user/1000 && systemctl start user@1000");
    await_phase("sync", "stopped: not running");
    expect_text(observer_job("start", "sync"), "done");
    nspawn_must("kill -KILL $(pgrep -u alice -x sleep)");
    await_phase("sync", "dead: killed by SIGKILL");
    observer_start("", "1000 sync");
    await_phase("sync", "dead: ");

    nspawn_must("systemctl stop user@1000");
    await_phase("sync", "unobserved: ");
}

/* Far more than the system bus allows one client in pending calls or in matches. */
NSPAWN_SCENARIO(watches_more_units_than_the_bus_has_room_for)
{
    service_write("many@", SLEEPS);
    nspawn_boot();
    nspawn_must("systemctl start many@577");
    observer_start("setpriv --reuid=alice --regid=alice --clear-groups",
                   "system $(seq -f many@%g 600)");
    eventually(60, count_text(observer_log(), " stopped: not running") == 599);
    nspawn_must("systemctl kill -s KILL many@577");
    await_phase("many@577", "dead: ");
    expect(!strstr(observer_log(), "unobserved"));
}
