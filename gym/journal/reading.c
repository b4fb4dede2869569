/* How people and programs get at the records: show, history, kinds and the system log. */
#include "gym/beds/nspawn.h"
#include "gym/harness/instance.h"
#include "gym/servers/servers.h"

static const char manifest[] = "units: {service:a: {probes: {up: {file: /}}},\n"
                               "        service:b: {probes: {up: {file: /}}}}\n";

static size_t lines(const char *options)
{
    return count_text(must("planarian journal show --json %s", options), "\"seq\"");
}

SCENARIO(show_and_history_filter_and_keep_text_as_text)
{
    instance_manifest("%s", manifest);
    pid_t daemon = instance_start();
    await_status("service:a", "running");
    await_status("service:b", "running");
    must("planarian hold service:a --reason \"$(printf 'one\\n\\033[2Jtwo')\"");
    must("echo 'units: {service:c: {probes: {up: {file: /}}}}' >config/units.d/c.yaml");
    must("planarian reload");
    instance_stop(daemon);

    expect(lines("--kind DaemonStarted") == 1 && lines("--kind daemonstopped") == 1);
    expect(lines("--kind ConfigChanged") == 1 && lines("--kind StatusChanged") >= 2);
    expect(lines("--kind Hold --unit service:a") == 1 &&
           lines("--kind Hold --unit service:b") == 0);
    expect(lines("--since 1h") == lines("") && lines("--until 1h") == 0);
    expect(lines("--since 2001-01-01 --until '2201-01-01 10:00'") == lines(""));
    expect(json_get_integer(run_json("planarian journal verify --json"), "records") ==
           (json_int_t)lines(""));

    const char *when =
        json_get_string(run_json("planarian journal show --json --kind Hold"), "time");
    setenv("TZ", "Asia/Kolkata", true);
    expect(lines(xasprintf("--kind Hold --since %1$s --until %1$s", when)) == 1);
    expect(run("planarian journal show --since soon").status == 64);
    expect(run("planarian journal show --kind Hodl").status == 64);

    char *history = must("planarian history service:a");
    expect_contains(history, "running");
    expect_contains(history, "one\\x0a\\x1b[2Jtwo");
    expect(!strstr(history, "service:b") && !strchr(must("planarian journal show"), '\033'));
    expect_text(must("planarian journal kinds"), must("cat %s/data/journalKinds", gym_build()));
}

SCENARIO(history_is_for_administrators_alone, .needs_root = true)
{
    /* The build tree may lie where other users cannot go. */
    const char *as = "setpriv --reuid 65534 --regid 65534";

    must("cp %s/planarian .", gym_build());
    replace_system_file("/etc/group", "planarian-admin:x:4242:\n%s", read_text("/etc/group"));
    instance_manifest("%s", manifest);
    pid_t daemon = instance_start();
    await_status("service:a", "running");

    eventually(30, strstr(must("%s --groups 4242 ./planarian history service:a", as), "running"));
    expect(run("%s --clear-groups ./planarian history service:a", as).status == 77);
    expect(run("%s --clear-groups ./planarian journal show", as).status == 77);
    expect(run("%s --clear-groups ./planarian journal compact", as).status == 77);
    must("%s --groups 4242 ./planarian journal compact", as);
    instance_stop(daemon);
}

NSPAWN_SCENARIO(records_reach_the_system_log_with_their_fields)
{
    nspawn_write("/etc/planarian/units.d/units.yaml", "%s", manifest);
    nspawn_boot();
    nspawn_must("systemctl start planariad && planarian hold service:a --reason upgrade");

    const char *query = "journalctl -o json PLANARIAN_KIND=Hold PLANARIAN_UNIT=service:a";
    eventually(30, *nspawn_must("%s", query));
    json_t *logged = nspawn_json("%s", query);
    json_t *record = nspawn_json("planarian journal show --json --kind Hold");
    expect_text(json_get_string(logged, "PLANARIAN_REASON"), "upgrade");
    expect_text(json_get_string(logged, "PLANARIAN_SEQ"),
                xasprintf("%lld", json_get_integer(record, "seq")));
    expect_contains(json_get_string(logged, "MESSAGE"), "service:a: Hold");
}
