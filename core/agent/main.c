/* planarian-agent: supervises one command, whatever becomes of the daemon meanwhile.
 * It starts with every signal blocked. */
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/json.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/trust.h"
#include "core/agent/protocol.h"

#define KILL_AFTER_TERM (2 * USEC_PER_SEC)
#define OUTPUT_KEPT (64 * KIB)
enum {
    EXIT_CANNOT_START = 127,
    LAST_WORDS_MAX = 200
};
enum {
    OUTPUT,
    ERRORS,
    SIGNALS,
    STREAMS = SIGNALS
};

typedef struct Supervision {
    pid_t child;
    struct pollfd fds[SIGNALS + 1];
    Buffer kept[STREAMS];
    char *killed_for;
} Supervision;

static _Noreturn void cannot_start(const char *what)
{
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    _exit(EXIT_CANNOT_START);
}

static void become_user(uid_t uid)
{
    errno = ENOENT;
    const struct passwd *user = getpwuid(uid);
    if (!user || (uid != getuid() && (initgroups(user->pw_name, user->pw_gid) < 0 ||
                                      setgid(user->pw_gid) < 0 || setuid(uid) < 0)))
        cannot_start("Cannot become the unit's user");

    setenv("HOME", user->pw_dir, true);
    setenv("USER", user->pw_name, true);
    setenv("XDG_RUNTIME_DIR", xasprintf("/run/user/%u", uid), true);
}

static _Noreturn void execute(const json_t *order, int output, int errors)
{
    const json_t *words = json_object_get(order, "argv"), *value;
    const char *text = json_get_string(order, "input");
    char **argv = new0(char *, json_array_size(words) + 1);
    int input = memfd_create("input", MFD_CLOEXEC);
    const struct passwd *self = getpwuid(getuid());
    struct rlimit files;
    sigset_t none;
    size_t i;

    setsid();
    if (dup2(errors, STDERR_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(input, STDIN_FILENO) < 0 || pwrite(input, text, strlen(text), 0) < 0 || chdir("/") < 0)
        cannot_start("Cannot set up the command");

    setenv("PATH",
           "/run/wrappers/bin:/run/current-system/sw/bin:/usr/local/sbin:/usr/local/bin:"
           "/usr/sbin:/usr/bin:/sbin:/bin",
           true);
    setenv("LANG", "C.UTF-8", true);
    setenv("HOME", self ? self->pw_dir : "/", true);
    /* After a change of user, this file would no longer be ours to write. */
    file_write_value("/proc/self/oom_score_adj", "0");
    if (json_object_get(order, "uid"))
        become_user((uid_t)json_get_integer(order, "uid"));
    json_array_foreach(json_object_get(order, "environment"), i, value)
        putenv(xstrdup(json_string_value(value)));
    json_array_foreach(words, i, value)
        argv[i] = xstrdup(json_string_value(value));

    char *fault = json_get_boolean(order, "configured") ? trust_command_fault(argv) : NULL;
    if (fault) {
        fprintf(stderr, "refused: %s\n", fault);
        _exit(EXIT_CANNOT_START);
    }

    /* A service started by a repair should inherit nothing of the daemon's own arrangements. */
    umask(022);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MIN(files.rlim_cur, FD_SETSIZE);
    setrlimit(RLIMIT_NOFILE, &files);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    /* Once its supervisor is gone it is taken for ended, and whatever follows must not meet it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[0], argv);
    cannot_start(argv[0]);
}

static void write_report(json_t *report)
{
    _cleanup_free_ char *text = json_dumps(report, JSON_COMPACT);

    if (pwrite(AGENT_REPORT_FD, text, strlen(text), 0) < 0)
        perror("Cannot write the report");
    json_decref(report);
}

static void read_streams(Supervision *s)
{
    for (int i = 0; i < STREAMS; i++) {
        if (s->fds[i].fd >= 0 && buffer_read(&s->kept[i], s->fds[i].fd, OUTPUT_KEPT) == 0)
            s->fds[i].fd = fd_close(s->fds[i].fd);
        buffer_consume(&s->kept[i], usec_sub(s->kept[i].size, OUTPUT_KEPT));
    }
}

/* Waits for the command itself and not for its output to close: it may have started a service. */
static int supervise(Supervision *s, usec_t timeout)
{
    usec_t deadline = usec_add(clock_now(CLOCK_MONOTONIC), timeout);
    struct signalfd_siginfo received;
    int status;

    while (waitpid(s->child, &status, WNOHANG) == 0) {
        usec_t left = usec_sub(deadline, clock_now(CLOCK_MONOTONIC));

        poll(s->fds, ELEMENTSOF(s->fds), (int)(MIN(left, USEC_PER_HOUR) / USEC_PER_MSEC) + 1);
        read_streams(s);

        bool told = read(s->fds[SIGNALS].fd, &received, sizeof received) > 0 &&
                    received.ssi_signo == SIGTERM;
        if (left == 0 || (told && !s->killed_for)) {
            kill(-s->child, s->killed_for ? SIGKILL : SIGTERM);
            deadline = clock_now(CLOCK_MONOTONIC) + KILL_AFTER_TERM;
            if (!s->killed_for)
                s->killed_for = told ? xstrdup("was ended")
                                     : xasprintf("did not finish in %s", FORMAT_DURATION(timeout));
        }
    }
    if (s->killed_for)
        kill(-s->child, SIGKILL);
    read_streams(s);
    return status;
}

static char *describe_end(const Supervision *s, int status, const char *said)
{
    Buffer detail = {0};
    size_t end = strlen(said), start;

    if (s->killed_for)
        buffer_printf(&detail, "%s", s->killed_for);
    else if (WIFSIGNALED(status))
        buffer_printf(&detail, "was killed by signal %d", WTERMSIG(status));
    else
        buffer_printf(&detail, "exit status %d", WEXITSTATUS(status));

    while (end > 0 && strchr(" \r\n", said[end - 1]))
        end--;
    for (start = end; start > 0 && said[start - 1] != '\n';)
        start--;
    if (status != 0 && end > 0)
        buffer_printf(&detail, ": %.*s", (int)MIN(end - start, LAST_WORDS_MAX), said + start);
    return buffer_take(&detail);
}

/* A service left running must not die of SIGPIPE at its first word. */
static void leave_a_listener(Supervision *s)
{
    read_streams(s);
    if ((s->fds[OUTPUT].fd < 0 && s->fds[ERRORS].fd < 0) || fork() != 0)
        return;

    close(AGENT_REPORT_FD);
    while (s->fds[OUTPUT].fd >= 0 || s->fds[ERRORS].fd >= 0) {
        poll(s->fds, STREAMS, -1);
        read_streams(s);
    }
    _exit(EXIT_SUCCESS);
}

int main(void)
{
    json_t *order = json_loadf(stdin, 0, NULL);
    Supervision s = {0};
    int output[2], errors[2];
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    if (!json_get_string(order, "input") || pipe2(output, O_CLOEXEC) < 0 ||
        pipe2(errors, O_CLOEXEC) < 0)
        cannot_start("This program is started by planariad");

    write_report(json_pack("{s:i}", "pid", getpid()));
    s.child = fork();
    if (s.child < 0)
        cannot_start("Cannot fork");
    if (s.child == 0)
        execute(order, output[1], errors[1]);

    close(output[1]);
    close(errors[1]);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    s.fds[OUTPUT] = (struct pollfd){output[0], POLLIN};
    s.fds[ERRORS] = (struct pollfd){errors[0], POLLIN};
    s.fds[SIGNALS] = (struct pollfd){signalfd(-1, &signals, SFD_NONBLOCK), POLLIN};

    int status = supervise(&s, json_get_integer(order, "timeout"));
    int code = WIFEXITED(status) && !s.killed_for
                   ? WEXITSTATUS(status)
                   : 128 + (WIFSIGNALED(status) ? WTERMSIG(status) : SIGTERM);
    char *out = text_from_bytes(s.kept[OUTPUT].data, s.kept[OUTPUT].size);
    char *err = text_from_bytes(s.kept[ERRORS].data, s.kept[ERRORS].size);
    write_report(json_pack("{s:i, s:b, s:o, s:s, s:s}", "status", code, "killed",
                           s.killed_for || WIFSIGNALED(status), "detail",
                           json_text(describe_end(&s, status, *err ? err : out)), "output", out,
                           "errors", err));
    leave_a_listener(&s);
    _exit(code);
}
