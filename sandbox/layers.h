/* sandbox/layers.h: the steps by which planarian-sandbox confines itself. Each returns negative
 * errno; the caller decides whether it can do without. */
#pragma once
#include "base/vector.h"
#include "sandbox/sandbox.h"

/* The folders that foreign code gets to itself. */
#define SANDBOX_SCRATCH "/tmp", "/var/tmp", "/dev/shm"

typedef struct Identity {
    uid_t uid;
    gid_t gid;
    VECTOR(gid_t) groups;
    char *name;
    char *home;
} Identity;

/* Whom to become. On failure *ret_problem says what is wrong and how to mend it. */
int identity_find(const SandboxOptions *options, Identity *ret, char **ret_problem);
void identity_done(Identity *identity);
/* Changes to it, if root, and gives up every capability. */
int identity_assume(const Identity *identity);

/* Lets someone other than root make the other namespaces. */
int namespace_enter_user(void);
/* Read-only mounts, private scratch folders and, for the first process of a pid namespace, /proc.
 */
int namespace_enter_mount(const SandboxOptions *options);

/* The Landlock version from which signals stay inside a sandbox. */
#define LANDLOCK_SCOPES_SIGNALS 6
/* Forbids writes, and reaching into other processes. Returns the kernel's Landlock version. */
int landlock_apply(const SandboxOptions *options);

int filter_apply(const SandboxOptions *options);
