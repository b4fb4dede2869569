#include "gym/harness/isolate.h"

#include <fcntl.h>
#include <ftw.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/strv.h"

/* A child of our own cgroup, named after the directory, in each hierarchy that scenarios use. */
static char **scenario_cgroups(const char *directory)
{
    static const char *const hierarchies[][2] = {
        {":cpu:", "/cpu"},   {":cpu,cpuacct:", "/cpu"},      {":pids:", "/pids"},
        {"0::", "/unified"}, {":name=systemd:", "/systemd"},
    };
    _cleanup_(buffer_done) Buffer own = {0};
    char **paths = NULL;

    file_read("/proc/self/cgroup", 1 << 16, &own);
    bool unified = access("/sys/fs/cgroup/cgroup.procs", F_OK) == 0;
    for (size_t i = 0; i < ELEMENTSOF(hierarchies); i++) {
        const char *found = strstr(buffer_text(&own), hierarchies[i][0]);
        if (!found)
            continue;
        found += strlen(hierarchies[i][0]);

        _cleanup_free_ char *path =
            xasprintf("/sys/fs/cgroup%s%.*s%s", unified ? "" : hierarchies[i][1],
                      (int)strcspn(found, "\n"), found, strrchr(directory, '/'));
        strv_add(&paths, path);
    }
    return paths;
}

static void enter_namespaces(const char *directory)
{
    uid_t uid = getuid();
    gid_t gid = getgid();

    STRV_FOREACH(cgroup, scenario_cgroups(directory))
        if (mkdir(*cgroup, 0755) == 0)
            file_write_value(xasprintf("%s/cgroup.procs", *cgroup), "0");

    if (unshare(CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | (uid != 0 ? CLONE_NEWUSER : 0)) < 0)
        skip("cannot create namespaces: %s", strerror(errno));
    if (uid != 0) {
        expect(file_write_value("/proc/self/setgroups", "deny") == 0);
        expect(file_write_value("/proc/self/uid_map", "%u %u 1", uid, uid) == 0);
        expect(file_write_value("/proc/self/gid_map", "%u %u 1", gid, gid) == 0);
    }
    expect(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);

    _cleanup_close_ int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    expect(ioctl(fd, SIOCSIFFLAGS, &loopback) == 0);
}

/* The machine's own bus and service manager are out of reach behind an empty /run. */
static _Noreturn void run_first_process(const Scenario *scenario)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    expect(mount("proc", "/proc", "proc", 0, NULL) == 0);
    expect(mount("tmpfs", "/run", "tmpfs", 0, "mode=755") == 0);
    scenario->run();
    _exit(EXIT_SUCCESS);
}

pid_t isolate_start(const Scenario *scenario, const char *directory, int log)
{
    pid_t pid = fork();
    sigset_t none;
    int status;

    if (pid != 0)
        return pid;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* nohup, or a shell's &, leaves signals ignored that scenarios send. */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    umask(022);
    setenv("PLANARIAN_HOME", directory, true);
    expect(chmod(directory, 0755) == 0 && chdir(directory) == 0);
    if (scenario->needs_root && getuid() != 0)
        skip("needs root");

    enter_namespaces(directory);
    pid = fork();
    if (pid == 0)
        run_first_process(scenario);
    expect(waitpid(pid, &status, 0) == pid);
    expectf(WIFEXITED(status), "the scenario died of signal %d", WTERMSIG(status));
    _exit(WEXITSTATUS(status));
}

static int remove_cgroup(const char *path, const struct stat *st, int type, struct FTW *where)
{
    /* The processes of a killed scenario take a moment to go. */
    for (int tries = 0; type == FTW_DP && rmdir(path) < 0 && errno == EBUSY && tries < 500; tries++)
        sleep_ms(10);
    return 0;
}

void isolate_clean(const char *directory)
{
    _cleanup_strv_ char **cgroups = scenario_cgroups(directory);

    STRV_FOREACH(cgroup, cgroups)
        nftw(*cgroup, remove_cgroup, 16, FTW_DEPTH | FTW_PHYS);
    directory_remove(directory);
}
