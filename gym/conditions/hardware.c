/* gym/conditions/hardware.c: udev, the battery, sleep and cgroup v2, which need a kernel of their
 * own. */
#include <stdio.h>

#include "gym/beds/qemu.h"

static void boot_with(QemuMachine machine, const char *tick, const char *manifest)
{
    qemu_write("/etc/planarian/planarian.yaml",
               "tick: %s\nbuiltin_units: false\noverload: 100%%\njournal: {size: 1MiB}\n", tick);
    qemu_write("/etc/planarian/units.d/gym.yaml", "%s", manifest);
    qemu_boot(machine);
}

static json_t *unit_seen(const char *unit)
{
    return json_find(json_object_get(qemu_json("planarian status --json"), "units"), "id", unit);
}

static bool vm_status_is(const char *unit, const char *status)
{
    return streq(json_get_string(unit_seen(unit), "status"), status);
}

static json_int_t ticks(void)
{
    return json_get_integer(qemu_json("planarian status --json"), "ticks");
}

static void plug_and_unplug(void)
{
    expect(vm_status_is("device:dock", "inactive"));
    qemu_must("ip link add other0 type dummy && udevadm settle");
    throughout(2, vm_status_is("device:dock", "inactive"));
    qemu_must("ip link add dock0 type dummy");
    eventually(120, vm_status_is("device:dock", "running"));
    qemu_must("ip link del dock0");
    eventually(120, vm_status_is("device:dock", "inactive"));

    /* Only udev's rules know this property. */
    qemu_must("modprobe scsi_debug");
    eventually(120, vm_status_is("device:disk", "running"));
    qemu_must("udevadm settle && modprobe -r scsi_debug");
    eventually(120, vm_status_is("device:disk", "inactive"));

    json_int_t before = ticks();
    usec_t start = clock_now(CLOCK_MONOTONIC);
    qemu_must(
        "for i in $(seq 300); do echo change >/sys/class/mem/null/uevent; done; udevadm settle");
    eventually(120, ticks() > before);
    json_int_t caused = ticks() - before;
    expectf(caused <= 2 + 5 * (json_int_t)((clock_now(CLOCK_MONOTONIC) - start) / USEC_PER_SEC + 1),
            "a storm caused %lld ticks", caused);
}

static bool on_battery(void)
{
    return json_get_boolean(qemu_json("planarian sessions --json"), "on_battery");
}

static void switch_power(void)
{
    /* Asking has not started UPower, and it is picked up when something else does. */
    qemu_set_on_battery(true);
    qemu_must("systemctl stop upower");
    eventually(120, !on_battery());
    expect(qemu_run("systemctl is-active upower").status != 0);
    qemu_must("systemctl start upower");
    eventually(120, on_battery() && vm_status_is("service:indexer", "inactive"));
    expect_contains(qemu_must("planarian explain device:sensor || :"), "5min");

    qemu_set_on_battery(false);
    eventually(120, !on_battery() && vm_status_is("service:indexer", "running"));
    expect_contains(qemu_must("planarian explain device:sensor || :"), "1min");
}

static size_t resumes(void)
{
    return count_text(qemu_must("planarian journal show --json"), "\"Resumed\"");
}

/* Once a boot: the emulator wakes at once from any later sleep. */
static void sleep_and_wake(const char *command)
{
    qemu_must("%s", command);
    eventually(300, resumes() > 0);
    eventually(120, qemu_run("systemctl is-active suspend.target sleep.target").status != 0);
    throughout(3, resumes() == 1);
}

/* The tick is an hour, so only events can move anything. */
QEMU_SCENARIO(devices_battery_and_sleep)
{
    boot_with((QemuMachine){.battery = true}, "1h",
              "units:\n"
              "  device:dock:\n"
              "    desired: {device: {subsystem: net, INTERFACE: 'dock*'}}\n"
              "    probes: {there: {file: /sys/class/net/dock0/address, per: 2s, timeout: 30s}}\n"
              "  device:disk:\n"
              "    desired: {device: {subsystem: block, ID_MODEL: scsi_debug}}\n"
              "    probes: {there: {file: /sys/module/scsi_debug, per: 2s, timeout: 30s}}\n"
              "  device:sensor:\n"
              "    probes: {there: {file: /etc/passwd, wakes_hardware: true, timeout: 30s}}\n"
              "  service:indexer:\n"
              "    desired: on-ac\n"
              "    probes: {there: {file: /etc/passwd, per: 2s, timeout: 30s}}\n");
    qemu_must("systemctl start planariad");
    eventually(120, vm_status_is("service:indexer", "running"));

    plug_and_unplug();
    switch_power();
    /* The alarm is set last, however slowly logind gets there. */
    qemu_write("/usr/lib/systemd/system-sleep/alarm",
               "#!/bin/sh\ntest $1 = post || rtcwake --mode no --seconds 15\n");
    sleep_and_wake("chmod +x /usr/lib/systemd/system-sleep/alarm && systemctl suspend");
    eventually(120, vm_status_is("service:indexer", "running"));
    expect(json_array_size(
               json_object_get(qemu_json("planarian incidents --all --json"), "incidents")) == 0);
}

static const char *result_of(const char *probe, const char *member)
{
    json_t *answer = qemu_json("planarian probe run --json service:greedy/%s", probe);

    printf("%s: %s\n", probe, json_dumps(answer, 0));
    return json_get_string(json_array_get(json_object_get(answer, "results"), 0), member);
}

/* The number after that word in what a probe printed. */
static long reported(const char *probe, const char *word)
{
    const char *output = result_of(probe, "output");

    expect_contains(output, word);
    return strtol(strstr(output, word) + strlen(word), NULL, 10);
}

QEMU_SCENARIO(sandbox_limits_and_an_unannounced_sleep)
{
    /* Each of them stays within every limit that applies to a single process. */
    qemu_write("/usr/local/bin/greedy",
               "#!/usr/bin/python3\n"
               "import os, sys, time\n"
               "def child(work):\n"
               "    if os.fork() == 0:\n"
               "        held = work()\n"
               "        time.sleep(300)\n"
               "if sys.argv[1] == 'cpu':\n"
               "    start, used = time.monotonic(), time.process_time()\n"
               "    while time.monotonic() < start + 10: pass\n"
               "    print('percent', int((time.process_time() - used) * 10))\n"
               "if sys.argv[1] == 'memory':\n"
               "    for _ in range(4): child(lambda: b'x' * (200 << 20))\n"
               "    os.wait()\n"
               "if sys.argv[1] == 'processes':\n"
               "    try:\n"
               "        for n in range(400): os.posix_spawn('/bin/true', ['true'], {})\n"
               "    except BlockingIOError: pass\n"
               "    print('started', n)\n");
    boot_with((QemuMachine){0}, "1s",
              "units:\n  service:greedy:\n    probes:\n"
              "      there: {file: /etc/passwd, timeout: 30s}\n"
              "      cpu: &greedy\n"
              "        {command: [greedy, cpu], role: diagnostic, per: on-demand, timeout: 9min}\n"
              "      memory: {<<: *greedy, command: [greedy, memory]}\n"
              "      processes: {<<: *greedy, command: [greedy, processes]}\n");
    qemu_must("systemctl start planariad");
    char *daemon = qemu_must("systemctl show -P MainPID planariad");

    expect(reported("cpu", "percent ") <= 55);
    expect(qemu_run("grep -r '^nr_throttled [1-9]' --include cpu.stat "
                    "/sys/fs/cgroup/system.slice/planariad.service")
               .status == 0);
    /* The whole probe is killed, so that our limit is not taken for the service's failure. */
    expect_text(result_of("memory", "outcome"), "error");
    expect_contains(qemu_must("dmesg"), "Memory cgroup out of memory");
    long started = reported("processes", "started ");
    expect(started > 200 && started < 256);

    /* systemd's answer to an OOM kill is by default to stop the whole unit. */
    expect_text(qemu_must("systemctl show -P MainPID planariad"), daemon);
    eventually(120, vm_status_is("service:greedy", "running"));
    eventually(120, qemu_run("pgrep greedy").status == 1);

    sleep_and_wake("rtcwake --mode mem --seconds 10");
}
