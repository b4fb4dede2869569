/* core/act/runner.h: runs the steps that a Changer asks for, as agents, and reports how they end.
 */
#pragma once
#include "core/act/agent.h"
#include "core/manifest/config.h"
#include "core/model/transaction.h"
#include "core/store/store.h"

typedef struct Runner Runner;

typedef struct RunnerCallbacks {
    /* Brings the sink's clock up to date. */
    void (*set_clock)(void *userdata);
    /* A step has ended, and the changer has been told. */
    void (*finished)(Step step, const StepResult *result, void *userdata);
    void *userdata;
} RunnerCallbacks;

/* Borrows its arguments. The agents that the state has now will be adopted, never started. */
Runner *runner_new(sd_event *event, const Places *places, Store *store, Changer *changer,
                   const RunnerCallbacks *callbacks);
/* Leaves the agents running. Accepts and returns NULL. */
Runner *runner_free(Runner *runner);
DEFINE_CLEANUP(Runner *, runner_free);

/* Starts the steps whose records are durable. Without settings, only those of a transaction that
 * is already built can succeed. */
void runner_sync(Runner *runner, const Settings *settings);

/* Runs STEP_SURVEY or STEP_MEASURE, unless one is running. They change nothing on the machine, so
 * they are not journaled. */
void runner_look(Runner *runner, const Settings *settings, Step step);

void runner_end_agent(Runner *runner, uint64_t agent);

/* For ChangeRequest.site. The caller frees it. */
char *runner_describe_site(const Settings *settings, bool rollback);

/* Whether logins are open, which comes just after planarian-ready.target. */
bool boot_is_ready(const Places *places);
