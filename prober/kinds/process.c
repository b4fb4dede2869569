/* prober/kinds/process.c: the process that a pidfile names is alive, and is the one that wrote it.
 *
 * A pid has been recycled if the file, unchanged, named another process or a dead one last time.
 * At first sight there is only the file's date, which a step of the clock falsifies. So that never
 * proves a death, and at most warns. */
#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "prober/kinds/stat-version.h"
#include "prober/worker/attempt.h"

/* Covers coarse timestamps and small corrections of the clock. */
#define CLOCK_SLACK (5 * USEC_PER_SEC)

typedef struct Pidfile {
    pid_t pid; /* 0 if it holds none. */
    usec_t written;
    uint32_t version; /* Differs once the file has been written again. */
} Pidfile;

typedef struct Process {
    usec_t started; /* On CLOCK_BOOTTIME. */
    uint64_t memory;
} Process;

/* What the first look at this version of the file found. */
typedef union Sighting {
    struct {
        uint32_t version;
        uint32_t started : 30;
        bool alive : 1;
        bool doubted : 1;
    };
    uint64_t memo;
} Sighting;

/* The first word counts: PostgreSQL writes more lines. */
static int pidfile_read(const char *path, Pidfile *ret)
{
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    char text[64] = "", *rest;
    struct stat st;
    uint64_t pid;

    if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0 || fstat(fd, &st) < 0)
        return -errno;

    const char *word = strtok_r(text + (startswith(text, "\uFEFF") ? 3 : 0), " \t\r\n", &rest);
    *ret = (Pidfile){
        .pid = word && parse_u64(word, &pid) == 0 && pid <= INT_MAX ? (pid_t)pid : 0,
        .written = MAX(st.st_mtime, 0) * USEC_PER_SEC,
    };
    ret->version = stat_version(&st) * 31 + ret->pid;
    return 0;
}

static int process_read(pid_t pid, Process *ret)
{
    enum {
        FIRST_AFTER_NAME = 3,
        START_TIME = 22,
        RESIDENT_PAGES = 24
    }; /* As in proc(5). */
    _cleanup_free_ char *path = xasprintf("/proc/%d/stat", pid);
    _cleanup_(buffer_done) Buffer text = {0};
    uint64_t ticks, pages;

    file_read(path, 4 * KIB, &text);
    _cleanup_strv_ char **fields = strv_split(strrchr(buffer_text(&text), ')') ?: "", ") ");
    if (strv_length(fields) <= RESIDENT_PAGES - FIRST_AFTER_NAME ||
        parse_u64(fields[START_TIME - FIRST_AFTER_NAME], &ticks) < 0 ||
        parse_u64(fields[RESIDENT_PAGES - FIRST_AFTER_NAME], &pages) < 0)
        return -ENODATA;
    *ret = (Process){ticks * USEC_PER_SEC / sysconf(_SC_CLK_TCK), pages * sysconf(_SC_PAGESIZE)};
    return 0;
}

/* When the machine booted, by the wall clock as it is now or as it was then, whichever is earlier.
 * init makes /run as it starts, before any time service can have set the clock. 0 if unknown. */
static usec_t earliest_boot_time(void)
{
    struct statx run;
    Process init;

    if (statx(AT_FDCWD, "/run", 0, STATX_BTIME, &run) < 0 || !(run.stx_mask & STATX_BTIME) ||
        process_read(1, &init) < 0)
        return 0;

    usec_t then = usec_sub(MAX(run.stx_btime.tv_sec, 0) * USEC_PER_SEC, init.started);
    usec_t now = usec_sub(clock_now(CLOCK_REALTIME), clock_now(CLOCK_BOOTTIME));
    return MIN(then, now);
}

static void judge(Attempt *attempt, const Pidfile *pidfile)
{
    const ProbeSpec *spec = attempt->spec;
    pid_t pid = pidfile->pid;
    Process process = {0};

    _cleanup_close_ int fd = pidfd_open(pid, 0);
    if (fd < 0 && errno != ESRCH && errno != EINVAL && errno != ENOENT) {
        attempt_finish(attempt, OUTCOME_ERROR, "cannot look up process %d: %s", pid,
                       strerror(errno));
        return;
    }

    bool visible = process_read(pid, &process) == 0;                    /* Not under hidepid. */
    bool gone = fd < 0 || poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0; /* A zombie too. */
    Sighting first = {.memo = attempt->memo};
    Sighting now = {{pidfile->version, process.started / USEC_PER_MSEC, .alive = !gone}};

    if (first.memo == 0 || first.version != now.version) {
        first = now;
        first.doubted = earliest_boot_time() + process.started > pidfile->written + CLOCK_SLACK;
    }
    if (gone || visible)
        attempt->result.memo = first.memo;
    if (gone || !first.alive || (visible && first.started != now.started)) {
        attempt->result.fault = FAULT_PROCESS_DEAD;
        attempt_finish(attempt, OUTCOME_FAIL, "process %d, named in %s, has ended%s", pid,
                       spec->target, gone ? "" : ", and a newer one has its pid");
        return;
    }

    attempt->result.pid = pid;
    if (!visible)
        attempt_finish(attempt, spec->max_memory > 0 ? OUTCOME_ERROR : OUTCOME_PASS,
                       "process %d is alive, but /proc hides its memory use", pid);
    else if (first.doubted)
        attempt_finish(attempt, OUTCOME_WARN,
                       "process %d seems newer than %s and may only have inherited the pid; if it "
                       "is the right one, touch the file",
                       pid, spec->target);
    else if (spec->max_memory > 0 && process.memory > spec->max_memory)
        attempt_finish(attempt, OUTCOME_FAIL, "process %d holds %s, more than %s", pid,
                       FORMAT_SIZE(process.memory), FORMAT_SIZE(spec->max_memory));
    else
        attempt_finish(attempt, OUTCOME_PASS, "process %d, holding %s", pid,
                       FORMAT_SIZE(process.memory));
}

static void process_start(Attempt *attempt)
{
    const char *path = attempt->spec->target;
    Pidfile pidfile = {0};

    int r = pidfile_read(path, &pidfile);
    if (r == -ENOENT)
        attempt->result.fault = FAULT_PROCESS_DEAD;
    if (r < 0)
        attempt_finish_errno(attempt, r, "read", path);
    else if (pidfile.pid == 0) /* No proof of a death: it may be being written just now. */
        attempt_finish(attempt, OUTCOME_FAIL, "%s holds no pid", path);
    else
        judge(attempt, &pidfile);
}

const KindOperations kind_process = {.start = process_start};
