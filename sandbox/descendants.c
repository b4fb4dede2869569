/* sandbox/descendants.c: finds descendants through /proc. */
#include "sandbox/descendants.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"

static void read_task_file(const char *task, const char *name, Buffer *ret)
{
    _cleanup_free_ char *path = task ? xasprintf("/proc/%s/task/%s/%s", task, task, name)
                                     : xasprintf("/proc/thread-self/%s", name);

    file_read(path, MIB, ret);
}

/* task is NULL for the caller. */
static char **list_children(const char *task)
{
    _cleanup_(buffer_done) Buffer text = {0};

    read_task_file(task, "children", &text);
    return strv_split(buffer_text(&text), " \n");
}

/* Only a child's pid cannot be recycled under us. Grandchildren become children in their turn. */
static void kill_children(void)
{
    _cleanup_strv_ char **children = list_children(NULL);
    siginfo_t status;
    uint64_t pid;

    /* waitid() vouches for each, in case /proc belongs to another pid namespace. */
    STRV_FOREACH(child, children)
        if (parse_u64(*child, &pid) == 0 &&
            waitid(P_PID, pid, &status, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            kill((pid_t)pid, SIGKILL);
}

void descendants_kill(void)
{
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (reaped > 0)
            continue;
        if (getpid() == 1)
            kill(-1, SIGKILL);
        else
            kill_children();
        waitpid(-1, NULL, __WALL);
    }
}

static bool runs_below(const char *task)
{
    _cleanup_strv_ char **children = list_children(task);

    STRV_FOREACH(child, children) {
        _cleanup_(buffer_done) Buffer stat = {0};

        read_task_file(*child, "stat", &stat);
        const char *name_end = strrchr(buffer_text(&stat), ')');
        if ((name_end && startswith(name_end, ") R")) || runs_below(*child))
            return true;
    }
    return false;
}

bool descendants_are_running(void)
{
    return runs_below(NULL);
}
