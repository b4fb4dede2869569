/* sandbox/sandbox.c: the caller's side of planarian-sandbox. */
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/strv.h"
#include "base/time-util.h"

enum {
    COMPLAINT_MAX = 8192
};

struct Sandbox {
    sd_event_source *child;
    int errors;
    bool supervised;
    bool dead;
    SandboxEnded ended;
    void *userdata;
};

static void add_option(char ***arguments, const char *name, const char *value)
{
    _cleanup_free_ char *option = xasprintf("--%s=%s", name, value);

    strv_add(arguments, option);
}

char **sandbox_arguments(const SandboxOptions *options)
{
    _cleanup_free_ char *uid = xasprintf("%u", options->uid);
    char **arguments = NULL;

    if (options->as_uid)
        add_option(&arguments, "uid", uid);
    else
        add_option(&arguments, "user", options->user);
    STRV_FOREACH(group, options->groups)
        add_option(&arguments, "group", *group);
    STRV_FOREACH(path, options->shown)
        add_option(&arguments, "show", *path);
    if (options->network)
        strv_add(&arguments, "--network");
    if (options->writable)
        strv_add(&arguments, "--writable");
    if (options->foreign)
        strv_add(&arguments, "--foreign");
    if (options->sees_processes)
        strv_add(&arguments, "--processes");
    return arguments;
}

static char **helper_command(char *const *arguments, char *const *argv)
{
    const char *slash = strrchr(argv[0], '/');
    _cleanup_free_ char *helper =
        xasprintf("%.*s" SANDBOX_HELPER, slash ? (int)(slash + 1 - argv[0]) : 0, argv[0]);
    char **command = NULL;

    strv_add(&command, helper);
    STRV_FOREACH(argument, arguments)
        strv_add(&command, *argument);
    STRV_FOREACH(word, argv)
        strv_add(&command, *word);
    return command;
}

/* A session of its own keeps it from the caller's terminal. */
static int spawn(char **command, const int stdio[3], pid_t *ret)
{
    /* The leak checker traces its own process, which the sandbox forbids. */
    char **environment = STRV(SANITIZED_BUILD ? "ASAN_OPTIONS=detect_leaks=0" : NULL);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, stdio[fd], fd);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    int r = posix_spawn(ret, command[0], &actions, &attributes, command, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -r;
}

static int on_child(sd_event_source *source, const siginfo_t *status, void *userdata)
{
    _cleanup_(buffer_done) Buffer complaint = {0};
    Sandbox *sandbox = userdata;

    if (!sandbox) { /* It was freed, and the source has belonged to the loop since. */
        sd_event_source_set_floating(source, false);
        return 0;
    }
    sandbox->dead = true;
    buffer_read(&complaint, sandbox->errors, COMPLAINT_MAX);
    while (complaint.size > 0 && complaint.data[complaint.size - 1] == '\n')
        buffer_truncate(&complaint, complaint.size - 1);
    if (sandbox->ended)
        sandbox->ended(status, buffer_text(&complaint), sandbox->userdata);
    return 0;
}

static void pipe_close(int (*ends)[2])
{
    fd_close((*ends)[0]);
    fd_close((*ends)[1]);
}

int sandbox_start(sd_event *event, char *const *arguments, char *const *argv, SandboxEnded ended,
                  void *userdata, int ret_fds[2], Sandbox **ret)
{
    _cleanup_(pipe_close) int in[2] = {-1, -1}, out[2] = {-1, -1}, errors[2] = {-1, -1};
    _cleanup_strv_ char **command = helper_command(arguments, argv);
    _cleanup_free_ Sandbox *sandbox = new0(Sandbox, 1);
    pid_t pid;

    if (pipe2(in, O_CLOEXEC) < 0 || pipe2(out, O_CLOEXEC) < 0 ||
        pipe2(errors, O_CLOEXEC | O_NONBLOCK) < 0 || fcntl(in[1], F_SETFL, O_NONBLOCK) < 0 ||
        fcntl(out[0], F_SETFL, O_NONBLOCK) < 0)
        return -errno;

    int r = spawn(command, (int[]){in[0], out[1], errors[1]}, &pid);
    if (r < 0)
        return r;
    in[0] = fd_close(in[0]); /* Makes sure of a descriptor for the pidfd. */
    r = sd_event_add_child(event, &sandbox->child, pid, WEXITED, on_child, sandbox);
    if (r < 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        return r;
    }

    sandbox->errors = TAKE_FD(errors[0]);
    sandbox->supervised = strv_contains(arguments, "--foreign");
    sandbox->ended = ended;
    sandbox->userdata = userdata;
    ret_fds[0] = TAKE_FD(in[1]);
    ret_fds[1] = TAKE_FD(out[0]);
    *ret = TAKE_PTR(sandbox);
    return 0;
}

void sandbox_kill(Sandbox *sandbox)
{
    if (sandbox->dead)
        return;
    if (!sandbox->supervised) {
        sd_event_source_send_child_signal(sandbox->child, SIGKILL, NULL, 0);
        return;
    }
    /* A supervisor has to live long enough to kill its descendants. */
    sd_event_source_send_child_signal(sandbox->child, SIGTERM, NULL, 0);
    sd_event_source_send_child_signal(sandbox->child, SIGCONT, NULL, 0);
}

void sandbox_await(Sandbox *sandbox, uint64_t deadline)
{
    struct pollfd child = {sd_event_source_get_child_pidfd(sandbox->child), POLLIN};
    pid_t pid;

    if (sandbox->dead || sd_event_source_get_child_pid(sandbox->child, &pid) < 0)
        return;
    sandbox_kill(sandbox);
    poll(&child, 1, (int)(usec_sub(deadline, clock_now(CLOCK_MONOTONIC)) / USEC_PER_MSEC));
    sandbox->dead = waitpid(pid, NULL, WNOHANG) == pid;
}

Sandbox *sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return NULL;
    if (!sandbox->dead) {
        sandbox_kill(sandbox);
        sd_event_source_set_userdata(sandbox->child, NULL);
        sd_event_source_set_floating(sandbox->child, true);
    }
    sd_event_source_unref(sandbox->child);
    fd_close(sandbox->errors);
    free(sandbox);
    return NULL;
}
