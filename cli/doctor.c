/* planarian doctor */
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "cli/command.h"
#include "cli/render.h"
#include "core/api/actor.h"
#include "core/api/protocol.h"
#include "core/local-pool.h"
#include "core/manifest/load.h"
#include "journal/journal.h"
#include "journal/layout.h"
#include "sandbox/cgroup.h"
#include "sandbox/sandbox.h"

#define NAMESPACE_MEND "run as root with CAP_SYS_ADMIN, or allow unprivileged user namespaces"
#define CGROUP_MEND "run planariad as its systemd unit, which has Delegate="

/* The layers that planarian-sandbox reports, in the order in which they are shown. */
static const struct {
    const char *name, *gives, *mend;
    bool required;
    CgroupLimit limit;
} layers[] = {
    {"identity", "probes hold no capability and cannot gain one",
     "grant CAP_SETUID, CAP_SETGID and CAP_SETPCAP", true},
    {"seccomp", "no tracing, no mounts, and no network unless declared",
     "use a kernel with CONFIG_SECCOMP_FILTER", true},
    {"pid-namespace", "a command sees only its own processes", NAMESPACE_MEND},
    {"mount-namespace", "a command gets read-only mounts and a private /tmp",
     NAMESPACE_MEND ", on Linux 5.12 or later"},
    {"ipc-namespace", "a command has System V IPC of its own", NAMESPACE_MEND},
    {"network-namespace", "a command cannot reach abstract sockets", NAMESPACE_MEND},
    {"landlock", "probes cannot write files or look into one another",
     "use Linux 5.13 or later, with landlock in lsm="},
    {"landlock-signals", "a command with 'processes: true' cannot signal other probes",
     "use Linux 6.12 or later"},
    {"cpu", "a command gets half a core at most", CGROUP_MEND, .limit = CGROUP_CPU},
    {"pids", "a command gets 256 tasks at most", CGROUP_MEND, .limit = CGROUP_PIDS},
    {"memory", "memory is limited for a command as a whole, not only for each process",
     "on cgroup v2, " CGROUP_MEND, .limit = CGROUP_MEMORY},
};

typedef enum Finding {
    FINDING_OK,
    FINDING_MISSING,
    FINDING_FAILED,
    FINDING_UNKNOWN,
} Finding;

static const struct {
    const char *word;
    Style style;
} findings[] = {
    [FINDING_OK] = {"ok", STYLE_GOOD},
    [FINDING_MISSING] = {"missing", STYLE_WARN},
    [FINDING_FAILED] = {"failed", STYLE_BAD},
    [FINDING_UNKNOWN] = {"unknown", STYLE_DOUBT},
};

typedef struct Doctor {
    const Invocation *invocation;
    const char *area;
    const char *user;
    char *prober;
    sd_event *event;
    pid_t daemon; /* 0 if none runs. */
    bool answered;
    json_t *checks;
    bool failed;
} Doctor;

static void begin_area(Doctor *doctor, const char *area)
{
    doctor->area = area;
    if (!doctor->invocation->json)
        render_line(STYLE_STRONG, "%s", area);
}

/* The mend, which may be NULL, is left out where there is nothing to mend. */
static void note(Doctor *doctor, const char *name, Finding finding, const char *detail,
                 const char *mend)
{
    if (finding == FINDING_OK)
        mend = NULL;
    doctor->failed |= finding == FINDING_FAILED;
    json_array_append_new(doctor->checks,
                          json_pack("{ss ss ss so so}", "area", doctor->area, "name", name, "state",
                                    findings[finding].word, "detail", json_text(detail), "mend",
                                    json_text(mend)));
    if (doctor->invocation->json)
        return;
    render_text(findings[finding].style, "  %-8s", findings[finding].word);
    render_line(STYLE_PLAIN, "%-18s %s", name, detail);
    if (mend)
        render_line(STYLE_FAINT, "%28s To mend it: %s", "", mend);
}

static void note_purpose(Doctor *doctor, const char *name, Finding finding, const char *gives,
                         const char *mend)
{
    _cleanup_free_ char *detail =
        xasprintf("%s%s", finding == FINDING_OK ? "" : "needed so that ", gives);

    note(doctor, name, finding, detail, mend);
}

static Finding found(bool present)
{
    return present ? FINDING_OK : FINDING_MISSING;
}

static void await_answer(Doctor *doctor)
{
    while (!doctor->answered && sd_event_run(doctor->event, USEC_INFINITY) >= 0)
        continue;
    doctor->answered = false;
}

static void on_reported(const siginfo_t *status, const char *complaint, void *userdata)
{
    Doctor *doctor = userdata;

    doctor->answered = true;
    if (!isempty(complaint))
        note(doctor, "helper", FINDING_FAILED, complaint, NULL);
}

/* Has the helper apply each layer for real, and say how it went. */
static void try_layers(Doctor *doctor, Buffer *ret)
{
    _cleanup_strv_ char **arguments =
        sandbox_arguments(&(SandboxOptions){.user = doctor->user, .foreign = true});
    _cleanup_(cgroup_tree_done) CgroupTree cgroups;
    Sandbox *sandbox;
    int fds[2];

    cgroup_tree_init(&cgroups);
    cgroup_leaf_request(&cgroups, 1, &arguments);
    strv_add(&arguments, "--report");
    if (sandbox_start(doctor->event, arguments, STRV(doctor->prober), on_reported, doctor, fds,
                      &sandbox) < 0) {
        note(doctor, "helper", FINDING_FAILED, "cannot start " SANDBOX_HELPER,
             "install planarian again");
        return;
    }
    await_answer(doctor);
    buffer_append(ret, "\n", 1);
    buffer_read(ret, fds[1], 4 * KIB);
    sandbox_free(sandbox);
    fd_close(fds[0]);
    fd_close(fds[1]);
}

static void on_result(const ProbeResult *result, void *userdata)
{
    Doctor *doctor = userdata;

    doctor->answered = true;
    note(doctor, "probe", result->outcome == OUTCOME_PASS ? FINDING_OK : FINDING_FAILED,
         result->detail, NULL);
}

static void try_probe(Doctor *doctor, ProbePool *pool)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = probe_spec_new(PROBE_COMMAND);

    if (!pool) {
        note(doctor, "probe", FINDING_FAILED, "no probe can run", NULL);
        return;
    }
    spec->argv = strv_copy(STRV("/bin/sh", "-c", "echo a command ran as \"$USER\""));
    spec->timeout = 10 * USEC_PER_SEC;

    PooledProbe *probe = pooled_probe_new(pool, spec, on_result, doctor);
    pooled_probe_submit(probe);
    await_answer(doctor);
    pooled_probe_free(probe);
}

static void check_sandbox(Doctor *doctor, ProbePool *pool)
{
    _cleanup_(buffer_done) Buffer report = {0};
    /* Limits depend on the cgroup one is started in, and the daemon's are those that count. */
    CgroupLimit delegated = doctor->daemon > 0 ? cgroup_delegated_limits(doctor->daemon) : 0;

    begin_area(doctor, "sandbox");
    try_probe(doctor, pool);
    note_purpose(doctor, "user", found(geteuid() == 0), "probes run as a user of their own",
                 "run as root");
    try_layers(doctor, &report);
    for (size_t i = 0; i < ELEMENTSOF(layers); i++) {
        _cleanup_free_ char *label = xasprintf("\n%s ", layers[i].name);
        const char *line = strstr(buffer_text(&report), label);
        Finding finding = layers[i].required ? FINDING_FAILED : FINDING_MISSING;

        if (!line)
            finding = FINDING_UNKNOWN;
        else if (startswith(line + strlen(label), "0\n") || (delegated & layers[i].limit))
            finding = FINDING_OK;
        note_purpose(doctor, layers[i].name, finding, layers[i].gives,
                     line ? layers[i].mend : NULL);
    }
}

static bool has_peer_pidfd(void)
{
    int ends[2], pidfd = -1;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;

    int r = getsockopt(ends[0], SOL_SOCKET, SO_PEERPIDFD, &pidfd, &(socklen_t){sizeof(pidfd)});
    fd_close(pidfd);
    fd_close(ends[0]);
    fd_close(ends[1]);
    return r == 0;
}

static void check_machine(Doctor *doctor)
{
    _cleanup_(buffer_done) Buffer pressure = {0};

    begin_area(doctor, "machine");
    note_purpose(doctor, "peer-pidfd", found(has_peer_pidfd()), "a caller's login session is known",
                 "use Linux 6.5 or later");
    note_purpose(doctor, "pressure", found(file_read("/proc/pressure/cpu", KIB, &pressure) == 0),
                 "overload is measured, not guessed from the load", "boot with psi=1");
    note_purpose(doctor, "systemd", found(sd_booted() > 0),
                 "services are watched and restarted through systemd",
                 "boot with systemd, or give units repair commands");
    note_purpose(doctor, "logind", found(access("/run/systemd/seats", F_OK) == 0),
                 "units can follow login sessions", "start systemd-logind");
    note_purpose(doctor, "udev", found(access("/run/udev/control", F_OK) == 0),
                 "units can follow devices", "start systemd-udevd");
}

static void check_reservation(Doctor *doctor, const char *directory)
{
    _cleanup_(journal_io_freep) JournalIo *io = NULL;
    uint64_t bytes = 0;

    if (access(directory, R_OK | X_OK) < 0) {
        note(doctor, "reservation", FINDING_UNKNOWN,
             errno == ENOENT ? "planariad makes the journal when it first starts"
                             : "only root can look",
             NULL);
        return;
    }

    int r = journal_io_new(directory, &io) ?: journal_reservation(io, &bytes);
    _cleanup_free_ char *detail = r < 0 ? xstrdup("a file of the journal is missing or short")
                                        : xasprintf("%s are set aside", FORMAT_SIZE(bytes));
    note(doctor, "reservation", found(r == 0), detail, "free some space and restart planariad");
}

static void check_journal(Doctor *doctor)
{
    const char *directory = doctor->invocation->places.journal;
    _cleanup_(journal_layout_done) JournalLayout layout = {0};

    begin_area(doctor, "journal");
    int r = journal_layout_describe(directory, &layout);
    if (r < 0)
        note(doctor, "full-disk", FINDING_UNKNOWN, strerror(-r), NULL);
    else
        note(doctor, "full-disk", found(layout.guaranteed), layout.summary, NULL);
    check_reservation(doctor, directory);
}

static pid_t find_daemon(const char *path)
{
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct ucred peer = {0};

    if (api_socket_connect(fd, path) == 0)
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    return peer.pid;
}

static void check_instance(Doctor *doctor, const Config *config)
{
    begin_area(doctor, "instance");
    note(doctor, "configuration", config ? FINDING_OK : FINDING_FAILED,
         config ? "it loads" : "it does not load", "run 'planarian check'");
    note(doctor, "daemon", found(doctor->daemon > 0),
         doctor->daemon > 0 ? "it is running" : "it is not running",
         doctor->invocation->places.home ? "start planariad with the same --home"
                                         : "run 'systemctl enable --now planariad'");
}

static ExitStatus run(const Invocation *invocation)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(config_freep) Config *config = config_load(&invocation->places, &mistakes);
    _cleanup_(sd_event_unrefp) sd_event *event = NULL;
    _cleanup_free_ char *prober = places_helper("planarian-prober");
    _cleanup_(probe_pool_freep) ProbePool *pool = NULL;
    const char *user = config ? config->settings.sandbox_user : SANDBOX_USER;

    int r = local_pool_open(user, &event, &pool);
    if (!event)
        return command_fail(invocation, EXIT_UNKNOWN, "Cannot make an event loop: %s",
                            strerror(-r));

    json_auto_t *checks = json_array();
    Doctor doctor = {
        .invocation = invocation,
        .user = user,
        .prober = prober,
        .event = event,
        .daemon = find_daemon(invocation->places.socket),
        .checks = checks,
    };
    check_instance(&doctor, config);
    check_sandbox(&doctor, pool);
    check_machine(&doctor);
    check_journal(&doctor);

    json_auto_t *result = json_pack("{sO}", "checks", checks);
    if (invocation->json)
        render_json(result);
    return doctor.failed ? EXIT_FAILED : EXIT_OK;
}

const Command command_doctor = {
    .name = "doctor",
    .summary = "Show which protections hold on this machine, and how to get the others",
    .details = "It exits with 2 if something keeps planarian from working, and otherwise with 0.",
    .group = GROUP_START,
    .run = run,
};
