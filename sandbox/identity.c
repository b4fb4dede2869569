/* sandbox/identity.c: the user, the groups and the capabilities of a sandbox. */
#include <cap-ng.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/strv.h"
#include "sandbox/layers.h"

static void add_own_groups(Identity *identity)
{
    _cleanup_free_ gid_t *groups = new0(gid_t, NGROUPS_MAX);
    int n = NGROUPS_MAX;

    if (getgrouplist(identity->name, identity->gid, groups, &n) < 0)
        return;
    for (int i = 0; i < n; i++)
        VECTOR_PUSH(identity->groups, groups[i]);
}

static int add_group(Identity *identity, const char *name)
{
    const struct group *group = getgrnam(name);
    uint64_t number = 0;

    if (!group && (parse_u64(name, &number) < 0 || number >= (gid_t)-1))
        return -ENOENT;
    VECTOR_PUSH(identity->groups, group ? group->gr_gid : (gid_t)number);
    return 0;
}

static int refuse(char **ret_problem, char *problem)
{
    *ret_problem = problem;
    return -EINVAL;
}

int identity_find(const SandboxOptions *options, Identity *ret, char **ret_problem)
{
    bool root = geteuid() == 0, dedicated = root && !options->as_uid;
    uid_t uid = options->as_uid ? options->uid : geteuid();
    const struct passwd *user = dedicated ? getpwnam(options->user) : getpwuid(uid);

    if (!root && uid != geteuid())
        return refuse(ret_problem, xasprintf("only root can run a probe as uid %u", uid));
    if (!user && dedicated)
        return refuse(ret_problem,
                      xasprintf("probes run as the user %s, who does not exist: run 'useradd "
                                "--system --user-group --shell /usr/sbin/nologin %s'",
                                options->user, options->user));
    if (!user && root)
        return refuse(ret_problem, xasprintf("no user has the uid %u", uid));
    if (user && user->pw_uid == 0)
        return refuse(ret_problem, xasprintf("a probe never runs as root%s",
                                             dedicated ? ": name another sandbox user" : ""));

    *ret = (Identity){
        .uid = user ? user->pw_uid : uid,
        .gid = root ? user->pw_gid : getegid(),
        .name = xstrdup(user ? user->pw_name : "unknown"),
        .home = xstrdup(user && options->as_uid ? user->pw_dir : "/tmp"),
    };
    if (root && options->as_uid)
        add_own_groups(ret);
    STRV_FOREACH(group, options->groups)
        if (add_group(ret, *group) < 0)
            return refuse(ret_problem, xasprintf("the group %s does not exist", *group));
    return 0;
}

void identity_done(Identity *identity)
{
    VECTOR_CLEAR(identity->groups);
    free(identity->name);
    free(identity->home);
}

int identity_assume(const Identity *identity)
{
    bool root = geteuid() == 0;

    if (root && setgroups(identity->groups.n, identity->groups.items) < 0)
        return -errno;

    /* Emptying the bounding set takes a capability, which a user has only in a user namespace. */
    capng_get_caps_process();
    bool bounds = capng_have_capability(CAPNG_EFFECTIVE, CAP_SETPCAP);
    capng_clear(CAPNG_SELECT_ALL);
    if (root ? capng_change_id((int)identity->uid, (int)identity->gid,
                               CAPNG_CLEAR_BOUNDING | CAPNG_CLEAR_AMBIENT) < 0
             : capng_apply(bounds ? CAPNG_SELECT_ALL : CAPNG_SELECT_CAPS) < 0)
        return -EPERM;

    if (getuid() == 0 || geteuid() == 0 || capng_get_caps_process() < 0 ||
        capng_have_permitted_capabilities() != CAPNG_NONE)
        return -EPERM;
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : 0;
}
