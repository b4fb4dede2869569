#include "core/daemon/reports.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/background.h"
#include "base/file.h"
#include "base/log.h"
#include "base/timer.h"
#include "core/api/methods.h"
#include "core/daemon/inspection.h"
#include "core/report/health.h"
#include "core/report/seal.h"

/* Laying out and signing more units and incidents than this would hold up the loop. */
enum {
    ROWS_SEALED_AT_ONCE = 2000
};

typedef VECTOR(Request *) Askers;

/* The report that is being made. Its thread, if it has one, owns the body and the text. */
typedef struct Sealing {
    Background *background;
    json_t *body;
    char *text;
    mode_t mode;
    Askers askers;
} Sealing;

typedef struct Reports {
    Inspection *inspection;
    EVP_PKEY *key;
    char *problem; /* Why the last report was not written, or NULL. */
    /* Those found at the start, then each that a report has shown. */
    VECTOR(JournalHead) heads;
    sd_event_source *timer;
    Sealing sealing;
    Askers askers; /* They get the next one. */
    bool wanted;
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

static void seal(void *userdata)
{
    Reports *reports = ((Daemon *)userdata)->reports;

    reports->sealing.text = seal_report(reports->sealing.body, reports->key);
    json_decref(TAKE_PTR(reports->sealing.body));
    /* A report, like a status, is built from many small pieces whose memory would stay ours. */
    malloc_trim(0);
}

static void sealing_done(Sealing *sealing)
{
    background_free(sealing->background);
    free(sealing->text);
    VECTOR_CLEAR(sealing->askers);
    *sealing = (Sealing){0};
}

/* Without a key there is no text. */
static void publish(void *userdata)
{
    Daemon *daemon = userdata;
    Reports *reports = daemon->reports;
    const char *text = reports->sealing.text;

    if (text)
        write_run_file(daemon, "report.json", text, reports->sealing.mode);
    VECTOR_FOREACH(request, reports->sealing.askers)
        if (text)
            request_reply(*request, EXIT_OK, json_pack("{ss}", "report", text));
        else
            request_fail(*request, EXIT_FAILED, "%s", reports->problem);
    sealing_done(&reports->sealing);
    if (reports->wanted)
        timer_set_after(reports->timer, 0);
}

static void compose(Daemon *daemon)
{
    Reports *reports = daemon->reports;

    /* Only a durable head is shown, so that no crash can look like a rewrite. */
    note_head(reports, &store_status(daemon->store)->usage.head);
    daemon_refresh(daemon);

    ReportProfile profile = health_profile(daemon->model);
    HealthFacts facts = {daemon->model, clock_now(CLOCK_BOOTTIME), reports->heads.items,
                         reports->heads.n};
    reports->sealing.body = health_compose(&facts, profile);
    reports->sealing.mode = profile == PROFILE_MINIMAL ? 0644 : 0600;
}

/* Writes report.json and answers those who asked, once any earlier report is out. */
static void emit(Daemon *daemon)
{
    Reports *reports = daemon->reports;

    reports->wanted = reports->sealing.background;
    if (reports->wanted)
        return;

    reports->sealing.askers = TAKE(reports->askers, (Askers){0});
    if (reports->key || load_key(daemon)) {
        compose(daemon);
        if (daemon->model->units.n + daemon->state.incidents.n > ROWS_SEALED_AT_ONCE)
            reports->sealing.background = background_start(daemon->event, seal, publish, daemon);
        if (reports->sealing.background)
            return;
        seal(daemon);
    }
    publish(daemon);
}

static int on_timer(sd_event_source *timer, usec_t now, void *userdata)
{
    Daemon *daemon = userdata;

    timer_set_after(timer, daemon->config->settings.report.per);
    emit(daemon);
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
    sealing_done(&daemon->reports->sealing);

    Reports *reports = TAKE_PTR(daemon->reports);
    VECTOR_CLEAR(reports->askers);
    inspection_free(reports->inspection);
    sd_event_source_disable_unref(reports->timer);
    EVP_PKEY_free(reports->key);
    VECTOR_CLEAR(reports->heads);
    free(reports->problem);
    free(reports);
}

void method_report(Request *request)
{
    VECTOR_PUSH(request->daemon->reports->askers, request);
    emit(request->daemon);
}

void method_boot_report(Request *request)
{
    Inspection *inspection = request->daemon->reports->inspection;
    ExitStatus status;

    inspection_advance(inspection);
    json_t *report = inspection_describe(inspection, &status);
    request_reply(request, status, report);
}
