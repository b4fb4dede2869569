#include "core/daemon/services.h"

#include <sys/queue.h>

typedef struct Job {
    LIST_ENTRY(Job) link;
    ServiceJobDone done;
    void *userdata;
} Job;

typedef struct Manager {
    uid_t uid;
    ServiceManager *manager;
    size_t watchers;
    LIST_HEAD(, Job) jobs;
} Manager;

struct Services {
    Daemon *daemon;
    VECTOR(Manager *) managers; /* The system's first. */
};

typedef struct Watcher {
    Daemon *daemon;
    Unit *unit;
    Manager *manager;
    ServiceWatch *watch;
} Watcher;

static void on_shutdown(bool in_progress, void *userdata)
{
    Daemon *daemon = userdata;

    daemon_model(daemon)->circumstances.shutting_down = in_progress || daemon->stop_by != 0;
    daemon_tick_soon(daemon);
}

static void on_activity(void *userdata)
{
    daemon_tick_soon(userdata);
}

static Manager *manager_for(Services *services, uid_t uid)
{
    ServiceManagerEvents events = {on_shutdown, on_activity, services->daemon};

    VECTOR_FOREACH(manager, services->managers)
        if ((*manager)->uid == uid)
            return *manager;

    /* What a user's manager says of a shutdown, or how often it speaks, is of no weight. */
    Manager *manager = new0(Manager, 1);
    manager->uid = uid;
    manager->manager = service_manager_new(
        services->daemon->event, uid, uid == SYSTEM_MANAGER ? events : (ServiceManagerEvents){0});
    return *VECTOR_PUSH(services->managers, manager);
}

static void ignore_change(const ServiceState *state, void *userdata)
{
}

Services *services_new(Daemon *daemon)
{
    Services *services = new0(Services, 1);

    services->daemon = daemon;
    /* Units that systemd does not run must hear of a shutdown as well. */
    service_watch_new(manager_for(services, SYSTEM_MANAGER)->manager, "shutdown.target",
                      ignore_change, NULL);
    return services;
}

static void on_job_done(const char *failure, void *userdata)
{
    _cleanup_free_ Job *job = userdata;

    LIST_REMOVE(job, link);
    job->done(failure, job->userdata);
}

static void manager_free(Manager *manager)
{
    service_manager_free(manager->manager);
    while (!LIST_EMPTY(&manager->jobs))
        on_job_done("its outcome is unknown, since its manager is no longer watched",
                    LIST_FIRST(&manager->jobs));
    free(manager);
}

Services *services_free(Services *services)
{
    if (!services)
        return NULL;
    VECTOR_FOREACH(manager, services->managers)
        manager_free(*manager);
    VECTOR_CLEAR(services->managers);
    free(services);
    return NULL;
}

static void on_change(const ServiceState *state, void *userdata)
{
    Watcher *watcher = userdata;

    model_service_changed(daemon_model(watcher->daemon), watcher->unit, state);
}

void services_watch(Services *services, Unit *unit)
{
    services_unwatch(services, unit);
    if (!unit->config->systemd || unit->config->user_scope != unit->instance)
        return;

    Watcher *watcher = unit->watcher = new0(Watcher, 1);
    *watcher = (Watcher){services->daemon, unit,
                         manager_for(services, unit->instance ? unit->uid : SYSTEM_MANAGER)};
    watcher->watch =
        service_watch_new(watcher->manager->manager, unit->config->systemd, on_change, watcher);
    watcher->manager->watchers++;
}

void services_unwatch(Services *services, Unit *unit)
{
    _cleanup_free_ Watcher *watcher = TAKE_PTR(unit->watcher);

    if (watcher) {
        service_watch_free(watcher->watch);
        watcher->manager->watchers--;
    }
}

void services_sweep(Services *services)
{
    for (size_t i = services->managers.n; i-- > 1;) {
        Manager **manager = &services->managers.items[i];

        if ((*manager)->watchers == 0) {
            manager_free(*manager);
            VECTOR_REMOVE(services->managers, manager);
        }
    }
}

int services_start_job(Services *services, const Unit *unit, ServiceVerb verb, ServiceJobDone done,
                       void *userdata)
{
    const Watcher *watcher = unit->watcher;
    _cleanup_free_ Job *job = new0(Job, 1);

    *job = (Job){.done = done, .userdata = userdata};
    int r = watcher ? service_job_start(watcher->manager->manager, unit->config->systemd, verb,
                                        on_job_done, job)
                    : -ENOTCONN;
    if (r < 0)
        return r;

    Job *started = TAKE_PTR(job);
    LIST_INSERT_HEAD(&watcher->manager->jobs, started, link);
    return 0;
}
