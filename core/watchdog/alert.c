#include "core/watchdog/alert.h"

#include "base/log.h"
#include "core/act/agent.h"
#include "core/api/notice.h"
#include "core/watchdog/probing.h"

/* No record will ever have this number, and the daemon's boot inspection has the one above. */
#define ALERT_AGENT (UINT64_MAX - 1)

static void on_command_done(const AgentResult *result, void *event)
{
    if (!result->succeeded)
        log_warning("A notice was not delivered: %s", result->detail);
    sd_event_exit(event, 0);
}

static void run_command(const Places *places, char **argv, const char *json)
{
    _cleanup_(sd_event_unrefp) sd_event *event = NULL;

    if (sd_event_new(&event) < 0)
        return;
    agent_start(
        event, places->run, ALERT_AGENT,
        &(AgentCommand){argv, .input = json, .timeout = USEC_PER_MINUTE, .configured = true},
        on_command_done, event);
    sd_event_loop(event);
    agent_forget(places->run, ALERT_AGENT);
}

static void post(const Settings *settings, const ProbeSpec *webhook, const char *json)
{
    Question question = {probe_spec_copy(webhook)};

    string_assign(&question.spec->body, json);
    if (ask_all(settings, &question, 1) == 0 && question.failure)
        log_warning("A notice was not delivered: %s", question.failure);
    free(question.failure);
    probe_spec_unref(question.spec);
}

void alert(const Places *places, const Settings *settings, const char *summary)
{
    _cleanup_free_ char *json = notice_to_json(&(Notice){
        .event = "watchdog",
        .target = "planariad",
        .summary = (char *)summary,
        .time = clock_now(CLOCK_REALTIME),
    });

    log_error("%s", summary);
    if (!settings)
        return;
    VECTOR_FOREACH(target, settings->notify)
        if (target->webhook)
            post(settings, target->webhook, json);
        else
            run_command(places, target->argv, json);
}
