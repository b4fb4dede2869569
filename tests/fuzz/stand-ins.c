#include "tests/fuzz/stand-ins.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#include "base/timer.h"
#include "core/api/actor.h"
#include "core/observe/conditions.h"
#include "sandbox/cgroup.h"
#include "sandbox/layers.h"
#include "tests/fuzz/fuzz.h"

/* So the compiler holds each stand-in to the signature of the real thing. */
__typeof__(connect) __real_connect, __wrap_connect;
__typeof__(sd_bus_start) __wrap_sd_bus_start;
__typeof__(fork) __wrap_fork;
__typeof__(posix_spawn) __wrap_posix_spawn, __wrap_posix_spawnp;
__typeof__(glob) __wrap_glob;
__typeof__(places_helper) __wrap_places_helper;
__typeof__(actor_from_socket) __wrap_actor_from_socket;
__typeof__(identity_find) __wrap_identity_find;
__typeof__(cgroup_tree_init) __wrap_cgroup_tree_init;
__typeof__(sandbox_start) __wrap_sandbox_start;
__typeof__(sandbox_kill) __wrap_sandbox_kill;
__typeof__(sandbox_await) __wrap_sandbox_await;
__typeof__(sandbox_free) __wrap_sandbox_free;
__typeof__(conditions_observer_new) __wrap_conditions_observer_new;
__typeof__(conditions_observer_configure) __wrap_conditions_observer_configure;
__typeof__(conditions_observer_get) __wrap_conditions_observer_get;

StandIns stand_ins;

/* In a glob, a backslash can spell "..", and so can a pattern that starts with a dot. */
static bool is_in_scratch(const char *path)
{
    const char *within = startswith(path, scratch_directory());

    return within && *within == '/' && !strstr(within, "/.") && !strchr(within, '\\');
}

int __wrap_connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    const struct sockaddr_un *local = address.__sockaddr_un__;

    if (local->sun_family == AF_UNIX && is_in_scratch(local->sun_path))
        return __real_connect(fd, address, size);
    errno = ECONNREFUSED;
    return -1;
}

int __wrap_sd_bus_start(sd_bus *bus)
{
    return -ECONNREFUSED;
}

pid_t __wrap_fork(void)
{
    errno = EPERM;
    return -1;
}

int __wrap_posix_spawn(pid_t *ret, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const *argv, char *const *envp)
{
    return EPERM;
}

int __wrap_posix_spawnp(pid_t *ret, const char *name, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *argv, char *const *envp)
{
    return EPERM;
}

int __wrap_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *ret)
{
    *ret = (glob_t){0};
    return is_in_scratch(pattern) ? __real_glob(pattern, flags, on_error, ret) : GLOB_NOMATCH;
}

char *__wrap_places_helper(const char *name)
{
    return xstrdup("/proc/self/exe"); /* It has only to exist. */
}

int __wrap_actor_from_socket(int fd, const Administrators *administrators, Actor *ret)
{
    *ret = stand_ins.peer_is_user ? (Actor){STAND_IN_UID, .session = xstrdup("1"),
                                            .seat = xstrdup("seat0"), .active = true}
                                  : (Actor){.administrator = true};
    return 0;
}

int __wrap_identity_find(const SandboxOptions *options, Identity *identity, char **ret_problem)
{
    return 0;
}

void __wrap_cgroup_tree_init(CgroupTree *tree)
{
}

static int on_ending(sd_event_source *source, usec_t now, void *userdata)
{
    const Sandbox *sandbox = userdata;

    sandbox->ended(&(siginfo_t){.si_code = CLD_KILLED, .si_status = SIGKILL}, "",
                   sandbox->userdata);
    return 0;
}

int __wrap_sandbox_start(sd_event *event, char *const *arguments, char *const *argv,
                         SandboxEnded ended, void *userdata, int ret_fds[2], Sandbox **ret)
{
    int requests[2], replies[2];

    if (pipe2(requests, O_NONBLOCK | O_CLOEXEC) < 0 || pipe2(replies, O_NONBLOCK | O_CLOEXEC) < 0)
        abort();
    ret_fds[0] = requests[1];
    ret_fds[1] = replies[0];
    *ret = *VECTOR_PUSH(stand_ins.workers, new0(Sandbox, 1));
    **ret = (Sandbox){requests[0], replies[1], .ended = ended, .userdata = userdata,
                      .ending = timer_new(event, on_ending, *ret)};
    return 0;
}

void __wrap_sandbox_kill(Sandbox *sandbox)
{
    timer_set_at(sandbox->ending, 0);
}

void __wrap_sandbox_await(Sandbox *sandbox, uint64_t deadline)
{
}

Sandbox *__wrap_sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return NULL;
    for (size_t i = stand_ins.workers.n; i-- > 0;)
        if (stand_ins.workers.items[i] == sandbox)
            VECTOR_REMOVE(stand_ins.workers, &stand_ins.workers.items[i]);
    close(sandbox->requests);
    close(sandbox->replies);
    sd_event_source_disable_unref(sandbox->ending);
    free(sandbox);
    return NULL;
}

ConditionsObserver *__wrap_conditions_observer_new(sd_event *event, const char *prober,
                                                   const ConditionsHandlers *handlers,
                                                   void *userdata)
{
    return NULL;
}

void __wrap_conditions_observer_configure(ConditionsObserver *observer, const Config *config)
{
}

const Conditions *__wrap_conditions_observer_get(ConditionsObserver *observer)
{
    static Session session = {"1", STAND_IN_UID, "seat0", .graphical = true, .active = true};
    static const Conditions conditions = {{&session, 1}};

    return &conditions;
}
