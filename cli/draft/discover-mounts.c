/* cli/draft/discover-mounts.c: a unit for each filesystem that no built-in unit covers. */
#include <fcntl.h>
#include <fnmatch.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/draft/discover.h"

#define LASTING_TYPES "@(ext[234]|xfs|btrfs|bcachefs|f2fs|jfs|zfs|vfat|nfs|nfs4|cifs|smb3|ceph)"
#define BUILT_IN "@(/|/boot|/nix|/nix/store)"
/* Where things come and go. */
#define PASSING "@(/media|/run|/snap|/dev|/var/lib/@(docker|containers|kubelet|machines|lxc|lxd))/*"

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* It does not ask a file server, which may never answer. */
static bool is_directory(const char *path)
{
    struct statx st;

    return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE, &st) == 0 &&
           S_ISDIR(st.stx_mode);
}

static void add_mount(Draft *draft, Trial *trial, const struct mntent *mount)
{
    json_auto_t *probe =
        json_pack("{so ss}", "filesystem", json_text(mount->mnt_dir), "per", "1min");
    _cleanup_free_ char *fault = trial_run(trial, probe);

    if (fault) {
        draft_remark(draft->root, "Left out, since it is not healthy: %s: %s", mount->mnt_dir,
                     fault);
        return;
    }

    _cleanup_free_ char *id = draft_name(draft->units, "device:mount%s", mount->mnt_dir);
    json_t *unit =
        json_pack("{so}", "description", json_textf("%s (%s)", mount->mnt_dir, mount->mnt_type));
    draft_add_probe(unit, "space", json_incref(probe));
    json_object_set_new(draft->units, id, unit);
}

void discover_mounts(Draft *draft, Trial *trial)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    json_auto_t *seen = json_object(); /* By source: a filesystem may be mounted in many places. */

    if (!mounts)
        return;
    for (const struct mntent *mount; (mount = getmntent(mounts));)
        if (matches(BUILT_IN, mount->mnt_dir))
            json_object_set_new_nocheck(seen, mount->mnt_fsname, json_true());

    rewind(mounts);
    for (const struct mntent *mount; (mount = getmntent(mounts));)
        if (matches(LASTING_TYPES, mount->mnt_type) && !matches(PASSING, mount->mnt_dir) &&
            hasmntopt(mount, MNTOPT_RW) && !json_object_get(seen, mount->mnt_fsname) &&
            is_directory(mount->mnt_dir)) {
            json_object_set_new_nocheck(seen, mount->mnt_fsname, json_true());
            add_mount(draft, trial, mount);
        }
    endmntent(mounts);
}
