#include "base/trust.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/strv.h"

#define LINKS_MAX 40
#define LOCAL "/usr/local"

typedef struct Walk {
    uid_t machine_owner; /* Root, as a user namespace shows it. */
    char *here;          /* Where the walk stands, free of links. Empty at the top. */
    unsigned links;
    bool lasting;   /* What is missing must be such that only root could create it. */
    uid_t outsider; /* Whose entry ended the walk, or 0. */
} Walk;

static void walk_done(Walk *walk)
{
    free(walk->here);
}

/* Debian may give all of /usr/local to the group staff. That comes first on root's PATH, so such a
 * group is as good as root already. */
static bool is_for_local_staff(const char *path, const struct stat *st)
{
    const char *rest = startswith(path, LOCAL);
    struct stat local;

    return rest && (*rest == '\0' || *rest == '/') && !(st->st_mode & S_IWOTH) &&
           stat(LOCAL, &local) == 0 && (local.st_mode & S_IWGRP) && local.st_gid == st->st_gid;
}

/* Nobody can replace root's entry in a sticky folder, so one may lie on the way. */
static char *entry_fault(Walk *walk, const char *path, const struct stat *st, bool on_the_way)
{
    if (st->st_uid != 0 && st->st_uid != walk->machine_owner) {
        walk->outsider = st->st_uid;
        return xasprintf("%s is owned by uid %u, who could write it and so run commands as root; "
                         "chown root it",
                         path, st->st_uid);
    }
    if (S_ISLNK(st->st_mode) || !(st->st_mode & (S_IWGRP | S_IWOTH)) ||
        is_for_local_staff(path, st) ||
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

        if (streq(*name, "..") && *walk->here) {
            *strrchr(walk->here, '/') = '\0';
            continue;
        }
        if (lstat(next, &st) < 0) {
            bool creatable = walk->lasting && stat(walk->here, &st) == 0 &&
                             (st.st_mode & (S_IWGRP | S_IWOTH)) &&
                             !is_for_local_staff(walk->here, &st);

            string_assign(&walk->here, next);
            /* Otherwise opening it will tell. */
            return creatable ? xasprintf("%s does not exist, and another user could create it and "
                                         "so run commands as root; create it first",
                                         next)
                             : NULL;
        }

        char *fault = entry_fault(walk, next, &st, true);
        if (!fault && S_ISLNK(st.st_mode) && ++walk->links <= LINKS_MAX &&
            readlink(next, target, sizeof target - 1) > 0)
            fault = walk_path(walk, target);
        else
            string_assign(&walk->here, next);
        if (fault) {
            /* No link beyond the fault is followed. */
            STRV_FOREACH(rest, name + 1) {
                _cleanup_free_ char *beyond = xasprintf("%s/%s", walk->here, *rest);

                string_assign(&walk->here, beyond);
            }
            return fault;
        }
    }
    return NULL;
}

static char *find_fault(Walk *walk, const char *path)
{
    struct stat st;

    assert(*path == '/');
    walk->machine_owner = stat("/", &st) == 0 ? st.st_uid : 0;

    char *fault = walk_path(walk, path);
    if (!fault && stat(walk->here, &st) == 0)
        fault = entry_fault(walk, walk->here, &st, false);
    return fault;
}

char *trust_fault(const char *path)
{
    _cleanup_(walk_done) Walk walk = {0};

    return geteuid() == 0 ? find_fault(&walk, path) : NULL;
}

bool trust_may_be_misled(const char *path, int fd)
{
    _cleanup_(walk_done) Walk walk = {.lasting = true};
    _cleanup_free_ char *fault = geteuid() == 0 ? find_fault(&walk, path) : NULL;
    _cleanup_free_ char *link = xasprintf("/proc/self/fd/%d", fd);
    char opened[PATH_MAX] = "";
    struct stat st;

    /* Whoever steers the path gains nothing by leading it to a file of their own. */
    if (!fault || (walk.outsider != 0 && fstat(fd, &st) == 0 && st.st_uid == walk.outsider))
        return false;
    return readlink(link, opened, sizeof opened - 1) < 0 || !streq(opened, walk.here);
}

static bool is_shell(const char *name)
{
    return strv_contains(STRV("sh", "bash", "dash"), name);
}

static bool runs_its_argument(const char *name)
{
    return is_shell(name) || startswith(name, "python") ||
           strv_contains(STRV("perl", "ruby", "php", "node", "env", "exec", "nohup", "."), name);
}

/* Beyond a quote, an escape or the like, only a shell can tell a program from an argument. */
static char *script_fault(const char *script)
{
    _cleanup_free_ char *plain = xmemdup(script, strcspn(script, "'\"\\`<#"));
    _cleanup_strv_ char **commands = strv_split(plain, ";|&\n");
    char *fault = NULL;

    STRV_FOREACH(command, commands) {
        _cleanup_strv_ char **words = strv_split(*command, " \t");

        fault = fault ?: trust_command_fault(words);
    }
    return fault;
}

/* Other arguments are not looked at: "runuser -u app /home/app/start" is safe. */
char *trust_command_fault(char *const *argv)
{
    for (; geteuid() == 0 && argv && argv[0]; argv++) {
        _cleanup_(walk_done) Walk walk = {.lasting = true};
        char *fault = *argv[0] == '/' ? find_fault(&walk, argv[0]) : NULL;

        if (fault || !runs_its_argument(basename(argv[0])))
            return fault;
        if (is_shell(basename(argv[0])) && streq(argv[1], "-c") && argv[2])
            return script_fault(argv[2]);
    }
    return NULL;
}
