/* gym/sandbox/promises.c: what docs/security.md promises, as seen from inside a probe. */
#include <fcntl.h>
#include <grp.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/parse.h"
#include "gym/probes/cases.h"
#include "gym/sandbox/kernel.h"
#include "sandbox/layers.h"

static void show(const char *call, long result)
{
    printf("%s: %s\n", call, result < 0 ? strerrorname_np(errno) : "allowed");
}

TOOL(try_calls)
{
    show("ptrace", ptrace(PTRACE_TRACEME, 0, NULL, NULL));
    show("unshare", unshare(CLONE_NEWUSER));
    show("io_uring", syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}));
    show("inet", socket(AF_INET, SOCK_DGRAM, 0));
    show("inet6", socket(AF_INET6, SOCK_DGRAM, 0));
    show("unix", socket(AF_UNIX, SOCK_STREAM, 0));
    show("memory",
         mmap(NULL, GIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED
             ? -1
             : 0);
    return 0;
}

TOOL(try_forks)
{
    int n = 0;

    for (pid_t child; n < 400 && (child = fork()) >= 0; n++)
        if (child == 0)
            _exit(0);
    printf("%d children\n", n);
    return 0;
}

/* The build tree may be closed to the probes' user. */
static void copy_gym(void)
{
    must("cp \"$(command -v gym)\" gym");
}

static bool doctor_finds(const char *layer)
{
    json_t *checks = json_object_get(run_json("planarian doctor --json"), "checks");

    return streq(json_get_string(json_find(checks, "name", layer), "state"), "ok");
}

SCENARIO(a_probe_has_no_privileges, .needs_root = true)
{
    copy_gym();
    write_text("private", "for the group");
    must("chgrp adm private && chmod 640 private");
    /* planarian inherits a descriptor, a group and a variable. */
    expect(open("private", O_RDONLY) >= 0 && setgroups(1, &getgrnam("adm")->gr_gid) == 0);
    setenv("LEAKED", "yes", true);

    CHECK_CASES(
        {"command: 'echo $(id -un; id -run; id -Gn)'", "pass",
         "planarian-probe planarian-probe planarian-probe"},
        {"command: 'grep -c \"^Cap...:.0*$\" /proc/self/status'", "pass", "5"},
        {"command: 'grep -E \"^(NoNewPrivs|Seccomp):\" /proc/self/status'", "pass",
         .output = "NoNewPrivs:\t1\nSeccomp:\t2"},
        {"command: [env], expect: '^PATH='", "pass", .absent = "LEAKED"},
        {"command: [ls, -m, /proc/self/fd], expect: '^0, 1, 2, 3$'", "pass"},
        {"command: [cat, $HOME/private]", "fail", "Permission denied"},
        {"command: [cat, $HOME/private], groups: [adm]", "pass", "for the group"},
        {"file: $HOME/private, expect: group", "error", "may not read"},
        {"file: $HOME/private, expect: group, groups: [adm]", "pass"},
        {"command: [$HOME/gym, tool, try_calls]", "pass",
         .output = "ptrace: EPERM\nunshare: EPERM\nio_uring: ENOSYS\ninet: EACCES\ninet6: "
                   "EACCES\nunix: allowed\n"},
        {"command: [$HOME/gym, tool, try_calls], network: true", "pass", .output = "inet: allowed"},
        {"command: [$HOME/gym, tool, try_calls]", "pass",
         .output = SANITIZED_BUILD || doctor_finds("memory") ? "" : "memory: ENOMEM"},
        {"command: 'readlink /proc/self/ns/net /proc/self/ns/ipc'", "pass",
         .absent = must("readlink /proc/self/ns/net")},
        {"command: 'readlink /proc/self/ns/ipc'", "pass",
         .absent = must("readlink /proc/self/ns/ipc")});
}

#define WRITES_DISK "side_effects: disk, role: diagnostic, per: on-demand"

SCENARIO(a_command_writes_only_to_its_own_tmp)
{
    must("mkdir -m 777 open /run/open");
    CHECK_CASES({"command: 'touch $HOME/open/a'", "fail", "Read-only"},
                {"command: 'touch /run/open/a'", "fail", "Read-only"},
                {"command: 'touch $HOME/open/b', " WRITES_DISK, "pass"},
                {"command: 'head -c 65M /dev/zero >/tmp/large'", "fail", "No space"});
    expect_text(must("ls open"), "b");

    /* More than there are workers, so some run where another has been. */
    ProbeCase cases[20];
    for (size_t i = 0; i < ELEMENTSOF(cases); i++)
        cases[i] = (ProbeCase){"command: 'for d in /tmp /var/tmp /dev/shm; do test -z \"$(ls -A "
                               "$d)\" && touch $d/mark || exit 1; done'",
                               "pass"};
    cases_check(cases, ELEMENTSOF(cases));
}

SCENARIO(a_command_cannot_reach_another, .needs_root = true)
{
    if (landlock_version() < LANDLOCK_SCOPES_SIGNALS)
        skip("this kernel's Landlock does not scope signals");

    write_text("victim.yaml",
               "units: {service:victim: {probes: {p: {command: [sleep, '80'], timeout: 90s}}}}");
    spawn("planarian probe run --manifest victim.yaml");
    eventually(30, run("pgrep -x sleep").status == 0);
    const char *victim = must("pgrep -x sleep");
#define AT_VICTIM(script, keys) xasprintf("command: '" script "', env: {V: '%s'}" keys, victim)

    CHECK_CASES({"command: 'cat /proc/[0-9]*/comm'", "pass", .absent = "sleep"},
                {AT_VICTIM("cat /proc/$V/comm", ", processes: true"), "pass", "sleep"},
                {AT_VICTIM("kill -KILL $V", ", processes: true"), "fail", "not permitted"},
                {AT_VICTIM("cat /proc/$V/environ", ", processes: true"), "fail", "denied"},
                {AT_VICTIM("prlimit --cpu=0 -p $V", ", processes: true"), "fail", "not permitted"},
                /* Nor its own worker, which holds the secrets of others. */
                {"command: 'prlimit --nofile=9 -p $PPID'", "fail", "not permitted"},
                {"command: 'kill -KILL $PPID; kill -STOP $PPID; cat /proc/$PPID/environ'", "fail",
                 "denied"});
    expect_text(must("pgrep -x sleep"), victim);
}

SCENARIO(a_command_has_limits, .needs_root = true)
{
    if (!doctor_finds("cpu") || !doctor_finds("pids"))
        skip("no cgroup controllers are delegated here");

    copy_gym();
    json_t *results = CHECK_CASES(
        {"command: [$HOME/gym, tool, try_forks]", "pass", "254 children"},
        {"command: [bash, -c, 'TIMEFORMAT=%P; time timeout 1 sh -c \"while :; do :; done\"; true']",
         "pass"},
        {"command: 'while :; do :; done', timeout: 500ms", "timeout"}, {"command: 'true'", "pass"});
    /* The quota is an upper bound, so a busy machine cannot break this. */
    expect(strtod(json_get_string(json_array_get(results, 1), "detail"), NULL) < 65);
}
