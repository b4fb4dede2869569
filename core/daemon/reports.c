#include "core/daemon/reports.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/timer.h"
#include "core/api/methods.h"
#include "core/daemon/inspection.h"
#include "core/report/health.h"
#include "core/report/seal.h"

typedef struct Reports {
    Inspection *inspection;
    EVP_PKEY *key;
    char *problem; /* Why the last report was not written, or NULL. */
    /* Those found at the start, then each that a report has shown. */
    VECTOR(JournalHead) heads;
    sd_event_source *timer;
} Reports;

/* Takes the sentence, and logs it unless it was the last one. */
static void set_problem(Reports *reports, char *problem)
{
    if (problem && !streq(problem, reports->problem))
        log_warning("%s", problem);
    free(reports->problem);
    reports->problem = problem;
}

static void write_run_file(Daemon *daemon, const char *name, const char *text, mode_t mode)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", daemon->places->run, name);
    int r = file_replace(path, text, strlen(text), mode, false);

    set_problem(daemon->reports,
                r < 0 ? xasprintf("Cannot write %s: %s", path, strerror(-r)) : NULL);
}

static bool load_key(Daemon *daemon)
{
    Reports *reports = daemon->reports;
    _cleanup_free_ char *path = xasprintf("%s/" REPORT_KEY, daemon->places->state);

    int r = key_ensure_private(path, &reports->key);
    if (r < 0) {
        set_problem(reports, xasprintf("Cannot sign reports with %s: %s", path, key_strerror(r)));
        return false;
    }

    _cleanup_free_ char *pem = key_public_pem(reports->key);
    write_run_file(daemon, REPORT_PUBLIC_KEY, pem, 0644);
    return true;
}

static void note_head(Reports *reports, const JournalHead *head)
{
    if (reports->heads.n > 0 && reports->heads.items[reports->heads.n - 1].seq == head->seq)
        return;
    if (reports->heads.n == REPORT_HEADS_MAX)
        VECTOR_REMOVE(reports->heads, reports->heads.items);
    VECTOR_PUSH(reports->heads, *head);
}

/* Writes report.json and returns its text, or NULL if there is no key. */
static char *emit(Daemon *daemon)
{
    Reports *reports = daemon->reports;

    if (!reports->key && !load_key(daemon))
        return NULL;

    /* Only a durable head is shown, so that no crash can look like a rewrite. */
    note_head(reports, &store_status(daemon->store)->usage.head);
    daemon_refresh(daemon);

    ReportProfile profile = health_profile(daemon->model);
    HealthFacts facts = {daemon->model, clock_now(CLOCK_BOOTTIME), reports->heads.items,
                         reports->heads.n};
    _cleanup_(json_decrefp) json_t *body = health_compose(&facts, profile);
    char *text = seal_report(body, reports->key);
    write_run_file(daemon, "report.json", text, profile == PROFILE_MINIMAL ? 0644 : 0600);
    return text;
}

static int on_timer(sd_event_source *timer, usec_t now, void *userdata)
{
    Daemon *daemon = userdata;

    free(emit(daemon));
    /* A report, like a status, is built from many small pieces whose memory would stay ours. */
    malloc_trim(0);
    timer_set_after(timer, daemon->config->settings.report.per);
    return 0;
}

void reports_start(Daemon *daemon)
{
    Reports *reports = daemon->reports = new0(Reports, 1);
    size_t n;
    const JournalHead *opening = store_opening_heads(daemon->store, &n);

    for (size_t i = 0; i < n; i++)
        note_head(reports, &opening[i]);
    reports->inspection = inspection_new(daemon);
    reports->timer = timer_new(daemon->event, on_timer, daemon);
    /* A report of many units takes a while, and whoever waits on the socket comes first. */
    sd_event_source_set_priority(reports->timer, SD_EVENT_PRIORITY_NORMAL + 1);
    load_key(daemon);
    reports_reload(daemon);
}

void reports_tick(Daemon *daemon)
{
    inspection_advance(daemon->reports->inspection);
}

bool reports_boot_was_inspected(const Daemon *daemon)
{
    return inspection_has_looked(daemon->reports->inspection);
}

void reports_reload(Daemon *daemon)
{
    health_request_profile(daemon_model(daemon));
    timer_set_after(daemon->reports->timer, 0);
}

void reports_stop(Daemon *daemon)
{
    Reports *reports = TAKE_PTR(daemon->reports);

    inspection_free(reports->inspection);
    sd_event_source_disable_unref(reports->timer);
    EVP_PKEY_free(reports->key);
    VECTOR_CLEAR(reports->heads);
    free(reports->problem);
    free(reports);
}

void method_report(Request *request)
{
    _cleanup_free_ char *text = emit(request->daemon);

    if (text)
        request_reply(request, EXIT_OK, json_pack("{ss}", "report", text));
    else
        request_fail(request, EXIT_FAILED, "%s", request->daemon->reports->problem);
}

void method_boot_report(Request *request)
{
    Inspection *inspection = request->daemon->reports->inspection;
    ExitStatus status;

    inspection_advance(inspection);
    json_t *report = inspection_describe(inspection, &status);
    request_reply(request, status, report);
}
