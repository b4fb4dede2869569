#include "core/report/witness.h"
#include "tests/test.h"

/* A letter for each record's hash; a dot where the report does not list it. */
typedef struct Sketch {
    const char *boot;
    int uptime;
    const char *chain;
} Sketch;

static Testimony hear(json_t *memory, Sketch sketch)
{
    int seq = (int)strlen(sketch.chain);
    json_t *earlier = json_array();

    for (int i = 1; i < seq; i++)
        if (sketch.chain[i - 1] != '.')
            json_array_append_new(earlier,
                                  json_pack("{si ss#}", "seq", i, "head", &sketch.chain[i - 1], 1));

    _cleanup_(json_decrefp) json_t *report =
        json_pack("{ss si s{si ss so}}", "boot_id", sketch.boot, "uptime_us", sketch.uptime,
                  "chain", "seq", seq, "head", &sketch.chain[seq - 1], "earlier", earlier);
    return witness_hear(memory, report);
}

static const struct {
    const char *name;
    Sketch report;
    Testimony want;
} rows[] = {
    {"nothing was journaled", {"B", 11, "abcd"}, TESTIMONY_CONTINUES},
    {"more was", {"B", 11, "...d.f"}, TESTIMONY_CONTINUES},
    {"a new boot", {"C", 1, "abcde"}, TESTIMONY_CONTINUES},
    {"the same report", {"B", 10, "abcd"}, TESTIMONY_REPLAYED},
    {"an older one", {"B", 9, "abc"}, TESTIMONY_REPLAYED},
    {"one from an earlier boot", {"A", 99, "abcd"}, TESTIMONY_REPLAYED},
    {"records cut off", {"B", 11, "ab"}, TESTIMONY_REWRITTEN},
    {"the head replaced", {"C", 1, "abcX"}, TESTIMONY_REWRITTEN},
    {"cut off and grown again", {"C", 1, "abXYZW"}, TESTIMONY_REWRITTEN},
    {"an older record replaced", {"C", 1, ".X...Z"}, TESTIMONY_REWRITTEN},
    {"too much was missed", {"C", 1, ".....fg"}, TESTIMONY_UNLINKED},
};

TEST_LOOP(weighs_a_report_against_those_before, ELEMENTSOF(rows))
{
    _cleanup_(json_decrefp) json_t *memory = json_object();

    ck_assert_int_eq(hear(memory, (Sketch){"A", 50, "ab"}), TESTIMONY_FIRST);
    ck_assert_int_eq(hear(memory, (Sketch){"B", 10, "abcd"}), TESTIMONY_CONTINUES);

    _cleanup_(json_decrefp) json_t *before = json_deep_copy(memory);
    Testimony got = hear(memory, rows[_i].report);
    ck_assert_msg(got == rows[_i].want, "%s: got %d", rows[_i].name, (int)got);
    ck_assert(json_equal(memory, before) == (got >= TESTIMONY_REPLAYED));
}
