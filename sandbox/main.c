/* sandbox/main.c: planarian-sandbox confines itself and then becomes the program it was given.
 *
 * The identity and the seccomp filter are a must. Every other layer applies where the kernel grants
 * it; --report prints which do, as lines of "LAYER ERRNO", and runs nothing. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "sandbox/cgroup.h"
#include "sandbox/descendants.h"
#include "sandbox/layers.h"

typedef struct Request {
    SandboxOptions options;
    char **cgroups;
    bool report;
    char **argv;
} Request;

static void parse_arguments(int argc, char **argv, Request *request)
{
    static const struct option known[] = {
        {"user", required_argument, NULL, 'u'},
        {"uid", required_argument, NULL, 'i'},
        {"group", required_argument, NULL, 'g'},
        {"cgroup", required_argument, NULL, 'c'},
        {"show", required_argument, NULL, 's'},
        {"network", no_argument, NULL, 'n'},
        {"writable", no_argument, NULL, 'w'},
        {"foreign", no_argument, NULL, 'f'},
        {"processes", no_argument, NULL, 'p'},
        {"report", no_argument, NULL, 'r'},
        {NULL},
    };
    SandboxOptions *options = &request->options;
    uint64_t uid;

    for (int option; (option = getopt_long(argc, argv, "+", known, NULL)) >= 0;) {
        switch (option) {
        case 'u':
            options->user = optarg;
            break;
        case 'i':
            if (parse_u64(optarg, &uid) < 0 || uid >= (uid_t)-1)
                errx(EX_USAGE, "%s is not a uid", optarg);
            options->as_uid = true;
            options->uid = uid;
            break;
        case 'g':
            strv_add(&options->groups, optarg);
            break;
        case 'c':
            strv_add(&request->cgroups, optarg);
            break;
        case 's':
            strv_add(&options->shown, optarg);
            break;
        case '?':
            exit(EX_USAGE);
        default:
            options->network |= option == 'n';
            options->writable |= option == 'w';
            options->foreign |= option == 'f';
            options->sees_processes |= option == 'p';
            request->report |= option == 'r';
        }
    }
    request->argv = argv + optind;
    if (optind == argc || !(options->user || options->as_uid))
        errx(EX_USAGE, "planariad runs this program; see 'planarian doctor'");
}

static void layer_optional(const Request *request, const char *layer, int r)
{
    if (request->report)
        dprintf(STDOUT_FILENO, "%s %d\n", layer, r < 0 ? -r : 0);
}

static void layer_required(const Request *request, const char *layer, int r, const char *mend)
{
    layer_optional(request, layer, r);
    if (r < 0)
        errx(EX_OSERR, "cannot apply the %s layer: %s; %s", layer, strerror(-r), mend);
}

static int enter(int namespace)
{
    return unshare(namespace) < 0 ? -errno : 0;
}

/* A change of uid clears the parent-death signal, so the two go together. */
static void give_up_privileges(const Request *request, const Identity *identity, int death_signal)
{
    layer_required(request, "identity", identity_assume(identity),
                   "planarian needs CAP_SETUID, CAP_SETGID and CAP_SETPCAP");
    prctl(PR_SET_PDEATHSIG, death_signal);
}

/* Returns in a child. The parent stays outside, to end all descendants when the child ends, or when
 * it is told to by SIGTERM or by its own parent's death. */
static void fork_supervised(const Request *request, const Identity *identity)
{
    pid_t parent = getppid();
    sigset_t awaited;
    int status = 0;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t child = fork();
    if (child < 0)
        err(EX_OSERR, "cannot start a process");
    if (child == 0) {
        sigprocmask(SIG_UNBLOCK, &awaited, NULL);
        setpgid(0, 0);
        return;
    }

    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    give_up_privileges(request, identity, SIGTERM);
    prctl(PR_SET_DUMPABLE, 0);
    while (getppid() == parent && waitpid(child, &status, WNOHANG) == 0 &&
           sigwaitinfo(&awaited, NULL) != SIGTERM)
        continue;
    if (waitpid(child, &status, WNOHANG) == 0)
        kill(child, SIGKILL);
    descendants_kill();
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

static void lower_limit(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit now;

    if (getrlimit(resource, &now) == 0)
        setrlimit(resource, &(struct rlimit){MIN(soft, now.rlim_max), MIN(hard, now.rlim_max)});
}

static void limit_resources(const Request *request)
{
    bool foreign = request->options.foreign;
    rlim_t memory = foreign ? 512 * MIB : GIB;
    CgroupLimit limits = 0;

    STRV_FOREACH(cgroup, request->cgroups)
        limits |= cgroup_leaf_join(*cgroup, foreign);
    layer_optional(request, "cpu", limits & CGROUP_CPU ? 0 : -ENOTSUP);
    layer_optional(request, "pids", limits & CGROUP_PIDS ? 0 : -ENOTSUP);
    layer_optional(request, "memory", limits & CGROUP_MEMORY ? 0 : -ENOTSUP);

    if (foreign && !(limits & CGROUP_CPU))
        setpriority(PRIO_PROCESS, 0, 10);
    /* This counts every process of the uid, so it suits only the dedicated one. */
    if (!(limits & CGROUP_PIDS) && geteuid() == 0 && !request->options.as_uid)
        lower_limit(RLIMIT_NPROC, 2048, 2048);
    /* A last resort: it counts what is merely reserved, such as stacks and a sanitizer's shadow. */
    if (!(limits & CGROUP_MEMORY) && !SANITIZED_BUILD)
        lower_limit(RLIMIT_DATA, memory, memory);
    lower_limit(RLIMIT_CORE, 0, 0);
    /* Some programs still use select(). */
    lower_limit(RLIMIT_NOFILE, foreign ? 1024 : RLIM_INFINITY, RLIM_INFINITY);
    file_write_value("/proc/self/oom_score_adj", foreign ? "500" : "0");
}

static void set_environment(const SandboxOptions *options, const Identity *identity)
{
    _cleanup_free_ char *runtime = xasprintf("/run/user/%u", identity->uid);

    setenv("PATH", SANDBOX_PATH, true);
    setenv("LANG", "C.UTF-8", true);
    setenv("HOME", identity->home, true);
    setenv("USER", identity->name, true);
    setenv("LOGNAME", identity->name, true);
    /* libcurl links GnuTLS for protocols that we never speak. Starting it costs 3 ms and 1 MB. */
    setenv("GNUTLS_NO_IMPLICIT_INIT", "1", true);
    if (options->as_uid)
        setenv("XDG_RUNTIME_DIR", runtime, true);
}

int main(int argc, char **argv)
{
    _cleanup_free_ char *problem = NULL;
    Request request = {0};
    const SandboxOptions *options = &request.options;
    Identity identity = {0};

    if (argc == 2 && streq(argv[1], "--release-cgroup")) {
        cgroup_release_delegated();
        return EXIT_SUCCESS;
    }
    parse_arguments(argc, argv, &request);
    if (identity_find(options, &identity, &problem) < 0)
        errx(EX_NOUSER, "%s", problem);
    /* Opened now, since it may lie in a folder that is about to be out of reach. */
    int program = open(request.argv[0], O_PATH | O_CLOEXEC);
    if (program < 0 || chdir("/") < 0)
        err(EX_OSFILE, "cannot open %s", request.argv[0]);
    umask(022);

    if (options->foreign) {
        if (geteuid() != 0)
            layer_optional(&request, "user-namespace", namespace_enter_user());
        if (!options->sees_processes)
            layer_optional(&request, "pid-namespace", enter(CLONE_NEWPID));
        fork_supervised(&request, &identity);
    }
    limit_resources(&request);
    if (options->foreign) {
        layer_optional(&request, "mount-namespace", namespace_enter_mount(options));
        layer_optional(&request, "ipc-namespace", enter(CLONE_NEWIPC));
        if (!options->network)
            layer_optional(&request, "network-namespace", enter(CLONE_NEWNET));
    }
    give_up_privileges(&request, &identity, SIGKILL);

    int version = landlock_apply(options);
    layer_optional(&request, "landlock", version);
    layer_optional(&request, "landlock-signals", version >= LANDLOCK_SCOPES_SIGNALS ? 0 : -ENOTSUP);
    layer_required(&request, "seccomp", filter_apply(options),
                   "the kernel needs CONFIG_SECCOMP_FILTER");
    if (request.report)
        _exit(EXIT_SUCCESS);

    set_environment(options, &identity);
    fexecve(program, request.argv, environ);
    err(EX_OSFILE, "the user %s cannot run %s", identity.name, request.argv[0]);
}
