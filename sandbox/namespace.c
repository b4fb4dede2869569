/* sandbox/namespace.c: the view of the filesystem that foreign code gets. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strv.h"
#include "sandbox/layers.h"

int namespace_enter_user(void)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();

    if (unshare(CLONE_NEWUSER) < 0)
        return -errno;
    return file_write_value("/proc/self/setgroups", "deny")
               ?: file_write_value("/proc/self/uid_map", "%u %u 1", uid, uid)
               ?: file_write_value("/proc/self/gid_map", "%u %u 1", gid, gid);
}

/* Anyone can make an entry in /tmp, so a link there is not followed with root's rights. Plain data
 * stays hidden: a command that names such a file most likely means to write its own. */
static int detach_shown(const char *path)
{
    _cleanup_close_ int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0 || S_ISLNK(st.st_mode) ||
        (S_ISREG(st.st_mode) && !(st.st_mode & 0111)))
        return -1;
    return open_tree(fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
}

static void attach_shown(int tree, const char *path)
{
    struct stat st;

    if (tree < 0 || fstat(tree, &st) < 0)
        return;
    if ((S_ISDIR(st.st_mode) ? mkdir(path, 0755) : mknod(path, S_IFREG, 0)) == 0)
        move_mount(tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH);
}

static int make_scratch_private(char *const *shown)
{
    size_t n = strv_length(shown);
    _cleanup_free_ int *trees = new0(int, n + 1);
    int r = 0;

    for (size_t i = 0; i < n; i++)
        trees[i] = detach_shown(shown[i]);
    char **folders = STRV(SANDBOX_SCRATCH);
    STRV_FOREACH(folder, folders)
        if (mount("tmpfs", *folder, "tmpfs", MS_NOSUID | MS_NODEV,
                  "mode=1777,size=64m,nr_inodes=16k") < 0 &&
            errno != ENOENT)
            r = -errno;
    for (size_t i = 0; i < n; i++) {
        attach_shown(trees[i], shown[i]);
        fd_close(trees[i]);
    }
    return r;
}

int namespace_enter_mount(const SandboxOptions *options)
{
    struct mount_attr read_only = {.attr_set = MOUNT_ATTR_RDONLY};

    /* As a slave it does not keep a device busy that the machine has unmounted. */
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return -errno;
    /* Where a container masks parts of /proc the kernel refuses this, and the old one stays. */
    if (getpid() == 1)
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
    if (options->writable)
        return 0;
    if (mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &read_only, sizeof(read_only)) < 0)
        return -errno;
    return make_scratch_private(options->shown);
}
