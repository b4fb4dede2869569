#include "core/manifest/trust.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/strv.h"

#define LINKS_MAX 40

typedef struct Walk {
    uid_t machine_owner; /* Root, as a user namespace shows it. */
    char *here;          /* Where the walk stands, free of links. Empty at the top. */
    unsigned links;
} Walk;

/* Nobody can replace root's entry in a sticky folder, so one may lie on the way. */
static char *entry_fault(const Walk *walk, const char *path, const struct stat *st, bool on_the_way)
{
    if (st->st_uid != 0 && st->st_uid != walk->machine_owner)
        return xasprintf("%s is owned by uid %u, who could write it and so run commands as root; "
                         "chown root it",
                         path, st->st_uid);
    if (S_ISLNK(st->st_mode) || !(st->st_mode & (S_IWGRP | S_IWOTH)) ||
        (on_the_way && S_ISDIR(st->st_mode) && (st->st_mode & S_ISVTX)))
        return NULL;
    return xasprintf("%s is writable by %s, who could so run commands as root; chmod go-w it", path,
                     st->st_mode & S_IWOTH ? "every user" : "its group");
}

static char *walk_path(Walk *walk, const char *path)
{
    _cleanup_strv_ char **names = strv_split(path, "/");

    if (*path == '/')
        string_assign(&walk->here, "");

    STRV_FOREACH(name, names) {
        _cleanup_free_ char *next = xasprintf("%s/%s", walk->here, *name);
        char target[PATH_MAX] = "";
        struct stat st;

        if (lstat(next, &st) < 0) {
            string_assign(&walk->here, next);
            return NULL; /* Opening it will tell. */
        }

        char *fault = entry_fault(walk, next, &st, true);
        if (!fault && S_ISLNK(st.st_mode) && ++walk->links <= LINKS_MAX &&
            readlink(next, target, sizeof target - 1) > 0)
            fault = walk_path(walk, target);
        else
            string_assign(&walk->here, next);
        if (fault)
            return fault;
    }
    return NULL;
}

char *trust_fault(const char *path)
{
    struct stat st;
    Walk walk = {stat("/", &st) == 0 ? st.st_uid : 0};

    assert(*path == '/');
    char *fault = walk_path(&walk, path);
    if (!fault && stat(walk.here, &st) == 0)
        fault = entry_fault(&walk, walk.here, &st, false);
    free(walk.here);
    return fault;
}
