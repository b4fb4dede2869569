/* Repairs and notices without systemd: process probes, commands and webhooks. */
#include <signal.h>
#include <unistd.h>

#include "gym/harness/instance.h"
#include "gym/servers/servers.h"

#define WEB "service:web"

/* A service with a pid file, and a script that restarts it and counts how often it did. */
static void start_web(const char *more)
{
    write_text("restart",
               "#!/bin/sh\ncd %s\necho \"$PLANARIAN_UNIT\" >>restarts\n"
               "[ -s pid ] && kill -KILL $(cat pid) && sleep 0.2\nrm -f health\n"
               "%s/gym/gym tool serve health 8080 health &\necho $! >pid\n",
               gym_home(), gym_build());
    must("./restart && rm restarts");
    await_port(8080);
    instance_manifest("units:\n  " WEB ":\n    repair: {command: [%1$s/restart]}\n%2$s"
                      "    probes:\n      alive: {process: %1$s/pid, per: 1s}\n"
                      "      health: {http: 'http://127.0.0.1:8080/', timeout: 1s}\n",
                      gym_home(), more);
}

static size_t restarts(void)
{
    return count_text(read_text("restarts"), WEB);
}

SCENARIO(repairs_a_death_a_503_and_a_freeze_then_gives_up)
{
    start_web("");
    pid_t daemon = instance_start();
    await_status(WEB, "running");

    must("kill $(cat pid)");
    eventually(30, notice_count("resolved") == 1);
    write_text("health", "503");
    eventually(30, notice_count("resolved") == 2);
    must("kill -STOP $(cat pid)");
    eventually(60, notice_count("resolved") == 3);
    expect(restarts() == 3);
    expect(json_get_integer(incident_on(WEB), "regressions") == 2);

    write_text("health", "503");
    await_verdict(WEB, "gave-up");
    expect_text(unit_status(WEB), "degraded");
    expect_contains(must("planarian explain web"), "planarian clear " WEB);
    must("planarian clear " WEB);
    eventually(30, notice_count("resolved") == 4);
    expect(restarts() == 4 && notice_count("gave-up") == 1 && notice_count("opened") == 1);
    instance_stop(daemon);
}

SCENARIO(holds_and_observe_mode_change_nothing_but_a_person_may)
{
    start_web("");
    instance_settings("mode: observe");
    instance_start();
    await_status(WEB, "running");

    write_text("health", "503");
    await_verdict(WEB, "observe-mode");
    expect(run("planarian repair " WEB).status != 0);
    must("planarian hold --reason \"$(printf 'moving \\033[2J house')\"");
    instance_settings(NULL);
    must("planarian reload");
    await_verdict(WEB, "held");
    expect_contains(run("planarian status").out, "moving \\x1b[2J house");
    expect(restarts() == 0);

    must("planarian repair " WEB);
    await_status(WEB, "running");
    must("planarian release");
    expect_contains(must("planarian journal show --json --kind Withdrawal"), "\"withdraws\":");
    expect(run("planarian release").status == 64);
}

SCENARIO(a_maintenance_window_keeps_quiet_until_it_ends)
{
    start_web("");
    instance_settings("maintenance: [{start: '00:00', duration: 24h, time_zone: UTC}]");
    instance_start();
    await_status(WEB, "running");

    write_text("health", "503");
    await_verdict(WEB, "maintenance");
    throughout(1, restarts() == 0 && notice_count(NULL) == 0);
    instance_settings(NULL);
    must("planarian reload");
    eventually(30, restarts() == 1 && notice_count("opened") == 1);
}

SCENARIO(a_restarted_daemon_adopts_a_repair_and_never_runs_a_second)
{
    write_text("ok", "-");
    write_text(
        "mend",
        "#!/bin/sh\ncd %s\necho run >>runs\nuntil [ -e go ]; do sleep 0.05; done\ntouch ok\n",
        gym_home());
    instance_manifest(
        "units:\n  service:slow: {repair: {command: [%1$s/mend]}, probes: {p: {file: %1$s/ok}}}\n"
        "  service:stuck:\n    repair: {command: 'touch %1$s/stuck; trap \"\" TERM; sleep 100'}\n  "
        "  repair_timeout: "
        "500ms\n"
        "    budget: {repairs: 1}\n    probes: {p: {file: %1$s/ok}}\n",
        gym_home());
    pid_t daemon = instance_start();
    await_status("service:slow", "running");
    await_status("service:stuck", "running");

    must("rm ok");
    eventually(30, access("runs", F_OK) == 0 && access("stuck", F_OK) == 0);
    finish(daemon, SIGKILL);
    write_text("run/agents/1", "{}");
    instance_start();
    await_verdict("service:stuck", "gave-up");
    expect_contains(must("planarian explain service:stuck"), "did not finish in 500ms");
    expect_text(unit_verdict("service:slow"), "repairing");

    write_text("go", "-");
    eventually(30, strstr(must("planarian explain service:slow"), "(command) finished"));
    expect_text(read_text("runs"), "run\n");
    eventually(30, isempty(must("ls run/agents")));
}

SCENARIO(a_repair_ends_with_its_supervisor)
{
    instance_manifest(
        "units: {service:a: {repair: {command: 'echo $$ $PPID >%s/pids; exec sleep 100'},"
        " probes: {p: {file: /}}}}",
        gym_home());
    instance_start();
    pid_t client = spawn("planarian repair service:a");

    eventually(30, endswith(read_text("pids"), "\n"));
    must("kill -KILL $(cut -d' ' -f2 pids)");
    expect(finish(client, 0) == 2);
    eventually(30, run("grep -s '^State:.[^Z]' /proc/$(cut -d' ' -f1 pids)/status").status != 0);
}

SCENARIO(a_webhook_is_retried_and_gets_each_notice_once)
{
    write_text("ok", "-");
    write_text(
        "config/planarian.yaml",
        "tick: 200ms\nbuiltin_units: no\n"
        "notify: [{webhook: 'http://127.0.0.1:8081/hook/SECRET'}, {command: 'cat >>%s/notices'}]\n",
        gym_home());
    instance_manifest("units: {service:a: {probes: {p: {file: %s/ok}}}}", gym_home());
    pid_t daemon = spawn("planariad 2>log");
    eventually(30, run("planarian status 2>&1").status == 0);

    must("rm ok");
    eventually(30, notice_count("opened") == 1 &&
                       strstr(run("planarian status").out, "not getting through"));
    must("planarian reload");
    write_text("ok", "-");
    eventually(30, notice_count("resolved") == 1);
    instance_stop(daemon);
    expect(!strstr(read_text("log"), "SECRET"));

    server_start("health 8081 status hooks");
    daemon = instance_start();
    eventually(30, strstr(read_text("hooks"), "\"resolved\""));
    instance_stop(daemon);
    instance_start();
    throughout(1, count_text(read_text("hooks"), "\"event\"") == 2 && notice_count(NULL) == 2);
    expect(strstr(read_text("hooks"), "\"opened\"") < strstr(read_text("hooks"), "\"resolved\""));
}

SCENARIO(a_users_repair_does_not_inherit_the_oom_score, .needs_root = true)
{
    write_text("order", "{\"argv\": [\"cat\", \"/proc/self/oom_score_adj\"], \"input\": \"\", "
                        "\"uid\": 65534, \"timeout\": 30000000}");
    must("choom -n 500 -- env --block-signal %s/planarian-agent <order >report", gym_build());
    expect_contains(read_text("report"), "\"output\":\"0\\n\"");
}
