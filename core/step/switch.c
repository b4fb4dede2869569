/* core/step/switch.c: the steps that change what the machine runs or boots. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/strv.h"
#include "core/step/steps.h"

static int load(const Job *job, const char *key, Generation **ret)
{
    return generation_load(job->site.backend, job_text(job, key), ret);
}

static int activate(const Job *job, const char *key, Activation why)
{
    _cleanup_(generation_freep) Generation *generation = NULL;

    if (json_get_boolean(job->request, "boot"))
        why = ACTIVATION_BOOT;
    int r = load(job, key, &generation);
    return r < 0 ? r : job->site.backend->activate(&job->site, generation, why);
}

int step_activate(Job *job)
{
    return activate(job, "generation", ACTIVATION_APPLY);
}

/* Where the new override file waits for its rename. NULL if there is no override file. */
static char *pending_override(const Job *job)
{
    const char *live = job_text(job, "override_file");

    return live ? xasprintf("%s.planarian-%s", live, job_text(job, "transaction")) : NULL;
}

/* Everything that needs space, so that what is left for step_commit needs none. */
int step_promote(Job *job)
{
    _cleanup_(generation_freep) Generation *generation = NULL;
    _cleanup_free_ char *pending = pending_override(job);

    int r = load(job, "generation", &generation);
    if (r < 0)
        return r;

    _cleanup_free_ char *override = job_path(job, "overrides", generation->id);
    if (pending && access(override, F_OK) == 0 && (r = copy_override(override, pending)) < 0)
        return r;
    return job->site.backend->promote(&job->site, generation);
}

static int publish(const Job *job, BootLoader *loader, const Generation *generation)
{
    return generation_publish(&job->site, loader, generation);
}

static int admit(const Job *job, BootLoader *loader, const Generation *generation)
{
    return loader_admit(loader, job_text(job, "generation"));
}

static int withdraw(const Job *job, BootLoader *loader, const Generation *generation)
{
    return loader_withdraw(loader, job_text(job, "generation"), job_text(job, "entry"));
}

static int with_loader(const Job *job, const Generation *generation,
                       int (*action)(const Job *, BootLoader *, const Generation *))
{
    _cleanup_(loader_done) BootLoader loader = {0};

    int r = loader_open(&loader, job->site.home, job->site.boot_directory);
    if (r < 0 || (r = action(job, &loader, generation)) < 0)
        log_error("%s", loader.error);
    return r;
}

int step_publish(Job *job)
{
    _cleanup_(generation_freep) Generation *generation = NULL;

    int r = load(job, "generation", &generation);
    return r < 0 ? r : with_loader(job, generation, publish);
}

int step_admit(Job *job)
{
    return with_loader(job, NULL, admit);
}

static int give_back(const Job *job, BootLoader *loader, const Generation *generation)
{
    _cleanup_strv_ char **undone = job_list(json_object_get(job->request, "undone"));

    return loader_give_back(loader, undone, job_text(job, "entry_before_undone"));
}

/* A generation without a kernel has no entry to become the default, so a rollback to one takes
 * the default from the generations that it undoes. */
static int commit_default(Job *job)
{
    _cleanup_(generation_freep) Generation *generation = NULL;

    if (json_get_boolean(job->request, "boot"))
        return step_promote(job);
    if (!job_text(job, "entry_before_undone"))
        return 0;

    int r = load(job, "generation", &generation);
    return r < 0 || generation->kernel ? r : with_loader(job, NULL, give_back);
}

static int commit_override(const Job *job)
{
    _cleanup_free_ char *pending = pending_override(job);
    _cleanup_free_ char *id = generation_id(job_text(job, "generation"));
    _cleanup_free_ char *kept = job_path(job, "overrides", id);
    const char *live = job_text(job, "override_file");
    struct stat st;

    if (!live)
        return 0;
    bool ran_with_none = lstat(kept, &st) == 0 && S_ISLNK(st.st_mode);
    if ((ran_with_none ? unlink(live) : rename(pending, live)) < 0)
        return errno == ENOENT ? 0 : log_error_errno(errno, "Cannot replace %s", live);

    /* Past the rename, a revert would leave the candidate's override in place. */
    int r = file_sync_parent(live);
    if (r < 0)
        log_warning_errno(r, "Cannot make %s durable", live);
    return 0;
}

int step_commit(Job *job)
{
    return commit_default(job) ?: commit_override(job);
}

/* Needs nothing of the candidate, which may be gone, and undoes as much as it can. */
int step_revert(Job *job)
{
    const GenerationBackend *backend = job->site.backend;
    const char *candidate = job_text(job, "generation");
    _cleanup_free_ char *pending = pending_override(job);
    bool boot = json_get_boolean(job->request, "boot");
    int entry = 0, profile = 0, live = 0;

    if (pending)
        unlink(pending);

    if (json_get_boolean(job->request, "published") && job_text(job, "entry"))
        entry = with_loader(job, NULL, withdraw);
    if (json_get_boolean(job->request, "promoted") && backend->demote)
        profile = backend->demote(&job->site, candidate,
                                  (uint64_t)json_get_integer(job->request, "position"));

    if (json_get_boolean(job->request, "activated") && job_text(job, "base")) {
        live = activate(job, "base", ACTIVATION_REVERT);
    } else if (json_get_boolean(job->request, "activated") && !boot) {
        log_error("There is no earlier generation to go back to");
        live = -ENOENT;
    }
    return live ?: entry ?: profile;
}
