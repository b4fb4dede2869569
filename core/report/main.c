/* planarian-inspect RESULT BOOT-ID BACKEND GENERATION CLOSURE-FILE: the part of the boot report
 * that waits on systemd and on mounts. The last two arguments may be empty.
 *
 * RESULT receives {"boot_id", "declared", "complete", "findings": {ITEM: SENTENCE}}. */
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/generation.h"
#include "core/exit-status.h"
#include "core/report/early.h"
#include "core/targets.h"

#define LISTING_TIMEOUT (2 * USEC_PER_MINUTE)

typedef struct Inspection {
    sd_event *event;
    Closure closure;
    usec_t asked_at;
    bool logins_were_closed;
    json_t *findings;
    bool complete;
} Inspection;

/* Returns whether the generation declares anything. */
static int add_generation(Closure *closure, const GenerationBackend *backend, const char *path)
{
    _cleanup_(generation_freep) Generation *generation = NULL;
    _cleanup_strv_ char **members = NULL;

    int r = generation_load(backend, path, &generation) ?: backend->closure(generation, &members);
    if (r < 0)
        return r;
    STRV_FOREACH(member, members)
        closure_add(closure, *member);
    return members != NULL;
}

/* Returns whether there is a closure to check against. */
static int load_closure(Inspection *inspection, BackendKind kind, const char *path,
                        const char *file)
{
    Closure *closure = &inspection->closure;
    const GenerationBackend *backend = generation_backend(kind);
    _cleanup_free_ char *current = realpath("/run/current-system", NULL);
    int r;

    if (*file && (r = closure_add_file(closure, file)) < 0) {
        json_object_set_new(inspection->findings, CLOSURE_TARGET,
                            json_textf("cannot read the closure %s: %s", file, strerror(-r)));
        return false;
    }
    if (!backend || !*path)
        return *file != '\0';

    r = add_generation(closure, backend, path);
    /* After a switch, such as the one that installs planarian, /etc leads into the new system. */
    if (r > 0 && kind == BACKEND_NIX && current && !streq(current, path))
        r = add_generation(closure, backend, current);
    return r != 0 ? r : *file != '\0';
}

static void on_units(int error, const StartedUnit *units, size_t n, void *userdata)
{
    Inspection *inspection = userdata;
    usec_t end = early_boot_end(units, n);

    if (error == 0 && end == USEC_INFINITY && !inspection->logins_were_closed)
        error = -ENODATA;
    if (error == 0) {
        /* Units are read one by one, so one that started since systemd was first asked may be
         * missing even if the end is not: leave that time to the next look. */
        inspection->complete = end <= inspection->asked_at;
        end = MIN(end, inspection->asked_at);
        early_check_units(&inspection->closure, units, n, end, inspection->findings);
        early_check_processes(&inspection->closure, "", end, inspection->findings);
        early_check_helpers(&inspection->closure, "", inspection->findings);
    }
    sd_event_exit(inspection->event, -error);
}

static int inspect(Inspection *inspection)
{
    int r = sd_event_new(&inspection->event);
    if (r < 0)
        return log_error_errno(r, "Cannot create an event loop");

    inspection->asked_at = clock_now(CLOCK_MONOTONIC);
    inspection->logins_were_closed = access(NOLOGIN_PATH, F_OK) == 0;
    UnitListing *listing =
        unit_listing_new(inspection->event, LISTING_TIMEOUT, on_units, inspection);
    r = sd_event_loop(inspection->event);
    unit_listing_free(listing);
    sd_event_unref(inspection->event);
    return r == 0 ? 0 : log_error_errno(r, "Cannot learn from systemd what started early");
}

int main(int argc, char **argv)
{
    _cleanup_(json_decrefp) json_t *findings = json_object();
    Inspection inspection = {.findings = findings};
    uint64_t backend;

    if (argc != 6 || parse_u64(argv[3], &backend) < 0 || backend > BACKEND_NIX) {
        log_error("planarian-inspect is run by planariad; see planarian boot-report");
        return EXIT_USAGE;
    }

    int declared = load_closure(&inspection, (BackendKind)backend, argv[4], argv[5]);
    int r = declared > 0 ? inspect(&inspection) : declared;
    closure_done(&inspection.closure);
    if (r < 0)
        return EXIT_FAILED;

    _cleanup_(json_decrefp) json_t *result =
        json_pack("{ss sb sb sO}", "boot_id", argv[2], "declared", declared, "complete",
                  inspection.complete || !declared, "findings", findings);
    _cleanup_free_ char *text = json_dumps(result, JSON_INDENT(2));
    r = file_replace(argv[1], text, strlen(text), 0600, false);
    if (r < 0)
        log_error_errno(r, "Cannot write %s", argv[1]);
    return r < 0 ? EXIT_FAILED : EXIT_OK;
}
