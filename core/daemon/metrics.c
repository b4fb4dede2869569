#include "core/daemon/metrics.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"

/* The file is rewritten this often, and sooner after news; but never for more than a hundredth
 * of the daemon's time, however many units there are. */
#define METRICS_PERIOD (15 * USEC_PER_SEC)
enum {
    REST_FACTOR = 100
};

static void put_family(Buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP planarian_%s %s\n# TYPE planarian_%s %s\n", name, help, name, type);
}

static void put_text(Buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

/* Labels come in pairs of name and value, up to a NULL. */
static void put_sample(Buffer *out, const char *name, const char *const *labels, double value)
{
    put_text(out, "planarian_");
    put_text(out, name);
    for (const char *const *label = labels; *label; label += 2) {
        put_text(out, label == labels ? "{" : ",");
        put_text(out, label[0]);
        put_text(out, "=\"");
        for (const char *rest = label[1]; *rest;) {
            size_t plain = strcspn(rest, "\\\"\n");

            buffer_append(out, rest, plain);
            rest += plain;
            if (*rest) {
                buffer_printf(out, "\\%c", *rest == '\n' ? 'n' : *rest);
                rest++;
            }
        }
        put_text(out, label[2] ? "\"" : "\"}");
    }
    buffer_printf(out, " %.15g\n", value);
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void put_single(Buffer *out, const char *name, const char *help, double value)
{
    put_family(out, name, endswith(name, "_total") ? "counter" : "gauge", help);
    put_sample(out, name, LABELS(NULL), value);
}

static double seconds(usec_t duration)
{
    return (double)duration / USEC_PER_SEC;
}

static void put_units(Buffer *out, const Model *model)
{
    put_family(out, "unit_status", "gauge", "1 for the status that each unit has.");
    VECTOR_FOREACH(unit, model->units)
        put_sample(out, "unit_status",
                   LABELS("unit", (*unit)->id, "status", status_names[(*unit)->status]), 1);

    put_family(out, "repairs_total", "counter", "Repairs started since planariad did.");
    VECTOR_FOREACH(unit, model->units)
        if ((*unit)->config->repair.n > 0)
            put_sample(out, "repairs_total", LABELS("unit", (*unit)->id), (*unit)->repairs_started);
}

static void put_probes(Buffer *out, const Model *model)
{
    static const char *const families[][2] = {
        {"probe_success", "1 if the last result was pass or warn."},
        {"probe_duration_seconds", "How long the last run took."},
        {"certificate_expiry_timestamp_seconds", "When the chain that the probe saw ends."},
    };

    for (size_t family = 0; family < ELEMENTSOF(families); family++) {
        put_family(out, families[family][0], "gauge", families[family][1]);
        VECTOR_FOREACH(unit, model->units)
            VECTOR_FOREACH(probe, (*unit)->probes) {
                const Evidence *evidence = &(*probe)->evidence;
                const double values[] = {outcome_is_good(evidence->outcome),
                                         seconds(evidence->duration),
                                         seconds(evidence->cert_expiry)};

                if (evidence->asked_at != 0 && (*unit)->probing &&
                    (family == 0 || values[family] > 0))
                    put_sample(out, families[family][0],
                               LABELS("unit", (*unit)->id, "probe", (*probe)->config->name),
                               values[family]);
            }
    }
}

static void put_incidents(Buffer *out, const Model *model)
{
    size_t open[INCIDENT_TYPE_COUNT] = {0};

    VECTOR_FOREACH(incident, model->sink->state->incidents)
        open[(*incident)->type] += (*incident)->phase == INCIDENT_OPEN;
    put_family(out, "incidents_open", "gauge", "Open incidents of each kind.");
    for (size_t type = 0; type < INCIDENT_TYPE_COUNT; type++)
        put_sample(out, "incidents_open", LABELS("kind", incident_type_names[type]),
                   (double)open[type]);

    put_family(out, "incident_needs_person", "gauge",
               "For each unit with an open incident, 1 if no repair is coming.");
    VECTOR_FOREACH(unit, model->units)
        if (unit_open_incident(*unit))
            put_sample(out, "incident_needs_person", LABELS("unit", (*unit)->id),
                       verdicts[(*unit)->verdict].class == VERDICT_WITHHELD);
}

char *metrics_render(const Daemon *daemon)
{
    const JournalUsage *journal = &store_status(daemon->store)->usage;
    const Model *model = daemon->model;
    Buffer out = {0};

    put_units(&out, model);
    put_probes(&out, model);
    put_incidents(&out, model);
    put_single(&out, "mutation_blocked", "1 if nothing may be changed unasked.",
               model_mutation_blocked(model) || model_short_of_space(model));
    put_single(&out, "integrity_failed", "1 under an Integrity failure.",
               daemon_integrity_failed(daemon));
    put_single(&out, "notices_waiting", "Notices that have not reached every channel.",
               (double)daemon->state.notices.n);
    put_single(&out, "ticks_total", "Ticks since planariad started.", (double)daemon->ticks);
    put_single(&out, "tick_duration_seconds", "How long the last tick kept the event loop.",
               seconds(daemon->tick_work));
    put_single(&out, "last_tick_timestamp_seconds", "When these figures were taken.",
               seconds(daemon->sink.now.time));
    put_single(&out, "journal_used_bytes", "Journal records since the last checkpoint.",
               (double)journal->used);
    put_single(&out, "journal_size_bytes", "The journal's preallocated size.",
               (double)journal->size);
    return buffer_take(&out);
}

static char *metrics_path(const Daemon *daemon)
{
    return xasprintf("%s/metrics.prom", daemon->places->run);
}

void metrics_tick(Daemon *daemon)
{
    usec_t began = clock_now(CLOCK_MONOTONIC), since = began - daemon->metrics.written_at;
    bool news = daemon->metrics.seq != daemon->state.seq;

    if (since < daemon->metrics.took * REST_FACTOR || (!news && since < METRICS_PERIOD))
        return;

    usec_t cpu = clock_now(CLOCK_THREAD_CPUTIME_ID);
    _cleanup_free_ char *path = metrics_path(daemon), *text = metrics_render(daemon);
    int r = file_replace(path, text, strlen(text), 0644, false);
    if (r < 0 && !daemon->metrics.failing)
        log_warning_errno(r, "Cannot write %s", path);
    daemon->metrics =
        (MetricsFile){began, clock_now(CLOCK_THREAD_CPUTIME_ID) - cpu, daemon->state.seq, r < 0};
}

void metrics_remove(const Daemon *daemon)
{
    _cleanup_free_ char *path = metrics_path(daemon);

    unlink(path);
}
