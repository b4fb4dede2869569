/* prober/kinds/file.c: a file is there, fresh, large enough and says the right thing. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "prober/kinds/stat-version.h"
#include "prober/worker/attempt.h"

typedef union Change {
    struct {
        uint64_t version : 20;
        int64_t at_msec : 44; /* On CLOCK_BOOTTIME. */
    };
    uint64_t memo;
} Change;

/* The wall clock dates a change when it is first seen. From then on its steps do not count. */
static usec_t age_of(Attempt *attempt, const struct stat *st)
{
    int64_t now_msec = (int64_t)(clock_now(CLOCK_BOOTTIME) / USEC_PER_MSEC);
    usec_t date = MAX(st->st_mtim.tv_sec, 0) * USEC_PER_SEC + st->st_mtim.tv_nsec / 1000;
    int64_t age_msec = (int64_t)(usec_sub(clock_now(CLOCK_REALTIME), date) / USEC_PER_MSEC);
    Change known = {.memo = attempt->memo}, change = {{stat_version(st), now_msec - age_msec}};

    if (known.memo != 0 && known.version == change.version)
        change = known;
    attempt->result.memo = change.memo;
    return (now_msec - (int64_t)change.at_msec) * USEC_PER_MSEC;
}

static int read_start(Attempt *attempt)
{
    /* Without O_NONBLOCK, a FIFO put in its place would block the open. */
    _cleanup_close_ int fd =
        open(attempt->spec->target, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    char chunk[16 * KIB];
    ssize_t n = -1;

    while (fd >= 0 && (n = read(fd, chunk, sizeof(chunk))) > 0 && attempt_keep(attempt, chunk, n))
        continue;
    return n < 0 ? -errno : 0;
}

static bool judge_contents(Attempt *attempt, const struct stat *st)
{
    const char *path = attempt->spec->target;

    if (!S_ISREG(st->st_mode)) {
        attempt_finish(attempt, OUTCOME_FAIL, "%s is not a regular file", path);
        return false;
    }

    int r = read_start(attempt);
    if (r < 0)
        attempt_finish_errno(attempt, r, "read", path);
    return r == 0 && attempt_judge_output(attempt);
}

static void file_start(Attempt *attempt)
{
    const ProbeSpec *spec = attempt->spec;
    struct stat st;

    if (stat(spec->target, &st) < 0) {
        attempt_finish_errno(attempt, errno, "find", spec->target);
        return;
    }

    usec_t age = age_of(attempt, &st);
    if (spec->max_age > 0 && age > spec->max_age)
        attempt_finish(attempt, OUTCOME_FAIL, "%s was last changed %s ago, more than %s",
                       spec->target, FORMAT_DURATION(age), FORMAT_DURATION(spec->max_age));
    else if ((uint64_t)st.st_size < spec->min_size)
        attempt_finish(attempt, OUTCOME_FAIL, "%s holds %s, less than %s", spec->target,
                       FORMAT_SIZE(st.st_size), FORMAT_SIZE(spec->min_size));
    else if (!(spec->expect || spec->reject) || judge_contents(attempt, &st))
        attempt_finish(attempt, OUTCOME_PASS, "%s, changed %s ago%s", FORMAT_SIZE(st.st_size),
                       FORMAT_DURATION(age),
                       attempt->result.truncated ? "; searched only as far as bytes_max" : "");
}

const KindOperations kind_file = {.start = file_start};
