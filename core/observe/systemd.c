/* The conversation with a service manager: its signals, our questions, and the watches. */
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/timer.h"
#include "core/observe/systemd-private.h"

enum {
    /* Far below a broker's limit, and few enough that an urgent question waits for little. */
    QUESTIONS_MAX = 8,
    USER_SIGNALS_MAX = 20000,
};
#define BATCH_INTERVAL (250 * USEC_PER_MSEC)
#define USER_SIGNALS_INTERVAL (10 * USEC_PER_SEC)

static void carry_on(ServiceManager *manager);

static void hang_up(ServiceManager *manager, int error)
{
    log_errno(LOG_DEBUG, error, "Reconnecting to a service manager");
    bus_reconnect(manager->bus);
}

static int on_answer(sd_bus_message *reply, void *userdata, sd_bus_error *error)
{
    Mirror *mirror = userdata;
    ServiceManager *manager = mirror->manager;
    int r = mirror_answered(mirror, reply);

    manager->n_asked--;
    if (r < 0)
        hang_up(manager, r);
    carry_on(manager);
    return 1;
}

static int ask_queued(ServiceManager *manager, sd_bus *bus)
{
    Mirror *mirror;
    int r = 0;

    while (r >= 0 && manager->n_asked < QUESTIONS_MAX && (mirror = TAILQ_FIRST(&manager->queue))) {
        TAILQ_REMOVE(&manager->queue, mirror, in_queue);
        mirror->asked = TAKE(mirror->wanted, QUESTION_NONE);
        manager->n_asked++;
        if (mirror->asked == QUESTION_LOADED)
            r = systemd_call(bus, NULL, "GetUnit", on_answer, mirror, "s", mirror->name);
        else
            r = systemd_ask(bus, mirror->name, mirror->asked == QUESTION_ALL ? "" : SYSTEMD_UNIT,
                            on_answer, mirror);
    }
    return r;
}

static void on_recalled(const char *name, Ending ending, usec_t at, void *userdata)
{
    ServiceManager *manager = userdata;
    Mirror *mirror = name ? map_get(&manager->mirrors, name) : NULL;

    if (mirror)
        course_recall(&mirror->course, &mirror->facts, ending, at);
    if (!name) {
        manager->recall = NULL;
        mirrors_explain(manager);
        carry_on(manager);
    }
}

static void use_idle_moment(ServiceManager *manager, sd_bus *bus)
{
    if (TAKE(manager->untidy, false))
        mirrors_sweep(manager);

    if (!manager->recall && TAKE(manager->endings_unseen, false)) {
        char **names = mirrors_unexplained(manager);
        struct ucred peer = {.pid = 1};

        if (manager->uid != SYSTEM_MANAGER)
            getsockopt(sd_bus_get_fd(bus), SOL_SOCKET, SO_PEERCRED, &peer,
                       &(socklen_t){sizeof peer});
        if (names)
            manager->recall =
                recall_new(manager->event, manager->uid, peer.pid, names, on_recalled, manager);
    }
}

/* Every way of shutting down starts this target. */
static void tell_of_shutdown(ServiceManager *manager)
{
    const Mirror *target = map_get(&manager->mirrors, SHUTDOWN_TARGET);

    if (!target->answered)
        return;
    bool now = target->course.job != 0 || target->course.activity == ACTIVITY_UP;
    if (TAKE(manager->shutting_down, now) != now && manager->events.shutdown)
        manager->events.shutdown(now, manager->events.userdata);
}

/* First reports go out in batches while more are to come, since each batch may cost the listener
 * a pass over all its units. A change never waits. */
static void tell_watches(ServiceManager *manager)
{
    usec_t now = clock_now(CLOCK_MONOTONIC);

    if (TAILQ_EMPTY(&manager->due))
        return;
    if (!TAILQ_EMPTY(&manager->queue) && now < manager->tell_at) {
        timer_set_at(manager->later, manager->tell_at);
        return;
    }

    manager->tell_at = now + BATCH_INTERVAL;
    for (ServiceWatch *watch; (watch = TAILQ_FIRST(&manager->due));) {
        ServiceState state = watch->mirror->state;

        TAILQ_REMOVE(&manager->due, watch, in_due);
        watch->due = false;
        if (state.phase == SERVICE_ACTIVE)
            state.running_for = usec_sub(now, watch->mirror->facts.active_enter);
        watch->changed(&state, watch->userdata);
    }
}

/* Ends every handler. Callbacks run only from here, when nothing is half updated. */
static void carry_on(ServiceManager *manager)
{
    tell_of_shutdown(manager);
    tell_watches(manager);

    sd_bus *bus = bus_connection(manager->bus);
    if (!bus)
        return;
    int r = ask_queued(manager, bus);
    if (r < 0)
        hang_up(manager, r);
    else if (manager->n_asked == 0)
        use_idle_moment(manager, bus);
}

/* Dependencies, and what an alias stands for, may have changed. */
static void ask_all_again(ServiceManager *manager)
{
    _cleanup_free_ Mirror **all = map_entries(&manager->mirrors);

    for (Mirror **mirror = all; *mirror; mirror++) {
        mirror_want(*mirror, QUESTION_STATE, false);
        for (ServiceWatch *next, *watch = LIST_FIRST(&(*mirror)->watches); watch; watch = next) {
            next = LIST_NEXT(watch, in_mirror);
            if (!streq(watch->name, (*mirror)->name))
                mirror_attach(mirror_get(manager, watch->name), watch);
        }
    }
    manager->untidy = true;
}

static int take_job_removed(ServiceManager *manager, sd_bus_message *message)
{
    const char *name, *result;
    uint32_t id;

    if (sd_bus_message_read(message, "uoss", &id, NULL, &name, &result) <= 0)
        return -EBADMSG;

    Mirror *mirror = map_get(&manager->mirrors, name);
    if (mirror)
        mirror_job_ended(mirror, id, result);
    jobs_ended(manager, id, result);
    if (manager->events.activity)
        manager->events.activity(manager->events.userdata);
    return 0;
}

static int take_signal(ServiceManager *manager, sd_bus_message *message)
{
    _cleanup_free_ char *decoded = NULL;
    const char *name;
    Mirror *mirror;
    int reloading;

    if (sd_bus_message_is_signal(message, DBUS_PROPERTIES, "PropertiesChanged")) {
        if (sd_bus_path_decode(sd_bus_message_get_path(message), SYSTEMD_UNIT_PATH, &decoded) > 0 &&
            (mirror = map_get(&manager->mirrors, decoded)))
            return mirror_changed(mirror, message);
    } else if (sd_bus_message_is_signal(message, SYSTEMD_MANAGER, "JobRemoved")) {
        return take_job_removed(manager, message);
    } else if (sd_bus_message_is_signal(message, SYSTEMD_MANAGER, "UnitNew")) {
        /* This stands in for a unit's first change. Our own questions cause it too, for a unit
         * that is unloaded again at once, so asking for its state here would never end. */
        if (sd_bus_message_read_basic(message, 's', &name) > 0 &&
            (mirror = map_get(&manager->mirrors, name)))
            mirror_want(mirror, QUESTION_LOADED, false);
    } else if (sd_bus_message_is_signal(message, SYSTEMD_MANAGER, "Reloading")) {
        if (sd_bus_message_read_basic(message, 'b', &reloading) > 0 && !reloading)
            ask_all_again(manager);
    }
    return 0;
}

static bool is_flooding(ServiceManager *manager)
{
    usec_t now = clock_now(CLOCK_MONOTONIC);

    if (now - manager->signals_since > USER_SIGNALS_INTERVAL) {
        manager->signals_since = now;
        manager->n_signals = 0;
    }
    return manager->uid != SYSTEM_MANAGER && ++manager->n_signals > USER_SIGNALS_MAX;
}

static int on_signal(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    ServiceManager *manager = userdata;

    /* A broker checks the sender of a broadcast, but lets anyone address a signal to us. */
    if (sd_bus_message_get_destination(message))
        return 1;

    int r = is_flooding(manager) ? -ENOBUFS : take_signal(manager, message);
    if (r < 0)
        hang_up(manager, r);
    carry_on(manager);
    return 1;
}

static int on_manager_replaced(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    hang_up(userdata, -ECONNRESET);
    return 1;
}

static int on_subscribed(sd_bus_message *reply, void *userdata, sd_bus_error *error)
{
    if (sd_bus_message_is_method_error(reply, NULL))
        hang_up(userdata, sd_bus_message_get_errno(reply));
    return 1;
}

static int subscribe(ServiceManager *manager, sd_bus *bus)
{
    static const char signals[] =
        "type='signal',sender='" SYSTEMD_NAME "',path_namespace='" SYSTEMD_PATH "'";
    static const char owners[] = "type='signal',sender='org.freedesktop.DBus',"
                                 "member='NameOwnerChanged',arg0='" SYSTEMD_NAME "'";
    int r = sd_bus_add_match_async(bus, NULL, signals, on_signal, on_subscribed, manager);

    if (r >= 0)
        r = sd_bus_add_match_async(bus, NULL, owners, on_manager_replaced, on_subscribed, manager);
    return r < 0 ? r : systemd_call(bus, NULL, "Subscribe", on_subscribed, manager, NULL);
}

static void on_bus_changed(sd_bus *bus, void *userdata)
{
    ServiceManager *manager = userdata;

    if (bus) {
        int r = subscribe(manager, bus);

        if (r < 0)
            hang_up(manager, r);
        ask_all_again(manager);
    } else {
        _cleanup_free_ Mirror **all = map_entries(&manager->mirrors);

        manager->n_asked = 0;
        manager->recall = recall_free(manager->recall);
        for (Mirror **mirror = all; *mirror; mirror++)
            mirror_interrupt(*mirror);
        jobs_fail(manager, "the connection to systemd was lost");
    }
    carry_on(manager);
}

static int on_later(sd_event_source *timer, uint64_t now, void *userdata)
{
    carry_on(userdata);
    return 0;
}

ServiceManager *service_manager_new(sd_event *event, uid_t uid, ServiceManagerEvents events)
{
    ServiceManager *manager = new0(ServiceManager, 1);

    *manager = (ServiceManager){.event = event, .uid = uid, .events = events};
    TAILQ_INIT(&manager->queue);
    TAILQ_INIT(&manager->due);
    manager->later = timer_new(event, on_later, manager);
    mirror_get(manager, SHUTDOWN_TARGET);
    return manager;
}

ServiceManager *service_manager_free(ServiceManager *manager)
{
    if (!manager)
        return NULL;

    _cleanup_free_ Mirror **all = map_entries(&manager->mirrors);
    for (Mirror **mirror = all; *mirror; mirror++)
        for (ServiceWatch *next, *watch = LIST_FIRST(&(*mirror)->watches); watch; watch = next) {
            next = LIST_NEXT(watch, in_mirror);
            service_watch_free(watch);
        }
    jobs_forget(manager);
    map_clear(&manager->mirrors, mirror_free);
    recall_free(manager->recall);
    bus_free(manager->bus);
    sd_event_source_disable_unref(manager->later);
    free(manager);
    return NULL;
}

ServiceWatch *service_watch_new(ServiceManager *manager, const char *name, ServiceChanged changed,
                                void *userdata)
{
    ServiceWatch *watch = new0(ServiceWatch, 1);

    *watch = (ServiceWatch){.name = xstrdup(name), .changed = changed, .userdata = userdata};
    manager->n_watches++;
    mirror_attach(mirror_get(manager, name), watch);
    if (!manager->bus)
        manager->bus = systemd_bus_new(manager->event, manager->uid, on_bus_changed, manager);
    timer_set_after(manager->later, 0);
    return watch;
}

ServiceWatch *service_watch_free(ServiceWatch *watch)
{
    if (!watch)
        return NULL;

    ServiceManager *manager = watch->mirror->manager;
    if (watch->due)
        TAILQ_REMOVE(&manager->due, watch, in_due);
    LIST_REMOVE(watch, in_mirror);
    manager->n_watches--;
    manager->untidy = true;
    free(watch->name);
    free(watch);
    return NULL;
}
