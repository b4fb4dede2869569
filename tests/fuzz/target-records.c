/* Fuzzes the decoding of records, and the fold.
 *
 * As in a recovery, it goes on past those that are refused. A twin that is rebuilt from its own
 * checkpoint along the way must take and refuse the same records, and end in the same state. */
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

/* Replaces the state by what its checkpoint gives. */
static void compact(State *state)
{
    _cleanup_(batch_done) Batch checkpoint = {0};
    _cleanup_(state_done) State old = TAKE(*state, (State){0});
    char *problem = NULL;
    Record record;

    state_snapshot(&old, batch_add, &checkpoint);
    VECTOR_FOREACH(entry, checkpoint.entries) {
        entry->in_checkpoint = true;
        if (replay_apply(state, entry, &record, &problem) < 0) {
            warnx("%s, in:\n%s", problem, state_text(&old));
            abort();
        }
    }
}

static void check_same(const State *full, const State *compacted)
{
    _cleanup_free_ char *a = state_text(full), *b = state_text(compacted);

    if (!streq(a, b)) {
        warnx("the full history:\n%s\nwith checkpoints:\n%s", a, b);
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
    _cleanup_(state_done) State state = {0}, twin = {0};
    bool valid = true;

    script_read(&script, data, size);
    VECTOR_FOREACH(line, script.lines) {
        _cleanup_free_ char *problem = NULL, *twins_problem = NULL;
        Record record;

        if (line->new_write)
            compact(&twin);
        replay_apply(&twin, &line->entry, &record, &twins_problem);

        int r = replay_apply(&state, &line->entry, &record, &problem);
        assert((r < 0) == !!problem && streq(problem, twins_problem));
        valid &= r > 0;
        if (r > 0 && line->new_write) /* It is slow, so not all are. */
            describe(&record);
    }
    compact(&twin);
    check_same(&state, &twin);

    json_auto_t *transactions = transactions_to_json(&state.changes, 0, true);
    json_auto_t *generations = generations_to_json(&state.changes);
    assert(transactions && generations);
    return valid;
}

const Target target_records = {"records", sow, run};
