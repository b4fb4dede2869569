#include "core/daemon/probing.h"

#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"

#define SLOW_TICK (500 * USEC_PER_MSEC)
#define SLOW_TICK_WARNING_SPACING USEC_PER_MINUTE
#define CANARY_PROMPT (500 * USEC_PER_MSEC)
enum {
    PROBES_NAMED = 10,
    EXITS_IN_ONE_TURN = 256,
};

struct Probing {
    Daemon *daemon;
    PooledProbe *canary;
    /* An epoll of all pidfds. As one source, thousands of deaths take turns with the socket, and
     * need no lower priority, at which a busy loop would never get to them. */
    int exits;
    sd_event_source *exit_watch;
    usec_t slowest; /* Since the last tick. */
    usec_t quiet_until;
};

typedef struct Asker {
    ProbeDone done;
    void *userdata;
    bool too_late; /* It asked while a run was under way, and gets the next. */
} Asker;

typedef struct Runner {
    Probing *probing;
    Probe *probe;
    PooledProbe *pooled;
    VECTOR(Asker) askers;
    pid_t pid;
    int pidfd;
} Runner;

static void unwatch_process(Runner *runner)
{
    /* Closing is not enough while a child that is being started holds a copy. */
    if (runner->pidfd >= 0)
        epoll_ctl(runner->probing->exits, EPOLL_CTL_DEL, runner->pidfd, NULL);
    runner->pidfd = fd_close(runner->pidfd);
}

static int on_exits(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    struct epoll_event exits[EXITS_IN_ONE_TURN];
    int n = epoll_wait(fd, exits, ELEMENTSOF(exits), 0);

    for (int i = 0; i < n; i++) {
        Runner *runner = exits[i].data.ptr;

        unwatch_process(runner);
        model_process_exited(daemon_model(runner->probing->daemon), runner->probe);
    }
    return 0;
}

Probing *probing_new(Daemon *daemon)
{
    Probing *probing = new0(Probing, 1);

    probing->daemon = daemon;
    probing->exits = epoll_create1(EPOLL_CLOEXEC);
    if (sd_event_add_io(daemon->event, &probing->exit_watch, probing->exits, EPOLLIN, on_exits,
                        NULL) < 0)
        log_warning("Cannot watch processes, so a death is seen only when its probe next runs");
    return probing;
}

Probing *probing_free(Probing *probing)
{
    if (!probing)
        return NULL;
    pooled_probe_free(probing->canary);
    sd_event_source_disable_unref(probing->exit_watch);
    fd_close(probing->exits);
    free(probing);
    return NULL;
}

/* Each pid is watched once, so a worker that keeps naming a dead one cannot make the loop spin. */
static void watch_process(Runner *runner, pid_t pid)
{
    if (pid <= 0 || pid == runner->pid)
        return;
    unwatch_process(runner);
    runner->pid = pid;
    runner->pidfd = pidfd_open(pid, 0);
    if (runner->pidfd >= 0)
        epoll_ctl(runner->probing->exits, EPOLL_CTL_ADD, runner->pidfd,
                  &(struct epoll_event){EPOLLIN, {.ptr = runner}});
}

static void answer_askers(Runner *runner, const ProbeResult *result, bool all)
{
    size_t waiting = 0;

    VECTOR_FOREACH(asker, runner->askers)
        if (asker->too_late && !all)
            runner->askers.items[waiting++] = (Asker){asker->done, asker->userdata};
        else
            asker->done(result, asker->userdata);
    runner->askers.n = waiting;
}

/* Free space is not enough for the journal's filesystem: its reservation counts too. */
static bool lost_reservation(const Runner *runner)
{
    const StoreStatus *status = store_status(runner->probing->daemon->store);

    return runner->probe->unit->config->storage == STORAGE_JOURNAL &&
           runner->probe->spec->kind == PROBE_FILESYSTEM && status->health != STORE_INTEGRITY &&
           !status->reservation_intact;
}

static void on_result(const ProbeResult *reported, void *userdata)
{
    Runner *runner = userdata;
    Probing *probing = runner->probing;
    Model *model = daemon_model(probing->daemon);
    ProbeResult result = *reported;

    if (outcome_is_good(result.outcome) && lost_reservation(runner)) {
        result.outcome = OUTCOME_FAIL;
        result.fault = FAULT_NO_SPACE;
        result.detail = "the journal's reservation is not intact";
    }
    probing->slowest = MAX(probing->slowest, result.duration);
    if (runner->probe->spec->kind == PROBE_PROCESS)
        watch_process(runner, result.pid);
    model_probe_done(model, runner->probe, &result);

    if (runner->askers.n > 0) {
        answer_askers(runner, &result, false);
        if (runner->askers.n > 0)
            model_run_probe(model, runner->probe);
    }
}

static Runner *runner_of(Probing *probing, Probe *probe)
{
    if (!probe->runner) {
        Runner *runner = probe->runner = new0(Runner, 1);

        *runner = (Runner){probing, probe,
                           pooled_probe_new(probing->daemon->pool, probe->spec, on_result, runner),
                           .pidfd = -1};
    }
    return probe->runner;
}

void probing_run(Probing *probing, Probe *probe)
{
    Runner *runner = runner_of(probing, probe);

    pooled_probe_want_output(runner->pooled, runner->askers.n > 0);
    pooled_probe_submit(runner->pooled);
}

void probing_ask(Probing *probing, Probe *probe, ProbeDone done, void *userdata)
{
    Runner *runner = runner_of(probing, probe);

    VECTOR_PUSH(runner->askers, (Asker){done, userdata, probe->outstanding});
    model_run_probe(daemon_model(probing->daemon), probe);
}

void probing_drop(Probe *probe)
{
    static const ProbeResult gone = {OUTCOME_ABANDONED, .phase = PHASE_RUN,
                                     .detail = "the probe was removed"};
    Runner *runner = probe->runner;

    if (!runner)
        return;
    answer_askers(runner, &gone, true);
    VECTOR_CLEAR(runner->askers);
    unwatch_process(runner);
    pooled_probe_free(runner->pooled);
    free(runner);
}

static void on_canary(const ProbeResult *result, void *userdata)
{
    Probing *probing = userdata;

    model_canary_done(daemon_model(probing->daemon),
                      result->outcome != OUTCOME_PASS || result->duration > CANARY_PROMPT);
}

/* One probe answers both questions: whether the pool is prompt, and how loaded the machine is. */
void probing_run_canary(Probing *probing)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = probe_spec_new(PROBE_RESOURCE);

    spec->target = xstrdup("pressure");
    spec->max = (Amount){probing->daemon->config->settings.overload, .percent = true, .set = true};
    pooled_probe_free(probing->canary);
    probing->canary = pooled_probe_new(probing->daemon->pool, spec, on_canary, probing);
    pooled_probe_submit(probing->canary);
}

void probing_note_tick(Probing *probing, usec_t work)
{
    probing->slowest = MAX(probing->slowest, work);
}

static int slowest_first(const void *a, const void *b)
{
    usec_t x = (*(Probe *const *)a)->evidence.duration, y = (*(Probe *const *)b)->evidence.duration;

    return (x < y) - (x > y);
}

void probing_report_slow_tick(Probing *probing)
{
    const Daemon *daemon = probing->daemon;
    usec_t took = TAKE(probing->slowest, 0);
    _cleanup_(buffer_done) Buffer names = {0};
    VECTOR(Probe *) ran = {0};

    if (took <= SLOW_TICK || daemon->sink.now.clock < probing->quiet_until)
        return;
    probing->quiet_until = daemon->sink.now.clock + SLOW_TICK_WARNING_SPACING;

    VECTOR_FOREACH(unit, daemon->model->units)
        VECTOR_FOREACH(probe, (*unit)->probes)
            if ((*probe)->evidence.taken_at >= daemon->last_tick)
                VECTOR_PUSH(ran, *probe);
    if (ran.n > 1)
        qsort(ran.items, ran.n, sizeof(Probe *), slowest_first);
    for (size_t i = 0; i < MIN(ran.n, PROBES_NAMED); i++)
        buffer_printf(&names, "%s %s/%s (%s)", i == 0 ? ":" : ",", ran.items[i]->unit->id,
                      ran.items[i]->config->name, FORMAT_DURATION(ran.items[i]->evidence.duration));
    log_warning("A tick took %s, more than 500ms, with %zu probes%s%s", FORMAT_DURATION(took),
                ran.n, buffer_text(&names), ran.n > PROBES_NAMED ? ", and faster ones" : "");
    VECTOR_CLEAR(ran);
}
