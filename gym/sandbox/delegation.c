/* gym/sandbox/delegation.c: the limits under systemd, on a kernel with cgroup v2. */
#include "gym/beds/qemu.h"

#define SERVICE "/sys/fs/cgroup/system.slice/planariad.service"

static const char *finding(const char *name)
{
    return json_get_string(
        json_find(json_object_get(qemu_json("planarian doctor --json"), "checks"), "name", name),
        "state");
}

static const char *probe_says(const char *probe)
{
    json_t *results =
        json_object_get(qemu_json("planarian probe run service:a/%s --json", probe), "results");

    return json_get_string(json_array_get(results, 0), "detail") ?: "";
}

QEMU_SCENARIO(limits_hold_in_a_delegated_cgroup)
{
    qemu_write("/etc/planarian/units.d/a.yaml",
               "units:\n"
               "  service:a:\n"
               "    probes:\n"
               "      limits:\n"
               "        command: 'cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup) && echo $(cat "
               "cpu.max pids.max memory.max)'\n"
               "        timeout: 1min\n"
               "      reserve: {command: 'ulimit -d', timeout: 1min}\n"
               "      greedy:\n"
               "        command: 'tail /dev/zero; exit 1'\n"
               "        timeout: 2min\n"
               "        per: on-demand\n"
               "        role: diagnostic\n"
               "      leave:\n"
               "        command: 'echo 0 >" SERVICE "/planarian-core/cgroup.procs'\n"
               "        timeout: 1min\n"
               "        role: diagnostic\n");
    qemu_boot((QemuMachine){0});
    qemu_must("systemctl start planariad");
    expect_text(probe_says("limits"), "50000 100000 256 536870912");
    expect_contains(probe_says("leave"), "Read-only");
    expect_text(finding("memory"), "ok");
    expect_text(probe_says("reserve"), "unlimited");
    expect_contains(probe_says("greedy"), "the worker died");

    /* A repair command outlives a killed daemon, and keeps the service's cgroup in being. */
    const char *straggler =
        qemu_must("setsid sleep 1000 </dev/null >/dev/null 2>&1 & echo $! | tee " SERVICE
                  "/planarian-core/cgroup.procs");
    qemu_must("systemctl kill --kill-whom=main -s KILL planariad");
    eventually(120, streq(qemu_must("systemctl show -P NRestarts planariad"), "1") &&
                        qemu_run("systemctl is-active planariad").status == 0);
    expect_text(probe_says("limits"), "50000 100000 256 536870912");
    expect_text(qemu_must("ls -d " SERVICE "/planarian-probes-* | wc -l"), "1");
    qemu_must("kill %s", straggler);
}
