/* planarian-step NAME: runs one step of a change. It reads a job and prints a result, in JSON.
 * It exits with 0, with ENOSPC if space ran out, or with 1. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/places.h"
#include "core/step/steps.h"

static const struct {
    const char *name;
    int (*run)(Job *job);
} steps[] = {
    {"survey", step_survey},   {"stage", step_stage},       {"build", step_build},
    {"discard", step_discard}, {"activate", step_activate}, {"promote", step_promote},
    {"publish", step_publish}, {"admit", step_admit},       {"commit", step_commit},
    {"revert", step_revert},   {"collect", step_collect},   {"measure", step_measure},
};

/* The messages in the log, without this program's name before each. */
static char *read_log(int log)
{
    _cleanup_(buffer_done) Buffer text = {0}, joined = {0};
    _cleanup_free_ char *prefix = xasprintf("%s: ", program_invocation_short_name);

    lseek(log, 0, SEEK_SET);
    buffer_read(&text, log, 2 * KIB);
    _cleanup_strv_ char **lines = strv_split(buffer_text(&text), "\n");
    STRV_FOREACH(line, lines)
        buffer_printf(&joined, "%s%s", line == lines ? "" : ". ",
                      startswith(*line, prefix) ?: *line);
    return buffer_take(&joined);
}

static int run_step(int (*step)(Job *job), const json_t *request)
{
    _cleanup_(places_done) Places places;
    json_auto_t *result = json_object();

    /* What the step logs becomes the reason that a person is given. */
    _cleanup_close_ int log = memfd_create("log", MFD_CLOEXEC);
    if (log < 0 || dup2(log, STDERR_FILENO) < 0)
        return log_error_errno(errno, "Cannot keep a log"), EX_OSERR;

    places_init(&places, json_get_string(request, "home") ?: "");
    _cleanup_free_ char *directory = xasprintf("%s/generations", places.state);
    Job job = {
        .site.backend = generation_backend((BackendKind)json_get_integer(request, "backend")),
        .site.home = places.home,
        .site.directory = directory,
        .site.profile = json_get_string(request, "profile"),
        .site.boot_directory = json_get_string(request, "boot_directory"),
        .site.ready_timeout = (usec_t)json_get_integer(request, "ready_timeout"),
        .site.current = json_get_string(request, "current"),
        .request = request,
        .result = result,
    };

    /* A full disk is recognised by its message, which must not be translated. */
    setenv("LANGUAGE", "C", 1);
    umask(022);
    int r = job.site.backend || step == step_collect ? step(&job) : -EINVAL;

    _cleanup_free_ char *said = read_log(log);
    json_object_set_new(result, "detail", json_text(*said || r == 0 ? said : strerror(-r)));
    json_dumpf(result, stdout, JSON_COMPACT);
    putchar('\n');
    return r == -ENOSPC || r == -EDQUOT ? ENOSPC : r < 0;
}

int main(int argc, char **argv)
{
    json_auto_t *request = argc == 2 ? json_loadf(stdin, 0, NULL) : NULL;

    for (size_t i = 0; request && i < ELEMENTSOF(steps); i++)
        if (streq(steps[i].name, argv[1]))
            return run_step(steps[i].run, request);

    log_error("This program is started by planariad and planarian-watchdog");
    return EX_USAGE;
}
