/* sandbox/sandbox.h: starts a program confined, by way of planarian-sandbox.
 *
 * The helper does all that is slow or needs a single thread, so its caller only spawns. */
#pragma once
#include <sys/types.h>
#include <systemd/sd-event.h>

#include "base/macro.h"

#define SANDBOX_HELPER "planarian-sandbox"
#define SANDBOX_USER "planarian-probe" /* Unless the settings name another. */
#define SANDBOX_PATH \
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin"

typedef struct SandboxOptions {
    const char *user; /* The dedicated user; it matters only to root. */
    bool as_uid;      /* Run as uid instead, with that user's groups, home and runtime folder. */
    uid_t uid;
    char **groups;
    bool network;
    bool writable;
    /* It runs other people's programs: it gets namespaces, and no descendant outlives it. */
    bool foreign;
    bool sees_processes; /* foreign: no pid namespace. */
    char **shown; /* foreign: entries of /tmp and /var/tmp to show through the private ones. */
} SandboxOptions;

/* The helper's options, which also serve to tell whether two sandboxes are alike. */
char **sandbox_arguments(const SandboxOptions *options);

typedef struct Sandbox Sandbox;

/* Runs once the program is dead. complaint is its standard error, which is untrusted. */
typedef void (*SandboxEnded)(const siginfo_t *status, const char *complaint, void *userdata);

/* Runs argv, whose first word is a path with the helper beside it. ret_fds gets non-blocking pipes
 * to its standard input and from its standard output, which the caller closes; it must exit when
 * its input ends. SIGCHLD must be blocked. */
int sandbox_start(sd_event *event, char *const *arguments, char *const *argv, SandboxEnded ended,
                  void *userdata, int ret_fds[2], Sandbox **ret);

void sandbox_kill(Sandbox *sandbox);

/* Kills it, drops the callback and leaves the reaping to the event loop. It may be called from the
 * callback. Accepts and returns NULL. */
Sandbox *sandbox_free(Sandbox *sandbox);

/* Kills it and waits, but not past that time on CLOCK_MONOTONIC. For shutting down. */
void sandbox_await(Sandbox *sandbox, uint64_t deadline);
