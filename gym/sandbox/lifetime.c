/* gym/sandbox/lifetime.c: what a probe starts ends with it, and the workers end with the daemon. */
#include <signal.h>

#include "base/buffer.h"
#include "gym/harness/instance.h"
#include "gym/probes/cases.h"

/* One child ignores TERM, and another leaves the session and its parent. */
#define STUBBORN "(trap \"\" TERM; exec sleep 1001) & (setsid sleep 1002 &); "

#define WORKERS "'planarian-(probe|sandb).*'"

/* Zombies are left out: orphans fall to the scenario, which does not reap them. */
static size_t count_alive(const char *name)
{
    return count_text(run("pgrep -r R,S,D,T -x %s", name).out, "\n");
}

#define TREES "/sys/fs/cgroup/pids$(sed -n 's/.*:pids://p' /proc/self/cgroup)/planarian-probes-*"

static size_t count_cgroups(const char *pattern)
{
    return count_text(run("ls -d %s", pattern).out, "\n");
}

static const char *outcome_of(const char *unit)
{
    json_t *results = json_object_get(run_json("planarian probe run %s --json", unit), "results");

    return json_get_string(json_array_get(results, 0), "outcome");
}

SCENARIO(no_descendant_survives_its_probe)
{
    instance_manifest(
        "units:\n"
        "  service:exits:\n"
        "    probes:\n"
        "      a: {command: '" STUBBORN
        "sleep 0.1', per: on-demand, role: diagnostic, timeout: 20s}\n"
        "      b: {command: '" STUBBORN
        "sleep 0.1', per: on-demand, role: diagnostic, timeout: 20s, processes: true}\n"
        "  service:hangs:\n"
        "    probes:\n"
        "      a: {command: '" STUBBORN "wait', per: on-demand, role: diagnostic, timeout: 300ms}\n"
        "      b: {command: '" STUBBORN
        "wait', per: on-demand, role: diagnostic, timeout: 300ms, processes: true}\n"
        "  service:kills-its-worker:\n"
        "    probes:\n"
        "      b: {command: '" STUBBORN "kill -KILL $PPID; wait', per: on-demand, role: "
        "diagnostic, timeout: 20s, processes: true}\n");
    pid_t daemon = instance_start();

    expect_text(outcome_of("service:exits"), "pass");
    expect(count_alive("sleep") == 0);
    expect_text(outcome_of("service:kills-its-worker"), "error");
    expect(count_alive("sleep") == 0);
    expect_text(outcome_of("service:hangs"), "timeout");
    eventually(20, count_alive("sleep") == 0);
    instance_stop(daemon);
}

SCENARIO(a_thousand_runs_leave_no_zombies)
{
    Buffer probes = {0};

    for (int i = 0; i < 1000; i++)
        buffer_printf(
            &probes,
            "      p%d: {command: 'true &', per: on-demand, role: diagnostic, timeout: 20s}\n", i);
    instance_manifest("units:\n  service:many:\n    probes:\n%s", probes.data);
    pid_t daemon = instance_start();

    expect(count_text(run("planarian probe run service:many --json").out, "\"pass\"") == 1000);
    eventually(20, !strchr(must("ps -eo stat="), 'Z'));
    instance_stop(daemon);
}

SCENARIO(workers_are_replaced_and_end_with_the_daemon)
{
    server_start("health 8080");
    instance_manifest("units:\n"
                      "  service:fine:\n"
                      "    probes:\n"
                      "      a: {command: 'true', timeout: 20s}\n"
                      "      b: {file: /, timeout: 20s}\n"
                      "      c: {tcp: '127.0.0.1:8080', timeout: 20s}\n"
                      "  service:hangs:\n"
                      "    probes:\n"
                      "      a: {command: '" STUBBORN "wait', timeout: 1h}\n"
                      "      b: {command: '" STUBBORN "wait', timeout: 1h, processes: true}\n");
    pid_t daemon = instance_start();
    await_status("service:fine", "running");

    run("kill -KILL $(pgrep -x planarian-probe)");
    eventually(30, run("planarian probe run service:fine").status == 0);
    await_status("service:fine", "running");
    eventually(30, count_alive("sleep") == 4);
    size_t trees = count_cgroups(TREES);

    finish(daemon, SIGKILL);
    eventually(20, count_alive(WORKERS) == 0 && count_alive("sleep") == 0);

    /* The next daemon clears the dead one's cgroups away, and a second pool leaves its own alone.
     */
    daemon = instance_start();
    eventually(30, count_alive("sleep") == 4);
    CHECK_CASES({"command: 'true'", "pass"});
    expect(count_cgroups(TREES) == trees && count_alive("sleep") == 4);

    instance_stop(daemon);
    eventually(20, count_alive(WORKERS) == 0 && count_alive("sleep") == 0);
}

/* It stands for a process that is slow to die. */
static pid_t linger_in_the_only_leaf(void)
{
    pid_t pid = spawn("sleep 1000");

    must("echo %d >$(echo " TREES "/*/cgroup.procs)", pid);
    return pid;
}

static void replace_the_worker(void)
{
    must("kill -KILL $(pgrep -r R,S,D -x planarian-probe)");
    eventually(30, run("planarian probe run").status == 0);
}

SCENARIO(a_cgroup_that_was_slow_to_empty_is_removed_later, .needs_root = true)
{
    instance_manifest("units: {service:a: {probes: {p: {tcp: '127.0.0.1:8080', timeout: 20s}}}}");
    server_start("health 8080");
    pid_t daemon = instance_start();
    await_status("service:a", "running");
    if (count_cgroups(TREES) == 0)
        skip("needs the pids hierarchy of cgroup v1, where nothing kills a whole cgroup");

    pid_t lingerer = linger_in_the_only_leaf();
    replace_the_worker();
    eventually(30, count_cgroups(TREES "/*/") == 2);
    finish(lingerer, SIGKILL);
    replace_the_worker();
    eventually(30, count_cgroups(TREES "/*/") == 1);

    lingerer = linger_in_the_only_leaf();
    finish(daemon, SIGKILL);
    daemon = instance_start();
    expect(count_cgroups(TREES) == 2);
    finish(lingerer, SIGKILL);
    eventually(30, count_alive(WORKERS) <= 1);
    instance_stop(daemon);
    expect(count_cgroups(TREES) == 0);
}

SCENARIO(a_command_sees_a_new_mount_read_only, .needs_root = true)
{
    must("mkdir /run/late");
    instance_manifest("units: {service:a: {probes: {p: {command: 'cd /run/late && test -e here && "
                      "! touch new', timeout: 20s}}}}");
    pid_t daemon = instance_start();

    expect_text(outcome_of("service:a"), "fail");
    must("mount -t tmpfs -o mode=777 none /run/late && touch /run/late/here");
    await_status("service:a", "running");
    instance_stop(daemon);
}
