/* core/step/prepare.c: the steps that leave the running system alone.
 *
 * Under the site's directory, staged/TRANSACTION is an override on its way to being built,
 * built/TRANSACTION the result, and overrides/ID the override that a generation was built from or
 * ran with: a dangling link if it ran with none. */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/tool.h"
#include "core/step/steps.h"

char *job_path(const Job *job, const char *folder, const char *name)
{
    return xasprintf("%s/%s/%s", job->site.directory, folder, name);
}

char **job_list(const json_t *list)
{
    char **strings = NULL;
    json_t *item;
    size_t i;

    json_array_foreach(list, i, item)
        strv_add(&strings, json_string_value(item) ?: "");
    return strings;
}

int copy_override(const char *from, const char *to)
{
    _cleanup_(buffer_done) Buffer contents = {0};
    struct stat st;

    int r = stat(from, &st) < 0 ? -errno : 0;
    if (r == 0)
        r = S_ISREG(st.st_mode) ? file_read(from, 16 * MIB, &contents) : -EINVAL;
    if (r < 0)
        return log_error_errno(r, "Cannot read %s as a regular file of at most 16 MiB", from);

    r = file_replace(to, contents.data, contents.size, st.st_mode & 0755, true);
    return r < 0 ? log_error_errno(r, "Cannot write %s", to) : 0;
}

static void answer(Job *job, const char *key, char *owned)
{
    json_object_set_new(job->result, key, json_text(owned));
    free(owned);
}

int step_survey(Job *job)
{
    answer(job, "base", job->site.backend->running(&job->site));
    answer(job, "generation",
           job->site.backend->last_booted(&job->site, job_text(job, "candidate")));
    return 0;
}

int step_stage(Job *job)
{
    _cleanup_free_ char *staged = job_path(job, "staged", job_text(job, "transaction"));

    /* Services may read what was built, but an override may hold secrets. */
    STRV_FOREACH(folder, STRV("built", "roots", "promoted", "staged", "overrides")) {
        _cleanup_free_ char *path = job_path(job, *folder, "");
        int r = directory_make(path, streq(*folder, "built") ? 0755 : 0700);
        if (r < 0)
            return log_error_errno(r, "Cannot create %s", path);
    }
    return job_text(job, "override") ? copy_override(job_text(job, "override"), staged) : 0;
}

static int build_override(Job *job, Generation **ret)
{
    _cleanup_free_ char *staged = job_path(job, "staged", job_text(job, "transaction"));
    _cleanup_free_ char *out = job_path(job, "built", job_text(job, "transaction"));
    _cleanup_strv_ char **argv = job_list(json_object_get(job->request, "build"));

    if (!argv) {
        log_error("Building an override needs generations.build in the settings");
        return -EINVAL;
    }
    setenv("PLANARIAN_OVERRIDE", staged, 1);
    setenv("PLANARIAN_OUT", out, 1);
    int r = tool_run_configured(argv);
    if (r == 0)
        r = generation_load(job->site.backend, out, ret);
    /* Not every program says why it could not write. */
    if (r != 0)
        return job_has_room(job, MIB, 1) ? r : -ENOSPC;

    _cleanup_free_ char *kept = job_path(job, "overrides", (*ret)->id);
    _cleanup_close_ int fd = open(job->site.directory, O_RDONLY | O_CLOEXEC);
    if (rename(staged, kept) < 0 || syncfs(fd) < 0)
        return log_error_errno(errno, "Cannot keep the override as %s", kept);
    return 0;
}

/* Going back to the base later must bring back its override too, or the lack of one. */
static int keep_base_override(Job *job, const Generation *base)
{
    const char *live = job_text(job, "override_file");
    _cleanup_free_ char *kept = job_path(job, "overrides", base->id);

    if (!live || access(kept, F_OK) == 0)
        return 0;
    if (access(live, F_OK) == 0)
        return copy_override(live, kept);
    if (symlink("none", kept) < 0 && errno != EEXIST)
        return log_error_errno(errno, "Cannot create %s", kept);
    return file_sync_parent(kept);
}

/* Or a good change would be activated, and then reverted for want of a place for its override. */
static int check_override_folder(const Job *job, const Generation *candidate)
{
    _cleanup_free_ char *live = xstrdup(job_text(job, "override_file"));
    _cleanup_free_ char *kept = job_path(job, "overrides", candidate->id);

    if (live && access(kept, F_OK) == 0 && access(dirname(live), W_OK) < 0)
        return log_error_errno(errno, "Cannot write %s", job_text(job, "override_file"));
    return 0;
}

/* Notes what the machine boots, in the terms that step_revert needs. */
static int note_default(Job *job, const Generation *candidate)
{
    const GenerationBackend *backend = job->site.backend;
    bool boot = json_get_boolean(job->request, "boot");
    _cleanup_(loader_done) BootLoader loader = {0};
    _cleanup_free_ char *entry = NULL;

    if (boot && !candidate->kernel) {
        log_error("%s has no kernel, so it cannot be booted", candidate->path);
        return -EINVAL;
    }
    if (backend->position)
        json_object_set_new(job->result, "position",
                            json_integer((json_int_t)backend->position(&job->site)));
    if (!candidate->kernel || (backend->demote && !boot))
        return 0;

    int r = loader_open(&loader, job->site.home, job->site.boot_directory);
    if (r == -ENOENT && !boot)
        return 0;
    if (r < 0 || (r = loader_get_default(&loader, &entry)) < 0)
        log_error("%s", loader.error);
    else
        answer(job, "entry", TAKE_PTR(entry));
    return r;
}

int step_build(Job *job)
{
    const GenerationBackend *backend = job->site.backend;
    _cleanup_(generation_freep) Generation *candidate = NULL, *base = NULL;
    _cleanup_free_ char *running = backend->running(&job->site);
    const char *path = job_text(job, "generation");

    int r = path ? generation_load(backend, path, &candidate) : build_override(job, &candidate);
    if (r == 0 && backend->vet)
        r = backend->vet(candidate);
    if (r != 0)
        return r;
    if (running && (r = generation_load(backend, running, &base)) < 0) {
        log_error("There would be no way back: restore it, or name what runs with "
                  "\"planarian generations accept\"");
        return r;
    }

    if (base && backend->vet)
        r = backend->vet(base);
    if (r == 0 && backend->pin)
        r = backend->pin(&job->site, candidate);
    if (r == 0 && base && backend->pin)
        r = backend->pin(&job->site, base);
    if (r == 0 && base)
        r = keep_base_override(job, base);
    if (r == 0)
        r = check_override_folder(job, candidate) ?: note_default(job, candidate);
    if (r < 0)
        return r;

    _cleanup_strv_ char **diff = generation_boot_diff(base, candidate);
    _cleanup_free_ char *override = job_path(job, "overrides", candidate->id);
    answer(job, "generation", xstrdup(candidate->path));
    answer(job, "base", TAKE_PTR(running));
    answer(job, "boot_diff", diff ? strv_join(diff, ", ") : NULL);
    answer(job, "override_hash", file_digest(override));
    answer(job, "base_override_hash", file_digest(job_text(job, "override_file")));
    answer(job, "journal_kinds",
           candidate->journal_kinds ? strv_join(candidate->journal_kinds, " ") : NULL);
    json_object_set_new(job->result, "level", json_integer((json_int_t)candidate->security_level));
    json_object_set_new(job->result, "base_level",
                        json_integer(base ? (json_int_t)base->security_level : 0));
    return 0;
}

int step_discard(Job *job)
{
    STRV_FOREACH(folder, STRV("staged", "built")) {
        _cleanup_free_ char *path = job_path(job, *folder, job_text(job, "transaction"));
        (void)directory_remove(path);
    }
    return 0;
}
