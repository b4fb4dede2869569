/* What the command line says to a mistake, and the views that only people read. */
#include "gym/harness/instance.h"

SCENARIO(a_mistake_in_usage_is_named_and_changes_nothing)
{
    static const char *const mistakes[][2] = {
        {"dance", "no command \"dance\""},
        {"journal", "needs one of its subcommands"},
        {"status --dance", "--dance"},
        {"suppress", "usage: planarian suppress"},
        {"suppress service:a --for soon", "--for takes a duration"},
        {"suppress service:a --for 1h --until-boot", "not both"},
        {"suppress service:a --reason $(printf %05000d 0)", "reason is longer"},
        {"suppress service:b", "no unit \"service:b\""},
        {"hold service:b", "no unit \"service:b\""},
        {"repair service:b", "no unit \"service:b\""},
        {"clear service:b", "no unit \"service:b\""},
        {"explain service:b", "no unit \"service:b\""},
        {"history --limit 0", "--limit takes a number"},
        {"history --since whenever", "whenever"},
        {"journal show --follow --checkpoint", "cannot be followed"},
        {"probe run --timeout 1s service:a", "--timeout"},
        {"probe run --manifest config/units.d/units.yaml service:b", "service:b"},
        {"acknowledge first", "named by its number"},
        {"approve first", "\"first\" is not an id"},
        {"deny 7", "No such request"},
        {"resolve first --manual-repaired", "\"first\" is not"},
        {"rollback --to nowhere", "nowhere"},
    };

    instance_manifest("units: {service:a: {probes: {p: {file: /}}}}");
    pid_t daemon = instance_start();
    await_status("service:a", "running");

    for (size_t i = 0; i < ELEMENTSOF(mistakes); i++) {
        Run refused = run("planarian %s", mistakes[i][0]);

        expectf(refused.status == 64, "%s: exit status %d", mistakes[i][0], refused.status);
        expect_contains(refused.err, mistakes[i][1]);
    }
    expect_text(unit_status("service:a"), "running");
    expect_text(must("planarian journal show --kind Hold"), "");
    expect(run("planarian status >/dev/full").status != 0);
    instance_stop(daemon);
}

SCENARIO(what_a_probe_prints_cannot_drive_the_terminal)
{
    write_text("check", "#!/bin/sh\nprintf 'bad \\033[2J news\\nsecond\\007line\\n'\nexit 2\n");
    instance_manifest("units: {service:a: {probes: {p: {command: [%s/check]}}}}", gym_home());
    pid_t daemon = instance_start();
    eventually(30, incident_on("service:a"));

    static const char *const views[] = {"status",    "status service:a",   "incidents",
                                        "probe run", "probe run --output", "explain service:a",
                                        "history"};
    for (size_t i = 0; i < ELEMENTSOF(views); i++) {
        const char *shown = run("planarian %s", views[i]).out;

        expectf(strstr(shown, "bad \\x1b[2J news") && !strpbrk(shown, "\033\007"), "%s shows: %s",
                views[i], shown);
    }
    expect_contains(run("planarian probe run --output").out, "\n  second\\x07line\n");
    instance_stop(daemon);
}

SCENARIO(explain_names_those_affected_and_the_way_out_of_a_suppression)
{
    write_text("up", "%s", "");
    instance_manifest("units:\n"
                      "  service:db: {probes: {p: {file: %1$s/up}}}\n"
                      "  service:web: {requires: service:db, probes: {p: {file: %1$s/up}}}\n",
                      gym_home());
    pid_t daemon = instance_start();
    await_status("service:web", "running");
    expect_text(must("planarian incidents"), "No incidents.");

    must("rm up");
    eventually(30, strstr(run("planarian explain service:db").out, "service:web, now failed"));

    expect_contains(must("planarian suppress service:db --for 2h"), "for 2h");
    const char *story = run("planarian explain service:db").out;
    expect_contains(story, "stays suppressed for another");
    expect_contains(story, "planarian lift service:db");
    eventually(30, strstr(run("planarian incidents --all").out, "closed"));
    instance_stop(daemon);
}

SCENARIO(a_repair_that_cannot_start_or_is_killed_says_so)
{
    write_text("gone", "#!/bin/sh\n");
    instance_manifest("units:\n"
                      "  service:a: {probes: {p: {file: /}}, repair: [{command: [%s/gone]}]}\n"
                      "  service:b: {probes: {p: {file: /}}, repair: [{command: 'kill -9 $$'}]}\n",
                      gym_home());
    pid_t daemon = instance_start();

    must("rm gone");
    expect_contains(run("planarian repair service:a 2>&1").out, "No such file");
    expect_contains(run("planarian repair service:b 2>&1").out, "killed by signal 9");
    instance_stop(daemon);
}

SCENARIO(both_forms_of_the_record_kinds_agree)
{
    json_t *kinds = json_object_get(run_json("planarian journal kinds --json"), "kinds");

    expect(json_array_size(kinds) == count_text(run("planarian journal kinds").out, "\n"));
    expect_text(json_get_string(json_find(kinds, "kind", "Hold"), "class"), "decisive");
}
