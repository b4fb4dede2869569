/* Answers that are too long for the daemon to write in one go. */
#include "gym/bench/fleet.h"

enum {
    UNITS = 1500,
    SUPPRESSED = UNITS / 10,
};

static json_t *list_from(const char *command, const char *key)
{
    return json_object_get(run_json("planarian %s --json", command), key);
}

/* Fails unless there are that many items, no two of which have the same value for the key. */
static void expect_distinct(const json_t *list, const char *key, size_t n)
{
    json_t *seen = json_object(), *item;
    size_t i;

    json_array_foreach(list, i, item)
        json_object_set(seen, json_get_string(item, key), item);
    expectf(json_array_size(list) == n && json_object_size(seen) == n,
            "%zu items with %zu values of %s, not %zu", json_array_size(list),
            json_object_size(seen), key, n);
}

SCENARIO(thousands_of_units_incidents_and_holds_are_each_listed_once, .seconds_max = 240)
{
    fleet_configure((Fleet){UNITS});
    fleet_seed_journal(fleet_restrain, UNITS);
    fleet_start();
    fleet_probe(2);
    eventually(60, json_array_size(list_from("incidents", "incidents")) == UNITS - SUPPRESSED);

    expect_distinct(list_from("status", "units"), "id", UNITS);
    expect_distinct(list_from("status", "holds"), "unit", UNITS);
    expect_distinct(list_from("incidents", "incidents"), "target", UNITS - SUPPRESSED);
    expect_distinct(list_from("graph", "units"), "id", UNITS);
    expect_distinct(list_from("probe run", "results"), "unit", UNITS);

    /* Reports of this size are signed on a thread, one at a time. */
    must("for i in 1 2 3; do planarian report >report$i & done; wait; planarian report key >key");
    must("for r in report? run/report.json; do planarian report verify $r --key key || exit; done");

    /* One unit's status, and a screen, leave out the holds that would drown them. */
    must("planarian hold");
    expect(json_array_size(list_from("status u00007", "holds")) == 2);
    const char *screen = run("script -qec 'planarian status' /dev/null").out;
    expect_contains(screen, "The machine is held");
    expect_contains(screen, "and 1499 more holds");
    expect(count_text(screen, "\n") < 30);
    expect_contains(run("echo q | script -qec 'planarian watch' /dev/null").out, "and 134");
    fleet_stop();
}
