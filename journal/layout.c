#include "journal/layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/fs.h>
#include <mntent.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"

typedef struct Mount {
    char *type;
    char *source;
    char *below; /* The path from the mount point down to the directory. */
} Mount;

static void mount_done(Mount *mount)
{
    free(mount->type);
    free(mount->source);
    free(mount->below);
}

/* Resolves as much of the path as exists. */
static char *resolve(const char *path)
{
    _cleanup_free_ char *head = xstrdup(path), *tail = xstrdup(path);
    char *resolved = realpath(path, NULL);
    const char *parent = dirname(head);

    if (resolved || strcmp(parent, path) == 0)
        return resolved ?: xstrdup(path);

    _cleanup_free_ char *above = resolve(parent);
    return xasprintf("%s/%s", streq(above, "/") ? "" : above, basename(tail));
}

static int mount_find(const char *directory, Mount *mount)
{
    _cleanup_free_ char *path = resolve(directory);
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    struct mntent entry;
    char line[8192];

    assert(path);
    if (!mounts)
        return -errno;
    while (getmntent_r(mounts, &entry, line, sizeof line)) {
        const char *below = streq(entry.mnt_dir, "/") ? path : startswith(path, entry.mnt_dir);
        if (!below || (*below && *below != '/') ||
            (mount->below && strlen(below) > strlen(mount->below)))
            continue;
        string_assign(&mount->type, streq(entry.mnt_type, "fuse.zfs") ? "zfs" : entry.mnt_type);
        string_assign(&mount->source, entry.mnt_fsname);
        string_assign(&mount->below, below);
    }
    endmntent(mounts);
    return mount->type ? 0 : -ENOENT;
}

static int run_zfs(char **arguments, Buffer *output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    int ends[2], status;
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    _cleanup_close_ int reading = ends[0];
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int r = -posix_spawnp(&pid, "zfs", &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    fd_close(ends[1]);
    if (r < 0)
        return r;

    r = fd_read_all(reading, 4096, output);
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return -errno;
    return status != 0 ? -EIO : r;
}

/* 0 if there is none, or no way to ask. */
static uint64_t zfs_refreservation(const char *dataset)
{
    _cleanup_(buffer_done) Buffer output = {0};

    run_zfs(STRV("zfs", "get", "-Hp", "-o", "value", "refreservation", dataset), &output);
    return strtoull(buffer_text(&output), NULL, 10);
}

/* The dataset is the journal's, or the state directory's. Other files would use up the space. */
static bool zfs_is_dedicated(const Mount *mount)
{
    return !*mount->below || !strchr(mount->below + 1, '/');
}

static void zfs_reserve(const Mount *mount, uint64_t bytes)
{
    _cleanup_(buffer_done) Buffer output = {0};
    /* Every rewrite takes new blocks before it frees the old, and with less slack than this
     * ZFS refuses a rename on a full pool. */
    uint64_t wanted = 2 * bytes + 64 * MIB;
    _cleanup_free_ char *setting = xasprintf("refreservation=%" PRIu64, wanted);

    if (zfs_is_dedicated(mount) && zfs_refreservation(mount->source) < wanted &&
        run_zfs(STRV("zfs", "set", setting, mount->source), &output) < 0)
        log_warning("Cannot set %s on %s, so a full pool will stop the journal", setting,
                    mount->source);
}

static bool is_nodatacow(const char *path)
{
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int flags = 0;

    return fd >= 0 && ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_NOCOW_FL);
}

static int set_nodatacow(const char *directory)
{
    _cleanup_close_ int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int flags = 0;

    if (fd < 0 || ioctl(fd, FS_IOC_GETFLAGS, &flags) < 0)
        return -errno;
    /* btrfs refuses the flag beside either of those on compression. */
    flags = (flags | FS_NOCOW_FL) & ~(FS_COMPR_FL | FS_NOCOMP_FL);
    return ioctl(fd, FS_IOC_SETFLAGS, &flags) < 0 ? -errno : 0;
}

int journal_layout_apply(const char *directory, uint64_t bytes)
{
    _cleanup_(mount_done) Mount mount = {0};

    if (mount_find(directory, &mount) < 0)
        return 0; /* A chroot or a container may hide its mounts; the journal works regardless. */
    if (streq(mount.type, "zfs"))
        zfs_reserve(&mount, bytes);
    return streq(mount.type, "btrfs") ? set_nodatacow(directory) : 0;
}

static const char *describe(const char *directory, const Mount *mount, bool *ret_guaranteed)
{
    _cleanup_free_ char *journal = xasprintf("%s/journal", directory);

    *ret_guaranteed = true;
    if (strv_contains(STRV("ext2", "ext3", "ext4"), mount->type))
        return "preallocated: writes succeed on a full filesystem";
    if (streq(mount->type, "xfs"))
        return "preallocated: writes succeed on a full filesystem, unless a reflink copy shares "
               "the files";
    if (streq(mount->type, "btrfs") && (access(journal, F_OK) < 0 || is_nodatacow(journal)))
        return "nodatacow and preallocated: writes succeed on a full filesystem, unless a "
               "snapshot shares the files; a subvolume of their own keeps them out of snapshots";
    if (streq(mount->type, "zfs") && zfs_is_dedicated(mount) &&
        zfs_refreservation(mount->source) > 0)
        return "the dataset has a refreservation: writes succeed on a full pool, after a snapshot "
               "too";

    *ret_guaranteed = false;
    if (streq(mount->type, "btrfs"))
        return "the files are copy-on-write, so a full filesystem stops the journal; stop the "
               "daemon and copy them, without reflinks, into a directory marked with chattr +C";
    if (streq(mount->type, "zfs"))
        return "a full pool stops the journal; mount a dataset of its own on its directory and "
               "run 'planarian journal init'";
    if (streq(mount->type, "tmpfs"))
        return "the journal is in memory, and is lost at the next boot";
    return "preallocated, but this filesystem is not known to rewrite in place when it is full";
}

int journal_layout_describe(const char *directory, JournalLayout *ret)
{
    _cleanup_(mount_done) Mount mount = {0};
    int r = mount_find(directory, &mount);

    if (r < 0)
        return r;
    ret->summary = xstrdup(describe(directory, &mount, &ret->guaranteed));
    ret->filesystem = TAKE_PTR(mount.type);
    return 0;
}

void journal_layout_done(JournalLayout *layout)
{
    free(layout->filesystem);
    free(layout->summary);
    *layout = (JournalLayout){0};
}
