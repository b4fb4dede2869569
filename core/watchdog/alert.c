#include "core/watchdog/alert.h"

#include "base/log.h"
#include "core/act/agent.h"
#include "core/api/notice.h"
#include "prober/pool.h"

/* No record will ever have this number. */
#define ALERT_AGENT UINT64_MAX

static void conclude(bool *done, const char *failure)
{
    if (failure)
        log_warning("A notice was not delivered: %s", failure);
    *done = true;
}

static void on_command_done(const AgentResult *result, void *done)
{
    conclude(done, result->succeeded ? NULL : result->detail);
}

static void on_webhook_done(const ProbeResult *result, void *done)
{
    conclude(done, outcome_is_good(result->outcome) ? NULL : result->detail);
}

static void run_until(sd_event *event, const bool *done)
{
    while (!*done && sd_event_run(event, USEC_INFINITY) >= 0)
        continue;
}

static void run_command(sd_event *event, const Places *places, char **argv, const char *json)
{
    bool done = false;

    agent_start(event, places->run, ALERT_AGENT,
                &(AgentCommand){argv, .input = json, .timeout = USEC_PER_MINUTE}, on_command_done,
                &done);
    run_until(event, &done);
    agent_forget(places->run, ALERT_AGENT);
}

static void post(sd_event *event, const char *user, const ProbeSpec *webhook, const char *json)
{
    _cleanup_free_ char *prober = places_helper("planarian-prober");
    _cleanup_(probe_pool_freep) ProbePool *pool = NULL;
    bool done = false;

    if (probe_pool_new(event, &(ProbePoolOptions){prober, user}, &pool) < 0)
        return;

    ProbeSpec *spec = probe_spec_copy(webhook);
    string_assign(&spec->body, json);
    PooledProbe *request = pooled_probe_new(pool, spec, on_webhook_done, &done);
    pooled_probe_submit(request);
    run_until(event, &done);
    pooled_probe_free(request);
    probe_spec_unref(spec);
}

void alert(const Places *places, const Settings *settings, const char *summary)
{
    _cleanup_(sd_event_unrefp) sd_event *event = NULL;
    _cleanup_free_ char *json = notice_to_json(&(Notice){
        .event = "watchdog",
        .target = "planariad",
        .summary = (char *)summary,
        .time = clock_now(CLOCK_REALTIME),
    });

    log_error("%s", summary);
    if (!settings || sd_event_new(&event) < 0)
        return;
    VECTOR_FOREACH(target, settings->notify)
        if (target->webhook)
            post(event, settings->sandbox_user, target->webhook, json);
        else
            run_command(event, places, target->argv, json);
}
