/* Finds and ends a daemon that hangs with the journal's lock. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/generation.h"
#include "core/watchdog/takeover.h"

enum {
    DEATH_WAIT_MSEC = 10000
};

static bool is_daemon_of(const char *pid, const struct stat *journal)
{
    _cleanup_free_ char *comm = xasprintf("/proc/%s/comm", pid),
                        *fds = xasprintf("/proc/%s/fd", pid);
    _cleanup_strv_ char **names = directory_names(fds);
    _cleanup_(buffer_done) Buffer name = {0};
    struct stat st;

    if (file_read(comm, KIB, &name) < 0 || !streq(buffer_text(&name), "planariad\n"))
        return false;
    STRV_FOREACH(fd, names) {
        _cleanup_free_ char *path = xasprintf("%s/%s", fds, *fd);

        if (stat(path, &st) == 0 && st.st_dev == journal->st_dev && st.st_ino == journal->st_ino)
            return true;
    }
    return false;
}

/* The pidfd comes first, so that the process that is examined is the one that it names. */
pid_t lock_holder(const Places *places, int *ret_pidfd)
{
    _cleanup_(buffer_done) Buffer locks = {0};
    struct stat journal;

    if (stat(places->journal, &journal) < 0 || file_read("/proc/locks", 64 * MIB, &locks) < 0)
        return 0;

    _cleanup_strv_ char **lines = strv_split(buffer_text(&locks), "\n");
    STRV_FOREACH(line, lines) {
        /* 1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF. On btrfs the device is not stat's.
         */
        _cleanup_strv_ char **words = strv_split(*line, " :");
        uint64_t pid, inode;

        if (strv_length(words) < 8 || !streq(words[1], "FLOCK") || parse_u64(words[4], &pid) < 0 ||
            parse_u64(words[7], &inode) < 0 || inode != journal.st_ino)
            continue;

        _cleanup_close_ int pidfd = pidfd_open((pid_t)pid, 0);
        if (pidfd >= 0 && is_daemon_of(words[4], &journal)) {
            if (ret_pidfd)
                *ret_pidfd = TAKE_FD(pidfd);
            return (pid_t)pid;
        }
    }
    return 0;
}

int kill_daemon(const Places *places)
{
    _cleanup_close_ int pidfd = -1;
    pid_t pid = lock_holder(places, &pidfd);

    if (pid == 0)
        return 0;

    log_warning("Killing planariad (pid %d), which has let its lease run out", pid);
    if (pidfd_send_signal(pidfd, SIGKILL, NULL, 0) < 0 && errno != ESRCH)
        return -errno;
    return poll(&(struct pollfd){pidfd, POLLIN}, 1, DEATH_WAIT_MSEC) > 0 ? 0 : -ETIMEDOUT;
}
