#include "core/daemon/daemon.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "base/file.h"
#include "base/log.h"
#include "base/timer.h"
#include "core/api/server.h"
#include "core/daemon/actions.h"
#include "core/daemon/changes.h"
#include "core/daemon/journaling.h"
#include "core/daemon/metrics.h"
#include "core/daemon/probing.h"
#include "core/daemon/reload.h"
#include "core/daemon/reports.h"
#include "core/daemon/services.h"
#include "core/manifest/window.h"

#define TICK_SPACING_MIN (200 * USEC_PER_MSEC)
/* Deciding may take a pass over all units and edges, however few results have come. So the model
 * rests this many times as long as it works, and one pass serves all that arrive meanwhile. Rest
 * can be saved up, so a lone event never waits. */
#define REST_FACTOR 8
#define REST_MAX (100 * USEC_PER_MSEC)
/* A webhook under way gets this long to be answered, so that it need not be sent again. */
#define STOP_PATIENCE (3 * USEC_PER_SEC)

static usec_t steady_now(const Daemon *daemon)
{
    return clock_now(CLOCK_BOOTTIME) + daemon->state.clock_offset;
}

Sink *daemon_sink(Daemon *daemon)
{
    daemon->sink.now = (Moment){steady_now(daemon), clock_now(CLOCK_REALTIME)};
    sd_event_source_set_enabled(daemon->settler, SD_EVENT_ONESHOT);
    return &daemon->sink;
}

Model *daemon_model(Daemon *daemon)
{
    daemon_sink(daemon);
    return daemon->model;
}

static void on_effect(const Effect *effect, void *userdata)
{
    Daemon *daemon = userdata;

    switch (effect->kind) {
    case EFFECT_WATCH:
        services_watch(daemon->services, effect->unit);
        break;
    case EFFECT_UNWATCH:
        services_unwatch(daemon->services, effect->unit);
        break;
    case EFFECT_PROBE:
        probing_run(daemon->probing, effect->probe);
        break;
    case EFFECT_DROP_PROBE:
        probing_drop(effect->probe);
        break;
    case EFFECT_CANARY:
        probing_run_canary(daemon->probing);
        break;
    default:
        actions_queue(daemon->actions, effect);
    }
}

/* Returns how long it is until a window next opens or closes. */
static usec_t observe_windows(Daemon *daemon)
{
    Circumstances *circumstances = &daemon->model->circumstances;
    usec_t realtime = daemon->sink.now.time, next = USEC_INFINITY, change;

    /* A window's time zone goes through the environment, which the other thread may be reading. */
    if (reloader_is_reading(daemon->reloader))
        return USEC_INFINITY;
    circumstances->open_windows.n = 0;
    VECTOR_FOREACH(window, daemon->config->settings.maintenance) {
        if (window_is_open(window, realtime, &change))
            VECTOR_PUSH(circumstances->open_windows, window);
        next = MIN(next, change);
    }
    return next - realtime;
}

static void tick(Daemon *daemon)
{
    usec_t now = daemon->sink.now.clock;

    probing_report_slow_tick(daemon->probing);
    daemon->ticks++;
    daemon->last_tick = now;
    daemon->next_tick = now + MIN(daemon->config->settings.tick, observe_windows(daemon));

    model_set_conditions(daemon->model, conditions_observer_get(daemon->conditions));
    services_sweep(daemon->services);
    journaling_review(daemon);
    model_tick(daemon->model);
}

static void settle(Daemon *daemon)
{
    usec_t began = daemon_sink(daemon)->now.clock;
    bool ticking = began >= daemon->next_tick;

    sd_event_source_set_enabled(daemon->settler, SD_EVENT_OFF);
    if (ticking)
        tick(daemon);
    daemon->model->circumstances.can_collect = changes_can_collect(daemon);
    usec_t wake = MIN(daemon->next_tick, daemon->stop_by ?: USEC_INFINITY),
           wanted = model_settle(daemon->model);

    changes_settle(daemon, ticking);
    if (ticking) {
        reports_tick(daemon);
        metrics_tick(daemon);
        daemon->tick_work = steady_now(daemon) - began;
        probing_note_tick(daemon->probing, daemon->tick_work);
    }
    journaling_run_durable(daemon);

    timer_set_after(daemon->timer, usec_sub(MIN(wake, wanted), steady_now(daemon)));
    if (daemon->stop_by != 0 && (began >= daemon->stop_by || !actions_busy(daemon->actions)))
        sd_event_exit(daemon->event, 0);
}

static void settle_if_rested(Daemon *daemon)
{
    if (clock_now(CLOCK_MONOTONIC) < daemon->rest_until) {
        timer_set_at(daemon->timer, daemon->rest_until);
        return;
    }

    usec_t before = clock_now(CLOCK_THREAD_CPUTIME_ID);
    settle(daemon);
    usec_t work = clock_now(CLOCK_THREAD_CPUTIME_ID) - before, now = clock_now(CLOCK_MONOTONIC);
    usec_t resting_since = MAX(daemon->rest_until, usec_sub(now, REST_MAX));
    daemon->rest_until = MIN(resting_since + work * REST_FACTOR, now + REST_MAX);
}

static int on_settle(sd_event_source *source, void *userdata)
{
    settle_if_rested(userdata);
    return 0;
}

static int on_timer(sd_event_source *source, usec_t now, void *userdata)
{
    settle_if_rested(userdata);
    return 0;
}

void daemon_refresh(Daemon *daemon)
{
    model_tick(daemon_model(daemon));
    model_settle(daemon->model);
}

void daemon_tick_soon(Daemon *daemon)
{
    daemon->next_tick = MIN(daemon->next_tick, daemon->last_tick + TICK_SPACING_MIN);
    daemon_sink(daemon);
}

static void on_conditions_changed(void *userdata)
{
    Daemon *daemon = userdata;

    /* A logout must be known before its units are seen to fail. */
    model_set_conditions(daemon_model(daemon), conditions_observer_get(daemon->conditions));
    daemon_tick_soon(daemon);
}

static void on_sleeping(void *userdata)
{
    daemon_model(userdata)->circumstances.sleeping = true;
}

static void on_resumed(usec_t slept, void *userdata)
{
    Model *model = daemon_model(userdata);

    model->circumstances.sleeping = false;
    model_resumed(model, slept);
    changes_resumed(userdata);
    daemon_tick_soon(userdata);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata)
{
    Daemon *daemon = userdata;

    if (info->ssi_signo == SIGHUP) {
        reloader_reload(daemon->reloader, NULL);
    } else if (daemon->stop_by == 0) {
        sd_notify(false, "STOPPING=1");
        daemon->stop_by = daemon_sink(daemon)->now.clock + STOP_PATIENCE;
        daemon->model->circumstances.shutting_down = true;
    }
    return 0;
}

void daemon_configure(Daemon *daemon, Config *config, const Actor *actor)
{
    _cleanup_(config_freep) Config *old = daemon->config == config ? NULL : daemon->config;
    _cleanup_free_ char *detail = xasprintf("%zu units", config->units.n);

    daemon->config = config;
    if (old && old->fingerprint != config->fingerprint)
        RECORD_BY(daemon_sink(daemon), actor, RECORD_CONFIG_CHANGED,
                  .fingerprint = config->fingerprint, .detail = detail);
    conditions_observer_configure(daemon->conditions, config);
    model_configure(daemon_model(daemon), config, conditions_observer_get(daemon->conditions));
    observe_windows(daemon);
    model_tick(daemon->model);
    if (old) {
        changes_reload(daemon);
        reports_reload(daemon);
        daemon_tick_soon(daemon);
        /* The loop has been held long enough: whoever waits on the socket comes first. */
        daemon->rest_until = clock_now(CLOCK_MONOTONIC) + USEC_PER_MSEC;
    }
}

bool daemon_integrity_failed(const Daemon *daemon)
{
    VECTOR_FOREACH(incident, daemon->state.incidents)
        if ((*incident)->type == INCIDENT_INTEGRITY)
            return true;
    return store_status(daemon->store)->health == STORE_INTEGRITY;
}

void daemon_reopen(Daemon *daemon)
{
    daemon->reopen = daemon->stop_by == 0;
    sd_event_exit(daemon->event, 0);
}

static int open_loop(Daemon *daemon)
{
    static const int signals[ELEMENTSOF(daemon->signals)] = {SIGTERM, SIGINT, SIGHUP};

    int r = sd_event_new(&daemon->event);
    if (r >= 0)
        r = sd_event_set_watchdog(daemon->event, true);
    if (r >= 0)
        r = sd_event_add_defer(daemon->event, &daemon->settler, on_settle, daemon);
    for (size_t i = 0; r >= 0 && i < ELEMENTSOF(signals); i++)
        r = sd_event_add_signal(daemon->event, &daemon->signals[i], signals[i], on_signal, daemon);
    if (r < 0)
        return log_error_errno(r, "Cannot set up the event loop");
    daemon->timer = timer_new(daemon->event, on_timer, daemon);
    return 0;
}

static int open_pool(Daemon *daemon)
{
    static const ConditionsHandlers handlers = {on_conditions_changed, on_sleeping, on_resumed};
    _cleanup_free_ char *prober = places_helper("planarian-prober");

    int r = probe_pool_new(daemon->event,
                           &(ProbePoolOptions){prober, daemon->config->settings.sandbox_user},
                           &daemon->pool);
    if (r < 0)
        return r;
    daemon->conditions = conditions_observer_new(daemon->event, prober, &handlers, daemon);
    return 0;
}

static ExitStatus start(Daemon *daemon)
{
    daemon->config = TAKE_PTR(daemon->legacy->config) ?: reload_first(daemon->places);
    if (!daemon->config)
        return EXIT_BAD_CONFIG;

    int r = directory_make(daemon->places->run, 0755);
    if (r < 0) {
        log_error_errno(r, "Cannot create %s", daemon->places->run);
        return r == -EACCES ? EXIT_DENIED : EXIT_FAILED;
    }
    if (open_loop(daemon) < 0)
        return EXIT_FAILED;
    /* The journal's lock comes first: it keeps a second daemon from taking the socket. */
    if (journaling_open(daemon) < 0)
        return EXIT_NO_JOURNAL;
    file_remove_unfinished(daemon->places->run);
    file_remove_unfinished(daemon->places->state);
    if (reload_finish_accept(daemon) < 0 || open_pool(daemon) < 0)
        return EXIT_BAD_CONFIG;
    if (server_new(daemon, &daemon->legacy->listener, &daemon->server) < 0)
        return EXIT_FAILED;

    daemon->administrators = administrators_find();
    daemon->probing = probing_new(daemon);
    daemon->services = services_new(daemon);
    daemon->reloader = reloader_new(daemon);

    /* The very first start is no sign that the machine has just come up. */
    bool rebooted = journaling_start(daemon);
    daemon->model = model_new(daemon_sink(daemon), rebooted, on_effect, daemon);
    daemon->actions = actions_new(daemon);
    daemon_configure(daemon, daemon->config, NULL);
    journaling_review(daemon);
    /* Before any change is taken up, the program must have been checked against its signature. */
    reports_start(daemon);
    changes_start(daemon);
    return EXIT_OK;
}

ExitStatus daemon_new(const Places *places, Legacy *legacy, Daemon **ret)
{
    Daemon *daemon = new0(Daemon, 1);

    daemon->places = places;
    daemon->legacy = legacy;
    ExitStatus status = start(daemon);
    *ret = status == EXIT_OK ? daemon : daemon_free(daemon);
    return status;
}

Daemon *daemon_free(Daemon *daemon)
{
    if (daemon->model) {
        journaling_stop(daemon);
        metrics_remove(daemon);
        reports_stop(daemon);
        changes_stop(daemon);
    }
    reloader_free(daemon->reloader);
    actions_free(daemon->actions);
    model_free(daemon->model);
    server_free(daemon->server);
    services_free(daemon->services);
    probing_free(daemon->probing);
    conditions_observer_free(daemon->conditions);
    probe_pool_free(daemon->pool);
    store_free(daemon->store);
    state_done(&daemon->state);
    daemon->legacy->config = daemon->config;

    VECTOR_CLEAR(daemon->awaiting);
    for (size_t i = 0; i < ELEMENTSOF(daemon->signals); i++)
        sd_event_source_disable_unref(daemon->signals[i]);
    sd_event_source_disable_unref(daemon->timer);
    sd_event_source_disable_unref(daemon->settler);
    sd_event_unref(daemon->event);
    free(daemon);
    return NULL;
}
