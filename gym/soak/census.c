#include "gym/soak/census.h"

#include <glob.h>

#include "base/strv.h"
#include "gym/harness/shell.h"

/* What follows the label in the process's status; 0 if nothing does, or it has gone. */
static uint64_t status_number(pid_t pid, const char *label)
{
    _cleanup_free_ char *path = xasprintf("/proc/%d/status", pid), *text = read_text(path);
    const char *found = strstr(text, label);

    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static size_t count_matches(const char *pattern)
{
    _cleanup_(globfree) glob_t found = {0};

    glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found);
    return found.gl_pathc;
}

static size_t count_entries(pid_t pid, const char *folder)
{
    _cleanup_free_ char *pattern = xasprintf("/proc/%d/%s/*", pid, folder);

    return count_matches(pattern);
}

Workers census_workers(bool with_groups_too)
{
    _cleanup_(globfree) glob_t found = {0};
    Workers workers = {0};

    glob("/proc/[0-9]*", 0, NULL, &found);
    STRV_FOREACH(path, found.gl_pathv) {
        pid_t pid = (pid_t)strtol(*path + strlen("/proc/"), NULL, 10);

        if (status_number(pid, "\nNoNewPrivs:") == 1 && status_number(pid, "\nUid:") != 0 &&
            workers.n < ELEMENTSOF(workers.pids) &&
            (with_groups_too || status_number(pid, "\nGroups:") == 0))
            workers.pids[workers.n++] = pid;
    }
    return workers;
}

/* Those below the scenario's own, which is named after its directory, in all hierarchies. */
static size_t count_cgroups(void)
{
    _cleanup_free_ char *text = read_text("/proc/self/cgroup");
    _cleanup_strv_ char **lines = strv_split(text, "\n");
    _cleanup_strv_ char **seen = NULL;
    size_t n = 0;

    STRV_FOREACH(line, lines) {
        const char *own = strchr(*line, '/');

        if (!endswith(own, strrchr(gym_home(), '/')) || strv_contains(seen, own))
            continue;
        _cleanup_free_ char *pattern = xasprintf("/sys/fs/cgroup{,/*}%s/{*,*/*}/cgroup.procs", own);
        n += count_matches(pattern);
        strv_add(&seen, own);
    }
    return n;
}

Census census_take(pid_t daemon)
{
    Workers workers = census_workers(true);
    Census census = {{
        [GAUGE_DAEMON_MEMORY] = status_number(daemon, "\nRssAnon:"),
        [GAUGE_DAEMON_DESCRIPTORS] = count_entries(daemon, "fd"),
        [GAUGE_DAEMON_THREADS] = count_entries(daemon, "task"),
        [GAUGE_PROCESSES] = count_matches("/proc/[0-9]*"),
        [GAUGE_CGROUPS] = count_cgroups(),
        [GAUGE_FILES] = count_matches("{run,run/agents,state,state/journal}/{*,.[!.]*}"),
    }};

    for (size_t i = 0; i < workers.n; i++) {
        uint64_t memory = status_number(workers.pids[i], "\nRssAnon:"),
                 descriptors = count_entries(workers.pids[i], "fd");

        census.of[GAUGE_WORKER_MEMORY] = MAX(census.of[GAUGE_WORKER_MEMORY], memory);
        census.of[GAUGE_WORKER_DESCRIPTORS] = MAX(census.of[GAUGE_WORKER_DESCRIPTORS], descriptors);
    }
    return census;
}
