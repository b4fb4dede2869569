/* A daemon that starts before logins open looks at the closure twice: at once, for the admission,
 * and again when the early boot is over. The last result is kept for the rest of the boot, since a
 * live change may make the machine look different to a later daemon. */
#include "core/daemon/inspection.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "core/act/agent.h"
#include "core/daemon/journaling.h"
#include "core/report/boot.h"
#include "core/report/early.h"

/* What "make sign-core" installs. */
#define PACKAGED_KEY PKGDATADIR "/planariad.pub"
#define PACKAGED_SIGNATURE PKGDATADIR "/planariad.sig"

/* The agent changes nothing, so it is not journaled, and has an id that no record can. */
#define AGENT_ID UINT64_MAX
#define AGENT_TIMEOUT (3 * USEC_PER_MINUTE)

struct Inspection {
    Daemon *daemon;
    BootReport report;
    char *result_path;
    Agent *agent;
    bool looked;
    bool complete;
    usec_t retry_delay;
    usec_t retry_at;
};

static void set_closure(Inspection *inspection, CheckResult result, const char *detail)
{
    inspection->report.closure = result;
    string_assign(&inspection->report.closure_detail, detail);
}

/* Returns false if no agent has left a result in this boot. */
static bool take_result(Inspection *inspection)
{
    _cleanup_(json_decrefp) json_t *result = json_load_file(inspection->result_path, 0, NULL);
    json_t *findings = json_object_get(result, "findings");
    CheckResult clean = json_get_boolean(result, "declared") ? CHECK_OK : CHECK_NOT_CONFIGURED;

    if (!findings || !streq(json_get_string(result, "boot_id"), inspection->daemon->state.boot_id))
        return false;

    /* A process that the first look found may have gone by the second. */
    json_object_update(inspection->report.undeclared, findings);
    inspection->looked = true;
    inspection->complete = json_get_boolean(result, "complete");
    set_closure(inspection,
                json_object_size(inspection->report.undeclared) > 0 ? CHECK_FAILED : clean,
                inspection->complete ? NULL : "so far; logins have not opened yet");
    return true;
}

static void conclude(Inspection *inspection)
{
    Daemon *daemon = inspection->daemon;
    ExitStatus status;

    boot_report_raise(&inspection->report, daemon_sink(daemon));
    if (!inspection->complete || !daemon->new_boot)
        return;

    _cleanup_(json_decrefp) json_t *report = inspection_describe(inspection, &status);
    _cleanup_free_ char *detail =
        xasprintf("%zu findings", json_array_size(json_object_get(report, "findings")));
    RECORD(&daemon->sink, RECORD_BOOT_REPORT, .boot_id = daemon->state.boot_id,
           .verdict = json_get_string(report, "result"), .detail = detail);
}

static void on_agent_done(const AgentResult *result, void *userdata)
{
    Inspection *inspection = userdata;

    inspection->agent = NULL;
    agent_forget(inspection->daemon->places->run, AGENT_ID);
    if (result->succeeded && take_result(inspection)) {
        conclude(inspection);
        return;
    }

    log_warning("The boot was not checked against its closure: %s", result->detail);
    set_closure(inspection, CHECK_UNKNOWN, result->detail);
    inspection->retry_delay = MAX(2 * inspection->retry_delay, 5 * USEC_PER_SEC);
    inspection->retry_at = clock_now(CLOCK_MONOTONIC) + inspection->retry_delay;
}

void inspection_advance(Inspection *inspection)
{
    Daemon *daemon = inspection->daemon;
    const Settings *settings = &daemon->config->settings;
    const ChangeState *changes = &daemon->state.changes;
    BackendKind backend = settings->changes.generations.backend;

    if (inspection->complete || inspection->agent ||
        clock_now(CLOCK_MONOTONIC) < inspection->retry_at ||
        (backend != BACKEND_NONE && !streq(changes->surveyed_boot, daemon->state.boot_id)) ||
        (inspection->looked && access(NOLOGIN_PATH, F_OK) == 0))
        return;

    const char *generation = backend != BACKEND_NONE ? changes->marks[MARK_BOOTED] : NULL;
    if (!generation && !settings->boot.closure) {
        inspection->complete = true;
        set_closure(inspection, CHECK_NOT_CONFIGURED, NULL);
        conclude(inspection);
        return;
    }

    _cleanup_free_ char *program = places_helper("planarian-inspect");
    _cleanup_free_ char *backend_number = xasprintf("%d", (int)backend);
    AgentCommand command = {
        .argv = STRV(program, inspection->result_path, daemon->state.boot_id, backend_number,
                     generation ?: "", settings->boot.closure ?: ""),
        .environment = environ,
        .timeout = AGENT_TIMEOUT,
    };
    inspection->agent = agent_start(daemon->event, daemon->places->run, AGENT_ID, &command,
                                    on_agent_done, inspection);
}

bool inspection_has_looked(const Inspection *inspection)
{
    return inspection->looked || inspection->complete;
}

json_t *inspection_describe(const Inspection *inspection, ExitStatus *ret_status)
{
    const StoreStatus *journal = store_status(inspection->daemon->store);

    return boot_report_describe(&inspection->report, &inspection->daemon->state,
                                journal->health == STORE_INTEGRITY ? journal->problem : NULL,
                                ret_status);
}

static CoreCheck check_core(const Daemon *daemon)
{
    const char *key = daemon->config->settings.boot.signing_key;

    /* A private instance may well run from a build tree, which no packager has signed. */
    if (!key && !daemon->places->home && access(PACKAGED_KEY, F_OK) == 0)
        key = PACKAGED_KEY;
    return core_check("/proc/self/exe", key,
                      daemon->config->settings.boot.signature ?: PACKAGED_SIGNATURE);
}

Inspection *inspection_new(Daemon *daemon)
{
    Inspection *inspection = new0(Inspection, 1);

    *inspection = (Inspection){
        .daemon = daemon,
        .report = {TEST_BUILD, check_core(daemon), CHECK_PENDING, .undeclared = json_object()},
        .result_path = xasprintf("%s/closure.json", daemon->places->run),
    };
    if (inspection->report.core.problem)
        daemon->distrusted =
            "planariad fails the check of its signature (see \"planarian boot-report\")";
    journaling_review(daemon);
    take_result(inspection);
    conclude(inspection);
    return inspection;
}

void inspection_free(Inspection *inspection)
{
    if (inspection->agent)
        agent_end(inspection->agent);
    agent_free(inspection->agent);
    boot_report_done(&inspection->report);
    free(inspection->result_path);
    free(inspection);
}
