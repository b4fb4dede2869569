/* core/step/collect.c: garbage collection, by the backend and the administrator's commands. */
#include <libgen.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/tool.h"
#include "core/step/steps.h"

static int prune_entries(const Job *job, char *const *paths)
{
    _cleanup_(loader_done) BootLoader loader = {0};
    _cleanup_free_ char *booted = loader_booted(job->site.home);
    _cleanup_strv_ char **keep = strv_copy(paths);

    if (booted)
        strv_add(&keep, booted);
    int r = loader_open(&loader, job->site.home, job->site.boot_directory);
    if (r == -ENOENT)
        return 0;
    if (r < 0 || (r = loader_collect(&loader, keep)) < 0)
        log_error("%s", loader.error);
    return r;
}

/* Removes the entries of a folder, but for those whose name or target is in keep. */
static void prune_folder(const Job *job, const char *folder, char *const *keep)
{
    _cleanup_free_ char *directory = job_path(job, folder, "");
    _cleanup_strv_ char **names = directory_names(directory);

    STRV_FOREACH(name, names) {
        _cleanup_free_ char *path = job_path(job, folder, *name), *target = realpath(path, NULL);
        if (!strv_contains(keep, *name) && !strv_contains(keep, target))
            (void)directory_remove(path);
    }
}

/* Boot entries go first, so that none is left without its generation. */
static int prune(const Job *job)
{
    const GenerationBackend *backend = job->site.backend;
    _cleanup_strv_ char **keep = job_list(json_object_get(job->request, "keep")), **ids = NULL;
    _cleanup_free_ char *running = backend->running(&job->site);
    _cleanup_free_ char *booted = backend->last_booted(&job->site, NULL);

    if (running)
        strv_add(&keep, running);
    if (booted)
        strv_add(&keep, booted);
    STRV_FOREACH(path, keep) {
        _cleanup_free_ char *id = generation_id(*path);
        strv_add(&ids, id);
    }

    int r = prune_entries(job, keep);
    if (r == 0 && backend->prune)
        r = backend->prune(&job->site, keep);
    if (r < 0)
        return r;
    prune_folder(job, "built", keep);
    prune_folder(job, "overrides", ids);
    prune_folder(job, "staged", NULL);
    return 0;
}

/* One part failing does not stop the rest: any space is welcome. */
int step_collect(Job *job)
{
    const GenerationBackend *backend = job->site.backend;
    int first = 0, r;
    json_t *command;
    size_t i;

    json_array_foreach(json_object_get(job->request, "commands"), i, command) {
        _cleanup_strv_ char **argv = job_list(command);
        r = tool_run_configured(argv);
        first = first ?: r;
    }

    r = backend && json_get_boolean(job->request, "prune") ? prune(job) : 0;
    first = first ?: r;
    r = backend && backend->collect ? backend->collect(&job->site) : 0;
    return first ?: r;
}

static bool has_room(const char *path, uint64_t bytes, uint64_t inodes)
{
    struct statvfs st;

    if (statvfs(path, &st) < 0)
        return true; /* It is not there, so it is not what ran out. */
    return st.f_bavail * st.f_frsize >= MIN(bytes, st.f_blocks * st.f_frsize / 4) &&
           st.f_favail >= MIN(inodes, st.f_files / 4);
}

bool job_has_room(const Job *job, uint64_t bytes, uint64_t inodes)
{
    _cleanup_free_ char *copy = xstrdup(job->site.directory);

    return has_room(dirname(copy), bytes, inodes) && has_room(job->site.directory, bytes, inodes) &&
           (job->site.backend != &backend_nix ||
            has_room(getenv("NIX_STORE_DIR") ?: "/nix/store", bytes, inodes));
}

/* Whether a change that was rejected for space is worth another try. */
int step_measure(Job *job)
{
    return job_has_room(job, 64 * MIB, 1024) ? 0 : -ENOSPC;
}
