/* gym/probes/local.c: the kinds that look at this machine. */
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gym/harness/instance.h"
#include "gym/probes/cases.h"

SCENARIO(file_probes)
{
    write_text("state", "first\r\nready\r\n");
    must("touch -d '2 hours ago' old && mkfifo fifo && mkdir -m 0 closed && ln -s absent dangling");
    CHECK_CASES(
        {"file: $HOME/state, max_age: 1h, min_size: 14, expect: '^ready$'", "pass"},
        {"file: $HOME", "pass"}, {"file: $HOME/absent", "fail", "No such file"},
        {"file: $HOME/dangling", "fail", "No such file"},
        {"file: $HOME/old, max_age: 1h", "fail", "last changed 2h"},
        {"file: $HOME/state, min_size: 15", "fail", "less than"},
        {"file: $HOME/state, expect: ready, bytes_max: 5", "fail", "bytes_max", .truncated = true},
        {"file: $HOME/state, reject: ready, bytes_max: 5", "pass", "only as far",
         .truncated = true},
        {"file: $HOME/fifo, expect: x", "fail", "not a regular file"},
        {"file: $HOME/absent, warn_only: true", "warn", "No such file"},
        {"file: $HOME/closed/inside", "error", "groups"});
    must("chmod 700 closed");
}

SCENARIO(a_target_is_shown_without_its_credentials)
{
    const char *shown =
        run("planarian probe run 'http://me:hunter2@127.0.0.1:9/a?token=sesame&b=c' --json").out;

    expect_contains(shown, "\"http://127.0.0.1:9/a?token=***&b=c\"");
    expect(!strstr(shown, "hunter2") && !strstr(shown, "sesame"));
}

SCENARIO(process_probes)
{
    pid_t alive = spawn("sleep 100"), zombie = spawn("true"), gone = spawn("true");

    finish(gone, 0);
    expect(waitid(P_PID, zombie, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    write_text("alive.pid", "%d\n/var/lib/postgresql\n", alive);
    write_text("edited.pid", "\uFEFF %d\r\n", alive);
    write_text("zombie.pid", "%d", zombie);
    write_text("gone.pid", "%d", gone);
    write_text("group.pid", "-1");
    must("touch empty.pid");
    CHECK_CASES({"process: $HOME/alive.pid, max_memory: 1GiB", "pass"},
                {"process: $HOME/edited.pid", "pass"},
                {"process: $HOME/alive.pid, max_memory: 1", "fail", "more than"},
                {"process: $HOME/zombie.pid", "fail", "has ended"},
                {"process: $HOME/gone.pid", "fail", "has ended"},
                {"process: $HOME/absent.pid", "fail", "No such file"},
                {"process: $HOME/group.pid", "fail", "holds no pid"},
                {"process: $HOME/empty.pid", "fail", "holds no pid"});
}

static void occupy_pid(pid_t pid)
{
    struct clone_args args = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    long child = syscall(SYS_clone3, &args, sizeof(args));

    if (child == 0)
        _exit(pause());
    expect(child == pid);
}

SCENARIO(a_recycled_pid_is_a_death, .needs_root = true)
{
    pid_t service = spawn("sleep 100");

    write_text("a.pid", "%d", service);
    instance_manifest("units: {service:a: {probes: {"
                      "saw-it-alive: {process: %1$s/a.pid, %2$s},"
                      "saw-it-dead: {process: %1$s/a.pid, %2$s}}}}",
                      gym_home(), "role: diagnostic, per: on-demand, timeout: 20s");
    pid_t daemon = instance_start();
    must("planarian probe run service:a/saw-it-alive && sleep 0.02");
    finish(service, SIGKILL);
    expect(run("planarian probe run service:a/saw-it-dead").status == 2);

    occupy_pid(service);
    for (int i = 0; i < 2; i++)
        expect(count_text(run("planarian probe run service:a --json").out, "a newer one") == 2);

    /* The service itself may get the same pid again, and then it writes the file. */
    write_text("a.pid", "%d", service);
    must("planarian probe run service:a");
    instance_stop(daemon);
}

SCENARIO(the_date_of_a_pidfile_proves_no_death, .needs_root = true)
{
    need_program("mkfs.ext4");
    write_text("a.pid", "%d", spawn("sleep 100"));
    must("touch -d '1 minute ago' a.pid");
    CHECK_CASES({"process: $HOME/a.pid", "warn", "inherited the pid"});

    /* As on a machine that booted with its clock a minute behind. */
    must("truncate -s 16M run.img && E2FSPROGS_FAKE_TIME=$(($(stat -c %%W /run) - 60)) "
         "mkfs.ext4 -q -I 256 run.img && mount -o loop run.img /run");
    CHECK_CASES({"process: $HOME/a.pid", "pass"});
}

SCENARIO(a_file_ages_whatever_the_wall_clock_says)
{
    /* As if the clock had been set back since it was written. */
    must("touch -d '1 hour' beat");
    instance_manifest("units: {service:a: {probes: {p: {file: %s/beat, max_age: 300ms, role: "
                      "diagnostic, per: on-demand, timeout: 20s}}}}",
                      gym_home());
    pid_t daemon = instance_start();

    must("planarian probe run service:a");
    eventually(20, strstr(run("planarian probe run service:a --json").out, "last changed"));
    must("touch -d '2 hours' beat && planarian probe run service:a");
    instance_stop(daemon);
}

SCENARIO(link_and_route_probes, .needs_root = true)
{
    need_program("ip");
    CHECK_CASES({"link: lo", "pass", "127.0.0.1"}, {"link: near", "fail", "no interface"},
                {"route: default", "fail", "no default route"}, {"route: 127.0.0.1", "pass"},
                {"route: 10.9.9.9", "fail", "no route"});

    must("ip link add near type veth peer name far && ip address add 10.1.0.2/24 dev near && "
         "ip -6 address add fd00::2/64 dev near nodad && ip link set near up && ip link set far up "
         "&& "
         "ip route add default via 10.1.0.1 && ip route add blackhole 10.8.0.0/16");
    eventually(20, strstr(must("ip link show near"), "state UP") &&
                       !strstr(must("ip route; ip -6 route"), "linkdown"));
    CHECK_CASES({"link: near", "pass", "10.1.0.2"}, {"link: far", "fail", "no address"},
                {"route: default", "pass", "via 10.1.0.1 on near"},
                {"route: 10.9.9.9", "pass", "via 10.1.0.1"},
                {"route: 'fd00::7'", "pass", "direct on near"},
                {"route: 'fd01::7'", "fail", "no route"}, {"route: 10.8.0.1", "fail", "no route"});

    must("ip link set far down");
    eventually(20, strstr(must("ip route show default"), "linkdown"));
    CHECK_CASES({"link: near", "fail", "no carrier"}, {"link: far", "fail", "is down"},
                {"route: default", "fail", "no carrier"},
                {"route: 10.1.0.9", "fail", "no carrier"});
}

SCENARIO(resource_probes, .needs_root = true)
{
    CHECK_CASES({"resource: memory, max: 100%", "pass", "in use"},
                {"resource: memory, max: 1MiB", "fail", "in use"},
                {"resource: swap, max: 100%", "pass"},
                {"resource: load, max: 10000", "pass", "cores"},
                {"resource: pressure, max: 100%", "pass", "pressure"});

    /* The kernel's files, as on a machine in trouble. */
    replace_system_file(
        "/proc/meminfo",
        "MemTotal: 1000 kB\nMemAvailable: 50 kB\nSwapTotal: 100 kB\nSwapFree: 30 kB\n");
    replace_system_file("/proc/loadavg", "9000.50 1.00 1.00 1/100 100\n");
    if (access("/proc/pressure", F_OK) == 0) {
        must("mount -t tmpfs none /proc/pressure");
        write_text("/proc/pressure/cpu", "some avg10=1.00 avg60=99.00\n");
        write_text("/proc/pressure/io", "some avg10=75.00 avg60=0.00\n");
        CHECK_CASES({"resource: pressure", "fail", "io pressure 75.0%"},
                    {"resource: pressure, max: 80", "pass"});
        must("rm /proc/pressure/*");
    }
    CHECK_CASES({"resource: memory", "fail", "95%"}, {"resource: swap", "pass", "70%"},
                {"resource: swap, max: 50%", "fail"}, {"resource: load", "fail", "9000.50"},
                {"resource: pressure", "fail", "estimated"});
}

static void mount_image(const char *name, const char *size, const char *mkfs)
{
    must("truncate -s %1$s %2$s.img && %3$s %2$s.img && mkdir -p %2$s && mount -o loop %2$s.img "
         "%2$s",
         size, name, mkfs);
}

SCENARIO(filesystem_probes, .needs_root = true)
{
    need_program("mkfs.ext4");
    mount_image("full", "16M", "mkfs.ext4 -q");
    mount_image("crowded", "16M", "mkfs.ext4 -q -N 32");
    mount_image("frozen", "16M", "mkfs.ext4 -q");
    mount_image("broken", "16M", "mkfs.ext4 -q -e remount-ro");
    must("fallocate -l 11M full/ballast && mount -o remount,ro frozen && mkdir -m 700 full/closed "
         "full/closed/in");
    run("cd crowded && touch $(seq 100)");
    must("echo test >/sys/fs/ext4/$(basename $(findmnt -no SOURCE broken))/trigger_fs_error");
    eventually(20, run("touch broken/file").status != 0);
    must("mkdir big && mount -t tmpfs -o size=9G none big");

    CHECK_CASES({"filesystem: $HOME/full", "fail", "less than"},
                {"filesystem: $HOME/full, min_free: 100KiB", "pass"},
                {"filesystem: $HOME/full/closed/in", "fail", "less than"},
                {"filesystem: $HOME/crowded", "fail", "0 inodes free"},
                {"filesystem: $HOME/crowded, min_free_inodes: 0", "pass"},
                {"filesystem: $HOME/frozen", "fail", "read-only"},
                {"filesystem: $HOME/frozen, read_only: true", "pass"},
                {"filesystem: $HOME/broken", "fail", "read-only"},
                {"filesystem: $HOME/big", "pass"},
                {"filesystem: $HOME/big, min_free: 10GiB", "fail"},
                {"filesystem: $HOME/absent", "fail", "No such file"});
}

/* The images are sparse, and allocating in them writes nothing. */
static void mount_leaving(const char *name, const char *size, unsigned megabytes)
{
    mount_image(name, size, "mkfs.ext4 -q -m 0 -T largefile4 -O ^has_journal");
    must("fallocate -l $(($(stat -fc %%a*%%S %1$s) - %2$u000000)) %1$s/ballast", name, megabytes);
}

SCENARIO(the_floor_is_two_gigabytes_or_a_twentieth, .needs_root = true)
{
    need_program("mkfs.ext4");
    mount_leaving("small-low", "20GB", 1900);
    mount_leaving("small", "20GB", 2100);
    mount_leaving("large-low", "100GB", 4800);
    mount_leaving("large", "100GB", 5200);
    CHECK_CASES(
        {"filesystem: $HOME/small-low", "fail", "less than"}, {"filesystem: $HOME/small", "pass"},
        {"filesystem: $HOME/large-low", "fail", "less than"}, {"filesystem: $HOME/large", "pass"});
}

SCENARIO(btrfs_counts_no_inodes, .needs_root = true)
{
    need_program("mkfs.btrfs");
    mount_image("volume", "256M", "mkfs.btrfs -q");
    expect_text(must("stat -f -c %%c volume"), "0");
    CHECK_CASES({"filesystem: $HOME/volume", "pass"},
                {"filesystem: $HOME/volume, min_free_inodes: 1000", "pass"});
}

SCENARIO(a_full_root_is_collected_but_a_read_only_one_is_not, .needs_root = true)
{
    must("mkdir disk && mount -t tmpfs -o size=64k none disk");
    instance_settings("gc: [{command: 'rm $PLANARIAN_HOME/disk/garbage'}]");
    instance_manifest("units: {device:fs-root: {cooling: 1s, probes: {space: {filesystem: %s/disk, "
                      "min_free: 1, timeout: 20s}}}}",
                      gym_home());
    pid_t daemon = instance_start();
    await_status("device:fs-root", "running");

    must("mount -o remount,ro disk");
    eventually(30, incident_on("device:fs-root"));
    throughout(1, json_get_integer(incident_on("device:fs-root"), "repairs") == 0);
    expect(!strstr(must("planarian journal show --json"), "RepairStarted"));
    must("mount -o remount,rw disk");
    eventually(30, !incident_on("device:fs-root"));

    run("cat /dev/zero >disk/garbage");
    eventually(30, access("disk/garbage", F_OK) < 0);
    await_status("device:fs-root", "running");
    expect(!strstr(must("planarian journal show --json --kind CollectGarbage"), "emergency"));
    instance_stop(daemon);
}
