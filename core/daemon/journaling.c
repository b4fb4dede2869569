#include "core/daemon/journaling.h"

#include <systemd/sd-id128.h>

#include "base/log.h"
#include "core/act/agent.h"

/* After this long, a disk that neither writes nor fails is taken to have failed. */
#define DURABLE_PATIENCE (30 * USEC_PER_SEC)

/* Starting a command takes about a millisecond, and a hundred may fall due together. */
#define TURN_MAX (10 * USEC_PER_MSEC)

typedef struct EndedAgent {
    const char *run;
    uint64_t id;
} EndedAgent;

void daemon_when_durable(Daemon *daemon, WhenDurable run, void *userdata)
{
    VECTOR_PUSH(daemon->awaiting,
                (Awaiting){daemon->state.seq, daemon->sink.now.clock, run, userdata});
    sd_event_source_set_enabled(daemon->settler, SD_EVENT_ONESHOT);
}

static void run_awaiting(Daemon *daemon, bool give_up)
{
    const StoreStatus *status = store_status(daemon->store);
    usec_t turn_ends = clock_now(CLOCK_MONOTONIC) + TURN_MAX;
    size_t n = 0;

    /* A callback may add to the list, and so move it. */
    for (; n < daemon->awaiting.n; n++) {
        Awaiting next = daemon->awaiting.items[n];
        bool durable = status->health != STORE_INTEGRITY && next.seq <= status->usage.head.seq;

        if (!durable && !give_up && status->health == STORE_OK &&
            daemon->sink.now.clock < next.since + DURABLE_PATIENCE)
            break;
        if (!give_up && n > 0 && clock_now(CLOCK_MONOTONIC) > turn_ends) {
            sd_event_source_set_enabled(daemon->settler, SD_EVENT_ONESHOT);
            break;
        }
        next.run(durable, next.userdata);
    }
    if (n > 0) {
        daemon->awaiting.n -= n;
        memmove(daemon->awaiting.items, daemon->awaiting.items + n,
                daemon->awaiting.n * sizeof(Awaiting));
    }
}

void journaling_run_durable(Daemon *daemon)
{
    run_awaiting(daemon, false);
}

static void forget_agent(bool durable, void *userdata)
{
    _cleanup_free_ EndedAgent *agent = userdata;

    agent_forget(agent->run, agent->id);
}

static void on_record(const Record *record, void *userdata)
{
    Daemon *daemon = userdata;

    store_append(daemon->store, record);
    if (record->kind == RECORD_AGENT_ENDED)
        daemon_when_durable(
            daemon, forget_agent,
            xmemdup(&(EndedAgent){daemon->places->run, record->id}, sizeof(EndedAgent)));
}

static void on_durable(uint64_t seq, void *userdata)
{
    Daemon *daemon = userdata;

    if (daemon->awaiting.n > 0)
        daemon_sink(daemon);
}

/* Trouble that would have passed by itself may turn into trouble that only a person can end. */
static void tell_blocked(Sink *sink, const StoreStatus *status, const char *blocked)
{
    const Incident *incident = state_unit(sink->state, JOURNAL_TARGET)->incident;
    IncidentType type = status->health == STORE_INTEGRITY ? INCIDENT_INTEGRITY : INCIDENT_RECOVERY;
    _cleanup_free_ char *summary =
        xasprintf("Nothing is changed on this machine: %s. %s", blocked, status->problem);

    if (!incident) {
        sink_raise(sink, type, JOURNAL_TARGET, summary);
    } else if (incident->phase == INCIDENT_OPEN && !strstr(incident->detail ?: "", blocked)) {
        sink_notify(sink, "escalated", incident->id, JOURNAL_TARGET, summary);
        RECORD(sink, RECORD_INCIDENT_RECLASSIFIED, .incident = incident->id, .unit = JOURNAL_TARGET,
               .type = incident_type_names[type], .detail = summary);
    }
}

void journaling_review(Daemon *daemon)
{
    const StoreStatus *status = store_status(daemon->store);
    const char *blocked = store_why_blocked(daemon->store);

    if (blocked)
        tell_blocked(&daemon->sink, status, blocked);
    else
        sink_resolve(&daemon->sink, NULL, JOURNAL_TARGET, "The journal is in order again.");
    daemon->model->circumstances.blocked = blocked ?: daemon->distrusted;
}

static void on_health(const StoreStatus *status, void *userdata)
{
    Daemon *daemon = userdata;

    model_tick(daemon_model(daemon));
    journaling_review(daemon);
}

int journaling_open(Daemon *daemon)
{
    const StoreCallbacks callbacks = {on_durable, on_health, daemon};

    daemon->sink = (Sink){.state = &daemon->state, .write = on_record, .userdata = daemon};
    int r = store_open(daemon->event, daemon->places, daemon->config->settings.journal_size,
                       &daemon->state, &callbacks, &daemon->store);
    if (r == -EBUSY)
        log_error("%s is in use: another planariad is running, or the watchdog is at work",
                  daemon->places->journal);
    else if (r < 0)
        log_error_errno(r, "Cannot open the journal in %s", daemon->places->journal);
    return r;
}

/* Their delivery may be recorded beyond the damage, and each start would then repeat them. This
 * reaches no disk, so those that were never delivered are sent after a recovery. */
static void set_aside_notices(Daemon *daemon)
{
    while (daemon->state.notices.n > 0)
        RECORD(&daemon->sink, RECORD_NOTICE_CLOSED, .id = daemon->state.notices.items[0]->id);
}

bool journaling_start(Daemon *daemon)
{
    bool knew_a_boot = daemon->state.boot_id;
    _cleanup_free_ char *detail = xasprintf("%zu units", daemon->config->units.n);
    sd_id128_t boot = {0};

    sd_id128_get_boot(&boot);
    daemon->new_boot = sink_start_clock(&daemon->sink, SD_ID128_TO_STRING(boot),
                                        clock_now(CLOCK_BOOTTIME), clock_now(CLOCK_REALTIME));
    RECORD(&daemon->sink, RECORD_DAEMON_STARTED, .version = PACKAGE_VERSION,
           .fingerprint = daemon->config->fingerprint, .detail = detail);
    if (store_status(daemon->store)->health == STORE_INTEGRITY)
        set_aside_notices(daemon);
    return daemon->new_boot && knew_a_boot;
}

void journaling_stop(Daemon *daemon)
{
    daemon->stop_by = daemon_sink(daemon)->now.clock;
    store_flush(daemon->store);
    run_awaiting(daemon, true);
    RECORD(&daemon->sink, RECORD_DAEMON_STOPPED);
    store_flush(daemon->store);
}
