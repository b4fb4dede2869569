/* Queues jobs with a service manager, and follows each to its end. */
#include "base/alloc.h"
#include "base/parse.h"
#include "core/observe/systemd-private.h"

struct ServiceJob {
    sd_bus_slot *call;
    uint64_t id; /* 0 until the manager has accepted it. */
    ServiceJobDone done;
    void *userdata;
    LIST_ENTRY(ServiceJob) in_manager;
};

static void job_free(ServiceJob *job)
{
    LIST_REMOVE(job, in_manager);
    sd_bus_slot_unref(job->call);
    free(job);
}

void jobs_forget(ServiceManager *manager)
{
    for (ServiceJob *next, *job = LIST_FIRST(&manager->jobs); job; job = next) {
        next = LIST_NEXT(job, in_manager);
        job_free(job);
    }
}

static void job_finish(ServiceJob *job, const char *failure)
{
    ServiceJobDone done = job->done;
    void *userdata = job->userdata;

    job_free(job);
    done(failure, userdata);
}

static const char *failure_of(const char *result)
{
    static const char *const phrases[][2] = {
        {"done", NULL},
        {"canceled", "another job took its place"},
        {"timeout", "systemd's job timed out"},
        {"dependency", "a unit that it requires did not start"},
        {"assert", "an assertion in the unit file does not hold"},
        {"invalid", "the unit is not running"},
    };

    for (size_t i = 0; i < ELEMENTSOF(phrases); i++)
        if (streq(result, phrases[i][0]))
            return phrases[i][1];
    return "systemd's job failed";
}

static ServiceJob *job_find(ServiceManager *manager, uint32_t id)
{
    ServiceJob *job = LIST_FIRST(&manager->jobs);

    while (job && job->id != id)
        job = LIST_NEXT(job, in_manager);
    return job;
}

/* The manager merges like jobs, so several of ours may end as one. */
void jobs_ended(ServiceManager *manager, uint32_t id, const char *result)
{
    for (ServiceJob *job; id != 0 && (job = job_find(manager, id));)
        job_finish(job, failure_of(result));
}

void jobs_fail(ServiceManager *manager, const char *failure)
{
    for (ServiceJob *job; (job = LIST_FIRST(&manager->jobs));)
        job_finish(job, failure);
}

static int on_queued(sd_bus_message *reply, void *userdata, sd_bus_error *unused)
{
    const sd_bus_error *error = sd_bus_message_get_error(reply);
    ServiceJob *job = userdata;
    const char *path, *number;

    if (error) {
        _cleanup_free_ char *failure = xasprintf("%.300s", error->message ?: error->name);

        job_finish(job, failure);
    } else if (sd_bus_message_read_basic(reply, 'o', &path) <= 0 ||
               !(number = startswith(path, SYSTEMD_PATH "/job/")) ||
               parse_u64(number, &job->id) < 0) {
        job_finish(job, "systemd's answer made no sense");
    }
    return 1;
}

/* A person may stop or start the unit while the call is on its way. These leave that standing. */
static const char *restart_method(ServiceManager *manager, const char *name)
{
    const Mirror *mirror = map_get(&manager->mirrors, name);
    Activity activity = mirror && mirror->answered ? mirror->course.activity : ACTIVITY_UNSEEN;

    if (activity == ACTIVITY_UP)
        return "TryRestartUnit";
    return activity == ACTIVITY_DOWN ? "StartUnit" : "RestartUnit";
}

int service_job_start(ServiceManager *manager, const char *name, ServiceVerb verb,
                      ServiceJobDone done, void *userdata)
{
    const char *methods[] = {
        [SERVICE_RESTART] = restart_method(manager, name),
        [SERVICE_RELOAD] = "ReloadUnit",
        [SERVICE_START] = "StartUnit",
        [SERVICE_STOP] = "StopUnit",
    };
    sd_bus *bus = manager->bus ? bus_connection(manager->bus) : NULL;
    int r = bus ? 0 : -ENOTCONN;

    if (r >= 0 && (verb == SERVICE_RESTART || verb == SERVICE_START))
        r = systemd_call(bus, NULL, "ResetFailedUnit", NULL, NULL, "s", name);
    if (r < 0)
        return r;

    _cleanup_free_ ServiceJob *job = new0(ServiceJob, 1);
    *job = (ServiceJob){.done = done, .userdata = userdata};
    r = systemd_call(bus, &job->call, methods[verb], on_queued, job, "ss", name,
                     verb == SERVICE_STOP ? "replace" : "fail");
    if (r < 0)
        return r;

    LIST_INSERT_HEAD(&manager->jobs, job, in_manager);
    job = NULL;
    return 0;
}
