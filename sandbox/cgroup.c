/* sandbox/cgroup.c: limits on CPU, processes and memory, in cgroup v2 and v1. */
#include "sandbox/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"

#define MOUNTS "/sys/fs/cgroup"
#define TREE_PREFIX "planarian-probes-"
/* In v2 a cgroup that hands out controllers holds no processes, so we move to this child. */
#define CORE_LEAF "/planarian-core"

/* In the order of CgroupLimit. */
static const char *const controller_names[] = {"cpu", "pids", "memory"};

/* A hierarchy has only some of these files. Foreign code gets half a core, and gives way. */
static const struct {
    const char *file;
    const char *own, *foreign;
    CgroupLimit limit;
} settings[] = {
    {"cpu.max", "100000 100000", "50000 100000", CGROUP_CPU},
    {"cpu.weight", "1000", "50"},
    {"cpu.cfs_quota_us", "100000", "50000", CGROUP_CPU},
    {"cpu.shares", "10240", "512"},
    {"pids.max", "32", "256", CGROUP_PIDS},
    {"memory.max", "1G", "512M", CGROUP_MEMORY},
    {"memory.swap.max", "0", "0"},
    /* A script that lost only a child to our limit would go on to report a failure. */
    {"memory.oom.group", "1", "1"},
};

static int write_setting(const char *cgroup, const char *file, const char *value)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", cgroup, file);

    return file_write_value(path, "%s", value);
}

/* A process's cgroup in the hierarchy of that controller, which is "" for v2. 0 is the caller. */
static char *cgroup_of(pid_t pid, const char *mount, const char *controller)
{
    _cleanup_free_ char *file = pid ? xasprintf("/proc/%d/cgroup", pid) : NULL;
    _cleanup_(buffer_done) Buffer text = {0};

    file_read(file ?: "/proc/self/cgroup", MIB, &text);
    _cleanup_strv_ char **lines = strv_split(buffer_text(&text), "\n");
    STRV_FOREACH(line, lines) {
        char *path = *line;

        strsep(&path, ":");
        _cleanup_strv_ char **controllers = strv_split(strsep(&path, ":") ?: "", ",");
        if (path &&
            (*controller ? strv_contains(controllers, controller) : strv_length(controllers) == 0))
            return xasprintf("%s%s", mount, streq(path, "/") ? "" : path);
    }
    return NULL;
}

/* One by one, since any may be missing. sign is '+' or '-'. */
static void set_controllers(const char *cgroup, char sign)
{
    _cleanup_free_ char *path = xasprintf("%s/cgroup.subtree_control", cgroup);

    for (size_t i = 0; i < ELEMENTSOF(controller_names); i++)
        file_write_value(path, "%c%s", sign, controller_names[i]);
}

static bool is_delegated(const char *cgroup)
{
    return getxattr(cgroup, "user.delegate", NULL, 0) > 0 ||
           getxattr(cgroup, "trusted.delegate", NULL, 0) > 0;
}

/* The parent of the process's v2 cgroup if that has this name, else NULL. */
static char *parent_of_leaf(pid_t pid, const char *leaf)
{
    _cleanup_free_ char *cgroup = cgroup_of(pid, MOUNTS, "");

    return cgroup && endswith(cgroup, leaf) ? xmemdup(cgroup, strlen(cgroup) - strlen(leaf)) : NULL;
}

/* Moves the caller to a leaf, unless the cgroup holds other processes, which are not ours to move.
 */
static bool vacate(const char *cgroup)
{
    _cleanup_free_ char *leaf = xasprintf("%s" CORE_LEAF, cgroup);
    _cleanup_free_ char *list = xasprintf("%s/cgroup.procs", cgroup);
    _cleanup_free_ char *alone = xasprintf("%d\n", getpid());
    _cleanup_(buffer_done) Buffer pids = {0};

    if (file_read(list, MIB, &pids) < 0 || (pids.size > 0 && !streq(pids.data, alone)))
        return false;
    mkdir(leaf, 0755);
    return write_setting(leaf, "cgroup.procs", "0") == 0;
}

/* Returns the v2 cgroup that is ours to arrange, as systemd marks it for Delegate=, or NULL. */
static char *claim_delegated(void)
{
    _cleanup_free_ char *cgroup = parent_of_leaf(0, CORE_LEAF) ?: cgroup_of(0, MOUNTS, "");
    /* The machine's root, unlike a container's, has no type and may hold processes. */
    bool is_root = streq(cgroup, MOUNTS) && access(MOUNTS "/cgroup.type", F_OK) < 0;

    if (!is_root && !(cgroup && is_delegated(cgroup) && vacate(cgroup)))
        return NULL;
    set_controllers(cgroup, '+');
    return TAKE_PTR(cgroup);
}

/* The caller frees the list. */
static char **children_of(const char *cgroup, const char *prefix)
{
    _cleanup_close_ int fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct dirent **entries;
    int n = scandirat(fd, ".", &entries, NULL, NULL);
    char **children = NULL;

    for (int i = 0; i < n; i++) {
        _cleanup_free_ struct dirent *entry = entries[i];
        _cleanup_free_ char *path = xasprintf("%s/%s", cgroup, entry->d_name);

        if (entry->d_type == DT_DIR && entry->d_name[0] != '.' && startswith(entry->d_name, prefix))
            strv_add(&children, path);
    }
    if (n >= 0)
        free(entries);
    return children;
}

/* What is still in use is added to the stragglers, unless that is NULL. */
static void remove_tree(const char *cgroup, char ***stragglers)
{
    if (rmdir(cgroup) == 0 || errno != EBUSY)
        return;
    write_setting(cgroup, "cgroup.kill", "1");

    _cleanup_strv_ char **children = children_of(cgroup, "");
    STRV_FOREACH(child, children)
        remove_tree(*child, NULL);
    if (rmdir(cgroup) < 0 && errno == EBUSY && stragglers)
        strv_add(stragglers, cgroup);
}

static void remove_stragglers(CgroupTree *tree)
{
    _cleanup_strv_ char **stragglers = TAKE_PTR(tree->stragglers);

    STRV_FOREACH(cgroup, stragglers)
        remove_tree(*cgroup, &tree->stragglers);
}

/* A lock, unlike a pid, means the same in every pid namespace. */
static int lock(const char *cgroup)
{
    _cleanup_close_ int fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 ? TAKE_FD(fd) : -1;
}

static void remove_orphans(const char *parent, char ***stragglers)
{
    _cleanup_strv_ char **trees = children_of(parent, TREE_PREFIX);

    STRV_FOREACH(tree, trees) {
        _cleanup_close_ int fd = lock(*tree);

        if (fd >= 0)
            remove_tree(*tree, stragglers);
    }
}

static void add_root(CgroupTree *tree, char *parent)
{
    _cleanup_free_ char *owned = parent;

    if (!parent)
        return;
    remove_orphans(parent, &tree->stragglers);

    /* Another instance may take the new tree for an orphan before it is locked. */
    for (int tries = 0; tries < 3; tries++) {
        _cleanup_free_ char *root = xasprintf("%s/" TREE_PREFIX "XXXXXX", parent);
        if (!mkdtemp(root))
            return;

        _cleanup_close_ int fd = lock(root);
        if (fd < 0 || chmod(root, 0755) < 0)
            continue;
        set_controllers(root, '+');
        strv_add(&tree->roots, root);
        VECTOR_PUSH(tree->locks, TAKE_FD(fd));
        return;
    }
}

void cgroup_tree_init(CgroupTree *tree)
{
    *tree = (CgroupTree){0};
    if (access(MOUNTS "/cgroup.procs", F_OK) == 0) {
        add_root(tree, claim_delegated());
        return;
    }
    add_root(tree, cgroup_of(0, MOUNTS "/cpu", "cpu"));
    add_root(tree, cgroup_of(0, MOUNTS "/pids", "pids"));
    add_root(tree, cgroup_of(0, MOUNTS "/unified", ""));
}

void cgroup_tree_done(CgroupTree *tree)
{
    remove_stragglers(tree);
    tree->stragglers = strv_free(tree->stragglers);
    STRV_FOREACH(root, tree->roots)
        remove_tree(*root, NULL);
    VECTOR_FOREACH(fd, tree->locks)
        fd_close(*fd);
    tree->roots = strv_free(tree->roots);
    VECTOR_CLEAR(tree->locks);
}

static void withdraw_controllers(const char *cgroup)
{
    _cleanup_strv_ char **children = children_of(cgroup, "");

    STRV_FOREACH(child, children)
        withdraw_controllers(*child);
    set_controllers(cgroup, '-');
}

void cgroup_release_delegated(void)
{
    _cleanup_free_ char *cgroup = parent_of_leaf(0, "/.control");

    if (!cgroup || !is_delegated(cgroup))
        return;
    remove_orphans(cgroup, NULL);
    withdraw_controllers(cgroup);
}

CgroupLimit cgroup_delegated_limits(pid_t daemon)
{
    _cleanup_free_ char *cgroup = parent_of_leaf(daemon, CORE_LEAF);
    _cleanup_(buffer_done) Buffer text = {0};
    CgroupLimit limits = 0;

    if (!cgroup)
        return 0;

    _cleanup_free_ char *path = xasprintf("%s/cgroup.subtree_control", cgroup);
    file_read(path, KIB, &text);
    _cleanup_strv_ char **enabled = strv_split(buffer_text(&text), " \n");
    for (size_t i = 0; i < ELEMENTSOF(controller_names); i++)
        limits |= strv_contains(enabled, controller_names[i]) << i;
    return limits;
}

void cgroup_leaf_request(const CgroupTree *tree, unsigned leaf, char ***arguments)
{
    STRV_FOREACH(root, tree->roots) {
        _cleanup_free_ char *option = xasprintf("--cgroup=%s/%u", *root, leaf);

        strv_add(arguments, option);
    }
}

void cgroup_leaf_remove(CgroupTree *tree, unsigned leaf)
{
    remove_stragglers(tree);
    STRV_FOREACH(root, tree->roots) {
        _cleanup_free_ char *path = xasprintf("%s/%u", *root, leaf);

        remove_tree(path, &tree->stragglers);
    }
}

CgroupLimit cgroup_leaf_join(const char *path, bool foreign)
{
    CgroupLimit limits = 0;

    if (mkdir(path, 0755) < 0)
        return 0;
    for (size_t i = 0; i < ELEMENTSOF(settings); i++)
        if (write_setting(path, settings[i].file,
                          foreign ? settings[i].foreign : settings[i].own) == 0)
            limits |= settings[i].limit;
    return write_setting(path, "cgroup.procs", "0") == 0 ? limits : 0;
}
