/* Why a unit is down, as told from real systemd: a death must never be taken for a stop, and
 * nothing else for a death. */
#include "gym/systemd/observer.h"

#define SLEEPS "[Service]\nExecStart=sleep 1000\n"
#define SHELL(script) "[Service]\nExecStart=sh -c '" script "'\n"
#define END(signal) "systemctl kill -s " signal " $u"
#define STOP "systemctl stop $u"

static const struct {
    const char *name, *file, *action, *phase;
} cases[] = {
    {"killed", SLEEPS, END("KILL"), "dead: killed by SIGKILL"},
    {"terminated", SLEEPS, END("TERM"), "dead: "},
    {"exits", SHELL("trap \"exit 0\" USR1; sleep 1000 & wait"), END("USR1"), "dead: "},
    {"hung-up", SLEEPS "ExecReload=sh -c 'kill -HUP $MAINPID; sleep 0.1'", "systemctl reload $u",
     "dead: "},
    {"looping", SHELL("test ! -e /run/$0 && exec sleep 1000") "Restart=always\nRestartSec=0",
     "touch /run/sh; " END("KILL"), "dead: "},
    {"bad-start", SLEEPS "ExecStartPre=mkdir /run/bad-start", "systemctl restart $u", "dead: "},
    {"nudged", SLEEPS, END("KILL") "; sleep 0.2; systemctl try-restart $u", "dead: "},

    {"stopped", SLEEPS, STOP, "stopped: stopped on request"},
    {"stubborn", SHELL("trap \"\" TERM; exec sleep 1000") "TimeoutStopSec=0.2", STOP, "stopped: "},
    {"grumpy", SHELL("trap \"exit 143\" TERM; sleep 1000 & wait"), STOP, "stopped: "},
    {"masked", SLEEPS, STOP "; ln -sf /dev/null /etc/systemd/system/$u.service", "stopped: "},
    {"task", "[Service]\nType=oneshot\nExecStart=true", "systemctl start $u", "stopped: "},
    {"skipped", "[Unit]\nConditionPathExists=/absent\n" SLEEPS, "systemctl start $u", "stopped: "},
    {"restarted", SLEEPS, "systemctl restart $u", "active: "},
    {"revived", SLEEPS "Restart=always\nRestartSec=0", END("KILL"), "active: "},
    {"waiting", SLEEPS "Restart=always\nRestartSec=1h", END("KILL"), "auto-restart: killed"},
    {"called-off", SLEEPS "Restart=always\nRestartSec=1h", END("KILL") "; sleep 0.2; " STOP,
     "stopped: "},

    {"bound-to-killed", "[Unit]\nBindsTo=base1.service\nAfter=base1.service\n" SLEEPS,
     "systemctl kill -s KILL base1", "pulled-down: "},
    {"bound-further", "[Unit]\nBindsTo=bound-to-killed.service\n" SLEEPS, "", "pulled-down: "},
    {"bound-to-stopped", "[Unit]\nBindsTo=base2.service\nAfter=base2.service\n" SLEEPS,
     "systemctl stop base2", "stopped: "},
    {"needs-killed", "[Unit]\nRequires=base3.service\nAfter=base3.service\n" SLEEPS,
     "systemctl kill -s KILL base3; sleep 0.2; " STOP, "stopped: "},
    {"stopped-first", "[Unit]\nBindsTo=base4.service\nAfter=base4.service\n" SLEEPS,
     STOP "; systemctl kill -s KILL base4", "stopped: "},
    {"needs-broken", "[Unit]\nRequires=once.service\nAfter=once.service\n" SLEEPS,
     "systemctl restart once", "pulled-down: "},
    {"queued", "[Unit]\nAfter=slow.service\n" SLEEPS, STOP "; systemctl --no-block start slow $u",
     "queued: "},
};

static char *start_cases(void)
{
    char *names = "";

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        service_write(cases[i].name, cases[i].file);
        names = xasprintf("%s %s", names, cases[i].name);
    }
    for (int i = 1; i <= 4; i++)
        service_write(xasprintf("base%d", i), SLEEPS);
    service_write("once", SLEEPS "ExecStartPre=mkdir /run/once");
    service_write("slow", SLEEPS "Type=notify\nTimeoutStartSec=1h");
    nspawn_boot();
    nspawn_must("systemctl start %s && sleep 0.3", names);
    return xasprintf("system %s", names);
}

static void act(void)
{
    char *script = "";

    for (size_t i = 0; i < ELEMENTSOF(cases); i++)
        script = xasprintf("%s(u=%s; %s\n) & ", script, cases[i].name, cases[i].action);
    nspawn_run("%s wait", script);
}

static void expect_endings(void)
{
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        const char *name = cases[i].name;

        for (int tries = 0; !startswith(observer_latest(name), cases[i].phase); tries++) {
            expectf(tries < 400, "%s%s is not %s", observer_log(), name, cases[i].phase);
            sleep_ms(50);
        }
    }
    for (size_t i = 0; i < ELEMENTSOF(cases); i++)
        expectf(startswith(cases[i].phase, "dead") ||
                    !strstr(observer_log(), xasprintf("\n%s.service dead", cases[i].name)),
                "%s%s was taken for dead", observer_log(), cases[i].name);
}

static void act_while_watched(const char *prefix)
{
    observer_start(prefix, start_cases());
    for (size_t i = 0; i < ELEMENTSOF(cases); i++)
        eventually(20, *observer_latest(cases[i].name));
    act();
    expect_endings();
    expect_contains(observer_latest("terminated"), "killed by SIGTERM");
    expect_contains(observer_latest("exits"), "exited with status 0");

    nspawn_must("systemctl daemon-reload");
    await_phase("masked", "stopped: masked");
    expect_endings();
}

NSPAWN_SCENARIO(seen_as_they_happen)
{
    act_while_watched("");

    nspawn_must("systemctl daemon-reexec");
    eventually(20, strstr(observer_log(), "queued.service unobserved"));
    expect_endings();

    /* Stopping a unit that is dead already tells us to leave it so. */
    nspawn_must("systemctl stop killed terminated");
    await_phase("killed", "stopped: ");
    await_phase("terminated", "stopped: ");
}

NSPAWN_SCENARIO(seen_without_root_through_the_system_bus)
{
    act_while_watched("setpriv --reuid=alice --regid=alice --groups=systemd-journal");

    nspawn_must("systemctl restart dbus");
    eventually(20, strstr(observer_log(), "queued.service unobserved"));
    expect_endings();
}

NSPAWN_SCENARIO(worked_out_afterwards)
{
    char *arguments = start_cases();

    act();
    nspawn_must("sleep 0.5; journalctl --sync");
    observer_start("", arguments);
    expect_endings();
}

NSPAWN_SCENARIO(without_a_log_only_a_certain_death_counts)
{
    nspawn_write("/etc/systemd/journald.conf.d/none.conf", "[Journal]\nStorage=none\n");
    char *arguments = start_cases();

    act();
    observer_start("", arguments);
    await_phase("killed", "dead: killed by SIGKILL");
    await_phase("stubborn", "stopped: failed, perhaps while being stopped");
    await_phase("grumpy", "stopped: ");
    await_phase("called-off", "stopped: ");
    await_phase("terminated", "stopped: ");
}
