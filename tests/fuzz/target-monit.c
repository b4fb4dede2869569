/* Fuzzes Monit's control file, and a file for it to include. */
#include "base/strv.h"
#include "cli/draft/monit.h"
#include "tests/fuzz/fuzz.h"

static void sow(Seedbed *bed)
{
    sow_files(bed, "tests/fuzz/seeds/monit*");
    sow_quoted_words(bed, "cli/draft/monit*.c", "statement_", " ");
    sow_quoted_words(bed, "cli/draft/monit*.c", "is_one_of", " ");
}

static bool run(const char *data, size_t size)
{
    _cleanup_free_ char *path = scratch_path("monit/monitrc");
    _cleanup_(draft_done) Draft draft;

    scratch_write_parts(STRV("monit/monitrc", "monit/more"), data, size);
    draft_init(&draft, "");
    return monit_import(path, &draft) == 0 && check_draft(&draft);
}

const Target target_monit = {"monit", sow, run, .is_text = true};
