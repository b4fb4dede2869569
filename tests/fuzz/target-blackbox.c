/* Fuzzes blackbox_exporter's modules, Prometheus's jobs, and a file for those to include. */
#include "base/strv.h"
#include "cli/draft/blackbox.h"
#include "tests/fuzz/fuzz.h"

static void sow(Seedbed *bed)
{
    sow_files(bed, "tests/fuzz/seeds/blackbox*");
    sow_quoted_words(bed, "cli/draft/blackbox.c", ", as_", "");
    sow_quoted_words(bed, "cli/draft/{blackbox,prometheus}.c", "node_get", "");
}

static bool run(const char *data, size_t size)
{
    _cleanup_free_ char *modules = scratch_path("blackbox/modules");
    _cleanup_free_ char *jobs = scratch_path("blackbox/jobs");
    _cleanup_(draft_done) Draft draft;
    _cleanup_(blackbox_done) Blackbox blackbox;

    scratch_write_parts(STRV("blackbox/modules", "blackbox/jobs", "blackbox/more"), data, size);
    draft_init(&draft, "");
    blackbox_init(&blackbox, &draft);
    blackbox_read_modules(&blackbox, modules);
    blackbox_read_prometheus(&blackbox, jobs);
    return blackbox.mistakes.n == 0 && check_draft(&draft);
}

const Target target_blackbox = {"blackbox", sow, run, .is_text = true};
