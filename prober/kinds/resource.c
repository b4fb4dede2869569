/* prober/kinds/resource.c: the machine's memory, swap, load or pressure is within a limit. */
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "prober/worker/attempt.h"

/* The number after the label in a kernel file, or a negative one. */
static double read_figure(const char *path, const char *label)
{
    _cleanup_(buffer_done) Buffer text = {0};

    if (file_read(path, 64 * KIB, &text) < 0 || text.size == 0)
        return -1;

    const char *found = strstr(text.data, label);
    return found ? strtod(found + strlen(label), NULL) : -1;
}

static void judge_memory(Attempt *attempt, const char *total_label, const char *free_label,
                         double share_max)
{
    double total = read_figure("/proc/meminfo", total_label) * KIB;
    double left = read_figure("/proc/meminfo", free_label) * KIB;
    double used = MAX(total - left, 0),
           max = amount_of(attempt->spec->max, total, total * share_max);

    if (total < 0 || left < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "cannot read /proc/meminfo");
    else if (total == 0)
        attempt_finish(attempt, OUTCOME_PASS, "the machine has no %s", attempt->spec->target);
    else
        attempt_finish(attempt, used > max ? OUTCOME_FAIL : OUTCOME_PASS,
                       "%s of %s in use (%.0f%%), the limit is %s", FORMAT_SIZE(used),
                       FORMAT_SIZE(total), 100 * used / total, FORMAT_SIZE(max));
}

static void judge_load(Attempt *attempt)
{
    double load = read_figure("/proc/loadavg", ""), cores = (double)sysconf(_SC_NPROCESSORS_ONLN);
    double max = amount_of(attempt->spec->max, cores, 2 * cores);

    if (load < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "cannot read /proc/loadavg");
    else
        attempt_finish(attempt, load > max ? OUTCOME_FAIL : OUTCOME_PASS,
                       "load %.2f on %.0f cores, the limit is %.2f", load, cores, max);
}

/* Without pressure accounting: the share of the load that finds no core. */
static double estimate_pressure(void)
{
    double load = read_figure("/proc/loadavg", ""), cores = (double)sysconf(_SC_NPROCESSORS_ONLN);

    return load > cores ? 100 * (1 - cores / load) : 0;
}

/* The share of the last ten seconds in which some task waited, for whichever is scarcest. */
static void judge_pressure(Attempt *attempt)
{
    char **resources = STRV("cpu", "memory", "io");
    double worst = -1, max = amount_of(attempt->spec->max, 100, 60);
    const char *scarcest = NULL;

    STRV_FOREACH(resource, resources) {
        _cleanup_free_ char *path = xasprintf("/proc/pressure/%s", *resource);
        double pressure = read_figure(path, "some avg10=");

        if (pressure > worst) {
            worst = pressure;
            scarcest = *resource;
        }
    }
    if (!scarcest)
        worst = estimate_pressure();
    attempt_finish(attempt, worst > max ? OUTCOME_FAIL : OUTCOME_PASS,
                   "%s pressure %.1f%%, the limit is %.0f%%%s", scarcest ?: "estimated", worst, max,
                   scarcest ? "" : " (from the load; boot with psi=1 to measure it)");
}

static void resource_start(Attempt *attempt)
{
    const char *resource = attempt->spec->target;

    if (streq(resource, "memory"))
        judge_memory(attempt, "MemTotal:", "MemAvailable:", 0.9);
    else if (streq(resource, "swap"))
        judge_memory(attempt, "SwapTotal:", "SwapFree:", 0.8);
    else if (streq(resource, "load"))
        judge_load(attempt);
    else
        judge_pressure(attempt);
}

const KindOperations kind_resource = {.start = resource_start};
