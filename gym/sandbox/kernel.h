/* gym/sandbox/kernel.h: what the kernel offers a sandbox.
 *
 * A scenario that asked planarian instead would be skipped by the very fault that it looks for. */
#pragma once
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Negative if there is no Landlock. */
static inline long landlock_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}
