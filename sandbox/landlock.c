/* sandbox/landlock.c: the layer that needs neither root nor namespaces.
 *
 * A process under Landlock cannot trace one outside its sandbox, or open its memory, environment
 * or descriptors in /proc. That is what keeps apart probes that share a uid. */
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strv.h"
#include "sandbox/layers.h"

/* These are newer than Debian 12's headers. */
#define ACCESS_TRUNCATE (1ULL << 14)
#define SCOPE_SIGNAL (1ULL << 1)
typedef struct Ruleset {
    uint64_t handled_access_fs;
    uint64_t handled_access_net;
    uint64_t scoped;
} Ruleset;

static uint64_t write_access(int version)
{
    return LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
           LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
           LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
           LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
           LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM |
           (version >= 2 ? LANDLOCK_ACCESS_FS_REFER : 0) | (version >= 3 ? ACCESS_TRUNCATE : 0);
}

static void allow(int ruleset, const char *folder, uint64_t access)
{
    _cleanup_close_ int fd = open(folder, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};

    syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

int landlock_apply(const SandboxOptions *options)
{
    int version =
        (int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < 0)
        return -errno;

    Ruleset handled = {
        .handled_access_fs = write_access(version),
        .scoped = version >= LANDLOCK_SCOPES_SIGNALS ? SCOPE_SIGNAL : 0,
    };
    _cleanup_close_ int ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
    if (ruleset < 0)
        return -errno;

    char **folders = options->writable  ? STRV("/")
                     : options->foreign ? STRV(SANDBOX_SCRATCH)
                                        : NULL;
    STRV_FOREACH(folder, folders)
        allow(ruleset, *folder, handled.handled_access_fs);
    allow(ruleset, "/dev", LANDLOCK_ACCESS_FS_WRITE_FILE);
    return syscall(SYS_landlock_restrict_self, ruleset, 0) < 0 ? -errno : version;
}
