/* Fuzzes the decoding of records, and the fold.
 *
 * As in a recovery, it goes on past those that are refused. Whatever state results, its checkpoint
 * must load and give the same state, or the next compaction would be an Integrity failure. */
#include <err.h>

#include "core/api/change-views.h"
#include "core/store/describe.h"
#include "core/store/replay.h"
#include "tests/fuzz/script.h"
#include "tests/store/random-record.h"

static void sow(Seedbed *bed)
{
    script_sow(bed, 0);
}

static void check_checkpoint(const State *state)
{
    _cleanup_(state_done) State rebuilt = {0};
    _cleanup_(batch_done) Batch checkpoint = {0};
    _cleanup_free_ char *problem = NULL;
    Record record;

    state_snapshot(state, batch_add, &checkpoint);
    VECTOR_FOREACH(entry, checkpoint.entries) {
        entry->in_checkpoint = true;
        if (replay_apply(&rebuilt, entry, &record, &problem) < 0)
            break;
    }

    _cleanup_free_ char *before = state_text(state), *after = state_text(&rebuilt);
    if (problem || !streq(before, after)) {
        warnx("%s\nbefore:\n%s\nafter:\n%s", problem ?: "the state differs", before, after);
        abort();
    }
}

static void describe(const Record *record)
{
    json_auto_t *shown = record_to_json(record);

    free(record_json_details(shown));
}

static bool run(const char *data, size_t size)
{
    _cleanup_(script_done) Script script = {0};
    _cleanup_(state_done) State state = {0};
    bool valid = true;

    script_read(&script, data, size);
    VECTOR_FOREACH(line, script.lines) {
        _cleanup_free_ char *problem = NULL;
        Record record;
        int r = replay_apply(&state, &line->entry, &record, &problem);

        assert((r < 0) == !!problem);
        valid &= r > 0;
        if (r > 0 && line->new_write) /* It is slow, so not all are. */
            describe(&record);
    }
    check_checkpoint(&state);

    json_auto_t *transactions = transactions_to_json(&state.changes, 0, true);
    json_auto_t *generations = generations_to_json(&state.changes);
    assert(transactions && generations);
    return valid;
}

const Target target_records = {"records", sow, run};
