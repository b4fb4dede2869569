/* prober/kinds/filesystem.c: a filesystem is writable and has bytes and inodes to spare. */
#include <inttypes.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "base/parse.h"
#include "prober/worker/attempt.h"

#define GB UINT64_C(1000000000)

DEFINE_CLEANUP(FILE *, endmntent);

static bool is_within(const char *path, const char *folder)
{
    const char *rest = startswith(path, folder);

    return rest && (*rest == '\0' || *rest == '/' || streq(folder, "/"));
}

/* The last mount that covers the path, valid until the next call, or NULL. */
static const struct mntent *mount_of(const char *path)
{
    _cleanup_(endmntentp) FILE *table = setmntent("/proc/self/mounts", "re");
    static char folder[PATH_MAX], options[PATH_MAX];
    static const struct mntent found = {.mnt_dir = folder, .mnt_opts = options};

    *folder = '\0';
    for (const struct mntent *mount; table && (mount = getmntent(table));) {
        if (!is_within(path, mount->mnt_dir) || strlen(mount->mnt_dir) < strlen(folder))
            continue;
        snprintf(folder, sizeof(folder), "%s", mount->mnt_dir);
        snprintf(options, sizeof(options), "%s", mount->mnt_opts);
    }
    return *folder ? &found : NULL;
}

/* The folder may be closed to us, as the journal's is, while its mount point is not. */
static int measure(const char *path, struct statfs *ret)
{
    if (statfs(path, ret) == 0)
        return 0;
    if (errno != EACCES)
        return -errno;

    const struct mntent *mount = mount_of(path);
    return mount && statfs(mount->mnt_dir, ret) == 0 ? 0 : -EACCES;
}

/* After an error, recent ext4 refuses writes without setting the read-only flag. */
static bool is_read_only(const char *path, const struct statfs *fs)
{
    if (fs->f_flags & ST_RDONLY)
        return true;
    if (fs->f_type != EXT4_SUPER_MAGIC)
        return false;

    _cleanup_free_ char *real = realpath(path, NULL);
    const struct mntent *mount = mount_of(real ?: path);
    return mount && hasmntopt(mount, "emergency_ro");
}

static uint64_t default_min_free(uint64_t total)
{
    return total < 8 * GB ? total / 4 : MAX(2 * GB, total / 20);
}

static void judge_room(Attempt *attempt, const struct statfs *fs, bool read_only)
{
    const ProbeSpec *spec = attempt->spec;
    uint64_t total = (uint64_t)fs->f_blocks * fs->f_frsize,
             left = (uint64_t)fs->f_bavail * fs->f_frsize;
    uint64_t inodes = fs->f_files, inodes_left = fs->f_ffree;
    /* Where nothing can be written, no room is needed. */
    double bytes_min = amount_of(spec->min_free, total, read_only ? 0 : default_min_free(total));
    double inodes_min =
        amount_of(spec->min_free_inodes, inodes, read_only ? 0 : MIN(inodes / 100 + 1, 10000));

    attempt->result.fault = FAULT_NO_SPACE;
    if ((double)left < bytes_min)
        attempt_finish(attempt, OUTCOME_FAIL, "%s free of %s, less than %s", FORMAT_SIZE(left),
                       FORMAT_SIZE(total), FORMAT_SIZE(bytes_min));
    else if (inodes > 0 && (double)inodes_left < inodes_min) /* btrfs and vfat count none. */
        attempt_finish(attempt, OUTCOME_FAIL,
                       "%" PRIu64 " inodes free of %" PRIu64 ", fewer than %.0f", inodes_left,
                       inodes, inodes_min);
    attempt->result.fault = FAULT_OTHER;
    attempt_finish(attempt, OUTCOME_PASS, "%s free of %s%s", FORMAT_SIZE(left), FORMAT_SIZE(total),
                   read_only ? ", read-only" : "");
}

static void filesystem_start(Attempt *attempt)
{
    const char *path = attempt->spec->target;
    struct statfs fs;

    int r = measure(path, &fs);
    if (r < 0) {
        attempt_finish_errno(attempt, r, "measure", path);
        return;
    }

    bool read_only = is_read_only(path, &fs);
    if (read_only && !attempt->spec->read_only) {
        attempt->result.fault = FAULT_READ_ONLY;
        attempt_finish(attempt, OUTCOME_FAIL, "%s is mounted read-only", path);
    } else if (fs.f_blocks == 0) /* As FUSE does to every user but its owner. */
        attempt_finish(attempt, OUTCOME_ERROR, "the filesystem of %s reports no size", path);
    else
        judge_room(attempt, &fs, read_only);
}

const KindOperations kind_filesystem = {.start = filesystem_start};
