/* prober/kinds/command.c: runs a program, and leaves nothing of it for the next one. */
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "prober/worker/attempt.h"
#include "sandbox/descendants.h"
#include "sandbox/layers.h"

/* How often to look whether a command is only waiting. Most have finished by the first look. */
#define GLANCE_INTERVAL (10 * USEC_PER_MSEC)

/* The entries are borrowed. */
static char **make_environment(char *const *declared)
{
    VECTOR(char *) all = {0};

    STRV_FOREACH(inherited, environ) {
        size_t name = strcspn(*inherited, "=") + 1;
        bool replaced = false;

        STRV_FOREACH(entry, declared)
            replaced |= strncmp(*entry, *inherited, name) == 0;
        if (!replaced)
            VECTOR_PUSH(all, *inherited);
    }
    STRV_FOREACH(entry, declared)
        VECTOR_PUSH(all, *entry);
    VECTOR_PUSH(all, NULL);
    return all.items;
}

static int spawn(const ProbeSpec *spec, int output, pid_t *ret)
{
    _cleanup_free_ char **environment = make_environment(spec->env);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &ignored);

    /* posix_spawnp() searches the caller's PATH, not the one that it passes on. */
    char **own = TAKE(environ, environment);
    int r = posix_spawnp(ret, spec->argv[0], &actions, &attributes, spec->argv, environ);
    environ = own;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -r;
}

/* What does not fit is read all the same, so that the command never blocks on it. */
static bool collect(Attempt *attempt, int output)
{
    static char chunk[64 * KIB];
    ssize_t n = read(output, chunk, sizeof(chunk));

    if (n > 0)
        attempt_keep(attempt, chunk, n);
    return n > 0;
}

/* Returns whether it exited in time. The end of its output means nothing: a child may hold that. */
static bool await_exit(Attempt *attempt, int process, int output)
{
    struct pollfd watched[] = {{process, POLLIN}, {output, POLLIN}};
    usec_t glance = clock_now(CLOCK_MONOTONIC) + GLANCE_INTERVAL;

    for (usec_t now; (now = clock_now(CLOCK_MONOTONIC)) < attempt->deadline;) {
        if (now >= glance) {
            glance = descendants_are_running() ? now + GLANCE_INTERVAL : USEC_INFINITY;
            if (glance == USEC_INFINITY)
                attempt_announce_waiting(attempt);
        }

        usec_t wait = MIN(MIN(glance, attempt->deadline) - now, USEC_PER_SEC);
        poll(watched, ELEMENTSOF(watched), (int)howmany(wait, USEC_PER_MSEC));
        if (watched[0].revents)
            return true;
        if (watched[1].revents)
            collect(attempt, output);
    }
    return false;
}

/* The size of a tmpfs folder counts its entries. */
static uint64_t measure_scratch(void)
{
    char **folders = STRV(SANDBOX_SCRATCH);
    uint64_t sum = 0;
    struct stat st;

    STRV_FOREACH(folder, folders)
        if (stat(*folder, &st) == 0)
            sum += st.st_size + st.st_mode;
    return sum;
}

static Outcome outcome_of(const ProbeSpec *spec, int code)
{
    if (code == 126 || code == 127 || (spec->monitoring_exit_codes && code == 3))
        return OUTCOME_ERROR;
    if (spec->monitoring_exit_codes && code == 1)
        return OUTCOME_WARN;
    return code == 0 ? OUTCOME_PASS : OUTCOME_FAIL;
}

static void judge(Attempt *attempt, int status)
{
    const char *line = buffer_text(&attempt->output);

    if (WIFSIGNALED(status)) {
        attempt_finish(attempt, OUTCOME_ERROR, "killed by signal %d (%s)", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
        return;
    }

    /* A monitoring plugin puts performance data after a bar. */
    line += strspn(line, " \t\r\n");
    int length = (int)strcspn(line, attempt->spec->monitoring_exit_codes ? "|\r\n" : "\r\n");
    int code = WEXITSTATUS(status);
    Outcome outcome = outcome_of(attempt->spec, code);

    if (outcome_is_good(outcome) && !attempt_judge_output(attempt))
        return;
    if (code == 0 && length > 0)
        attempt_finish(attempt, outcome, "%.*s", length, line);
    else
        attempt_finish(attempt, outcome, "exit status %d%s%.*s", code, length > 0 ? ": " : "",
                       length, line);
}

/* Returns 0 once it has exited, -ETIME if it was killed at the deadline, or why it could not run.
 */
static int run(Attempt *attempt, int *ret_status)
{
    int ends[2];
    pid_t pid = 0;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    _cleanup_close_ int output = ends[0], input = ends[1];
    int r = fcntl(output, F_SETFL, O_NONBLOCK) < 0 ? -errno : spawn(attempt->spec, input, &pid);
    if (r < 0)
        return r;

    _cleanup_close_ int process = pidfd_open(pid, 0);
    if (process >= 0 && !await_exit(attempt, process, output))
        r = -ETIME;
    else if (process < 0 || waitpid(pid, ret_status, 0) < 0)
        r = -errno;
    descendants_kill();
    while (!attempt->result.truncated && collect(attempt, output))
        continue;
    return r;
}

static void command_start(Attempt *attempt)
{
    static uint64_t clean_scratch;
    int status = 0;

    clean_scratch = clean_scratch ?: measure_scratch();
    int r = run(attempt, &status);
    if (!attempt->spec->writes_disk && measure_scratch() != clean_scratch)
        attempt_spoil_worker(attempt);

    if (r == 0)
        judge(attempt, status);
    else if (r == -ETIME)
        attempt_time_out(attempt);
    else
        attempt_finish(attempt, OUTCOME_ERROR, "%s cannot run %s: %s", getenv("USER"),
                       attempt->spec->argv[0], strerror(-r));
}

const KindOperations kind_command = {.start = command_start};
