/* The daemon as an observer: ticks, cadence, staleness and reloads. */
#include <signal.h>

#include "gym/harness/instance.h"
#include "gym/servers/servers.h"

static json_t *probe_json(const char *unit, const char *name)
{
    return json_find(json_object_get(unit_json(unit), "probes"), "name", name);
}

static json_int_t ticks(void)
{
    return json_get_integer(run_json("planarian status --json"), "ticks");
}

SCENARIO(sees_real_services_while_hundreds_of_targets_hang)
{
    nginx_start("", "");
    server_start("wedged 9000");
    instance_manifest("units:\n  service:web:\n    probes:\n"
                      "      plain: {http: 'http://127.0.0.1:8080/'}\n"
                      "      tls: {http: 'https://localhost:8443/', ca_file: %s/ca.pem}\n",
                      gym_home());
    must("{ echo units:; for i in $(seq 300); do echo \"  service:hung$i: {probes: {p: "
         "{http: 'http://127.0.0.1:9000/', timeout: 60s}}}\"; done; } >config/units.d/hung.yaml");
    pid_t daemon = instance_start();

    await_status("service:web", "running");
    expect_text(unit_status("service:hung7"), "unknown");
    expect(run("planarian status service:web").status == 0);
    expect(run("planarian status").status == 3);
    expect(run("planarian status service:nothing").status == 64);

    json_t *result = json_array_get(
        json_object_get(run_json("planarian probe run service:web/tls --json"), "results"), 0);
    expect_text(json_get_string(result, "output"), "ok\n");
    expect(json_get_number(json_object_get(result, "phases_ms"), "tls") > 0);
    instance_stop(daemon);
    expect(run("planarian status").status == 69);
}

SCENARIO(stale_evidence_is_unknown_but_hides_no_failure)
{
    write_text("a", "-");
    write_text("b", "-");
    instance_manifest(
        "units:\n"
        "  service:diagnosed:\n    probes:\n      ready: {file: %1$s/a}\n"
        "      extra: {file: %1$s/missing, role: diagnostic, per: 1h, stale_after: 1s}\n"
        "  service:mixed:\n    probes:\n      quick: {file: %1$s/b}\n"
        "      rare: {file: %1$s/a, per: 1h, stale_after: 1s}\n",
        gym_home());
    instance_start();

    eventually(30,
               streq(json_get_string(probe_json("service:diagnosed", "extra"), "outcome"), "fail"));
    eventually(30, json_get_boolean(probe_json("service:diagnosed", "extra"), "stale"));
    await_status("service:diagnosed", "running");

    eventually(30, json_get_boolean(probe_json("service:mixed", "rare"), "stale"));
    expect_text(unit_status("service:mixed"), "unknown");
    expect(!incident_on("service:mixed"));
    must("rm b");
    await_status("service:mixed", "failed");
    expect(run("planarian status").status == 2);
}

SCENARIO(keeps_to_each_cadence_and_names_the_probes_of_a_slow_tick)
{
    server_start("health 8080 health requests");
    instance_settings(NULL);
    instance_manifest(
        "units:\n  service:a:\n    probes:\n"
        "      hourly: {http: 'http://127.0.0.1:8080/hourly', per: 1h}\n"
        "      quick: {http: 'http://127.0.0.1:8080/quick', per: 100ms}\n"
        "      asked: {http: 'http://127.0.0.1:8080/asked', role: diagnostic, per: on-demand}\n"
        "      tardy: {command: [sleep, '0.7'], per: 1s, timeout: 20s}\n");
    usec_t began = clock_now(CLOCK_MONOTONIC);
    spawn("planariad 2>log");

    eventually(30, count_text(read_text("requests"), "/quick") >= 15);
    size_t quick = count_text(read_text("requests"), "/quick");
    expect(quick <= 1 + (clock_now(CLOCK_MONOTONIC) - began) / (100 * USEC_PER_MSEC));
    expect(count_text(read_text("requests"), "/hourly") == 1);
    expect(count_text(read_text("requests"), "/asked") == 0);
    must("planarian probe run service:a/asked service:a/hourly");
    expect(count_text(read_text("requests"), "/hourly") == 2);
    expect(count_text(read_text("requests"), "/asked") == 1);

    eventually(30, strstr(read_text("log"), "more than 500ms"));
    expect_contains(read_text("log"), "service:a/");
    expect(ticks() > 1);
}

SCENARIO(a_bad_reload_changes_nothing_and_a_good_one_keeps_evidence)
{
    static const char kept[] =
        "units:\n  service:a: {probes: {p: {http: 'http://127.0.0.1:8080/', per: 1h}}}\n";

    server_start("health 8080 health requests");
    instance_manifest("%s", kept);
    pid_t daemon = instance_start();
    await_status("service:a", "running");

    instance_manifest("%s  service:b: {probes: {p: {htp: 'http://127.0.0.1:8080/'}}}\n", kept);
    Run refused = run("planarian reload");
    expect(refused.status == 78);
    expect_contains(refused.err, "units.yaml:3:");
    expect_text(unit_status("service:a"), "running");
    expect(run("planariad --home .").status == 78);

    instance_manifest("%s  service:b: {probes: {p: {tcp: '127.0.0.1:8080'}}}\n", kept);
    kill(daemon, SIGHUP);
    await_status("service:b", "running");
    expect_text(unit_status("service:a"), "running");
    expect(count_text(read_text("requests"), "GET /") == 1);
    expect_contains(must("planarian journal show --json"), "ConfigChanged");

    expect_contains(run("planariad").err, "in use");
    expect_text(unit_status("service:a"), "running");
    instance_stop(daemon);
}

SCENARIO(watches_the_filesystems_with_no_configuration_at_all)
{
    pid_t daemon = spawn("planariad --home deep/$(printf '%%0120d' 0)");

    setenv("PLANARIAN_HOME", must("echo deep/$(printf '%%0120d' 0)"), true);
    eventually(30, run("planarian status 2>&1").status != 69);
    await_status("device:fs-journal", "running");
    expect(unit_json("device:fs-root") && unit_json("device:fs-boot"));
    expect_text(must("ss -Hatu"), ""); /* Nor has it opened a port. */
    instance_stop(daemon);
}

SCENARIO(boot_needs_64_megabytes, .needs_root = true)
{
    must("mount -t tmpfs -o size=63000000 none /boot");
    write_text("config/planarian.yaml", "tick: 200ms\njournal: {size: 1MiB}\n");
    pid_t daemon = instance_start();

    await_status("device:fs-boot", "failed");
    must("mount -o remount,size=65000000 /boot");
    await_status("device:fs-boot", "running");
    instance_stop(daemon);
}

SCENARIO(the_worst_result_gives_the_exit_status)
{
    static const int statuses[] = {0, 3, 1, 2}; /* Each outranks the one before it. */

    for (size_t i = 1; i < ELEMENTSOF(statuses); i++) {
        instance_manifest("units:\n  service:a:\n    probes:\n"
                          "      a: &a {command: exit %d, exit_codes: monitoring, timeout: 30s}\n"
                          "      b: {<<: *a, command: exit %d}\n      c: *a\n",
                          statuses[i - 1], statuses[i]);
        expect(run("planarian probe run --manifest config/units.d/units.yaml").status ==
               statuses[i]);
    }
}

SCENARIO(colour_is_for_terminals_that_want_it)
{
    const char *probe = "planarian probe run tcp://127.0.0.1:1";

    need_program("script");
    setenv("TERM", "xterm", true);
    expect_contains(run("NO_COLOR= script -qc '%s' /dev/null", probe).out, "\033[");
    expect(!strchr(run("NO_COLOR=1 script -qc '%s' /dev/null", probe).out, '\033'));
    expect(!strchr(run("%s", probe).out, '\033'));
}

SCENARIO(an_outside_manifest_needs_a_rising_number)
{
    write_text("one.yaml", "units: {service:one: {probes: {p: {file: /}}}}\n");
    write_text("two.yaml", "units: {service:two: {probes: {p: {file: /}}}}\n");
    write_text("bad.yaml", "units: {service:bad: {}}\n");
    must("iconv -t UTF-16 two.yaml >wide.yaml");
    pid_t daemon = instance_start();

    must("planarian desired accept one.yaml --sequence 5");
    await_status("service:one", "running");
    expect(run("planarian desired accept bad.yaml --sequence 6").status == 78);
    must("planarian journal compact");
    finish(daemon, SIGKILL);
    daemon = instance_start();

    await_status("service:one", "running");
    expect(run("planarian desired accept two.yaml --sequence 5").status == 77);
    must("planarian desired accept wide.yaml --sequence 6");
    expect(unit_json("service:two") && !unit_json("service:one"));

    /* A crash between the record and the rename. */
    instance_stop(daemon);
    must("mv state/desired state/desired.staged && cp one.yaml state/desired");
    instance_start();
    expect(unit_json("service:two") && !unit_json("service:one"));
}

SCENARIO(the_demonstration_shows_a_diagnosis_and_a_repair)
{
    need_program("python3");

    const char *shown = must("%s/gym/demo", gym_source());
    expect_contains(shown, "It depends on service:external:db, which is failed");
    expect(count_text(shown, "RepairStarted") == 1);
    expect_contains(shown, "device:fs-root");
}
