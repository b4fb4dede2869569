#include "gym/bench/meter.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/strv.h"

/* The number that stands so many words after the last marker in a file, or 0. */
static double number_after(const char *path, const char *marker, size_t index)
{
    _cleanup_free_ char *text = read_text(path);
    const char *rest = "";

    for (const char *found = text; (found = strstr(found, marker));)
        rest = found += strlen(marker);

    _cleanup_strv_ char **words = strv_split(rest, " \n");
    return index < strv_length(words) ? strtod(words[index], NULL) : 0;
}

/* Fields are numbered as in proc(5). */
static double stat_field(pid_t pid, size_t field)
{
    _cleanup_free_ char *path = xasprintf("/proc/%d/stat", pid);

    return number_after(path, ")", field - 3);
}

static double sum_over_tree(pid_t root, double (*measure)(pid_t))
{
    double sum = 0;
    glob_t found;

    expect(glob("/proc/[0-9]*", 0, NULL, &found) == 0);
    STRV_FOREACH(path, found.gl_pathv) {
        pid_t pid = strtol(*path + strlen("/proc/"), NULL, 10), ancestor = pid;

        while (ancestor > 0 && ancestor != root)
            ancestor = stat_field(ancestor, 4);
        if (ancestor == root)
            sum += measure(pid);
    }
    globfree(&found);
    return sum;
}

double meter_own_cpu(pid_t pid)
{
    struct timespec used = {0};
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec * 1e6 + used.tv_nsec / 1e3;
}

static double cpu_with_reaped(pid_t pid)
{
    return meter_own_cpu(pid) +
           (stat_field(pid, 16) + stat_field(pid, 17)) * 1e6 / sysconf(_SC_CLK_TCK);
}

double meter_cpu(pid_t pid)
{
    return sum_over_tree(pid, cpu_with_reaped);
}

static double own_memory(pid_t pid)
{
    _cleanup_free_ char *path = xasprintf("/proc/%d/smaps_rollup", pid);

    return number_after(path, "\nPss:", 0) * KIB;
}

double meter_memory(pid_t pid)
{
    return sum_over_tree(pid, own_memory);
}

static double own_awake(pid_t pid)
{
    _cleanup_free_ char *pattern = xasprintf("/proc/%d/task/*/stat", pid);
    double awake = 0;
    glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    STRV_FOREACH(path, found.gl_pathv) {
        _cleanup_free_ char *stat = read_text(*path);

        awake += strstr(stat, ") R ") || strstr(stat, ") D ");
    }
    globfree(&found);
    return awake;
}

unsigned meter_awake(pid_t pid)
{
    return (unsigned)sum_over_tree(pid, own_awake);
}

uint64_t meter_connections(void)
{
    return number_after("/proc/net/snmp", "\nTcp:", 4); /* ActiveOpens */
}

void meter_await_connections(uint64_t count)
{
    usec_t start = clock_now(CLOCK_MONOTONIC);

    for (; meter_connections() < count; sleep_ms(2))
        expectf(milliseconds_since(start) < 120000, "the probes have stopped");
}

double milliseconds_since(usec_t start)
{
    return (double)(clock_now(CLOCK_MONOTONIC) - start) / USEC_PER_MSEC;
}

void show_figure(const char *name, double value, const char *unit)
{
    printf("  %-44s %9.2f %s\n", name, value, unit);
}

void show_target(const char *name, double value, double limit, const char *unit)
{
    printf("  %-44s %9.3f %-3s target %g: %s\n", name, value, unit, limit,
           value <= limit ? "met" : "MISSED");
}
