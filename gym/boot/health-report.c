/* The signed health report of a real daemon, as its receiver sees it. */
#include <signal.h>
#include <unistd.h>

#include "gym/harness/instance.h"

#define VERIFY "planarian report verify --json --key machine.pem "
#define WITNESS VERIFY "--witness seen.json "

static pid_t start(const char *settings)
{
    instance_settings(settings);
    instance_manifest("units:\n"
                      "  service:up: {probes: {there: {file: /etc/passwd}}}\n"
                      "  service:down: {grace: 0, probes: {there: {file: /private/path}}}\n");
    pid_t daemon = instance_start();

    eventually(30, incident_on("service:down"));
    await_status("service:up", "running");
    must("planarian report key >machine.pem");
    return daemon;
}

static void expect_verdict(const char *command, const char *result, int status)
{
    Run verified = run("%s", command);

    expect_text(json_get_string(json_loads(verified.out, 0, NULL), "result"), result);
    expect(verified.status == status);
}

static const char *profile(void)
{
    return json_get_string(run_json("planarian report"), "profile");
}

SCENARIO(a_report_verifies_with_openssl_alone)
{
    pid_t daemon = start("report: {per: 200ms}\n");
    char *first = read_text("run/report.json");

    eventually(30, !streq(read_text("run/report.json"), first));
    must("cp run/report.json . && mkdir manual && cp report.json machine.pem manual");
    expect_verdict(VERIFY "report.json", "ok", 0);
    expect_contains(must("planarian report verify --key machine.pem report.json"),
                    json_get_string(run_json("cat report.json"), "time"));
    expect_text(must("stat -c %%a state/report.key"), "600");

    char *recipe = must("sed -n '/^sed -n 2p/,/^openssl/p' '%s/docs/reports.md'", gym_source());
    expect_contains(must("cd manual\n%s", recipe), "Signature Verified Successfully");
    must("sed -i s/minimal/full/ manual/report.json");
    expect(run("cd manual\n%s", recipe).status == 1);
    expect_verdict(VERIFY "manual/report.json", "invalid", 65);

    instance_stop(daemon);
    expect_text(must("planarian report key"), must("cat machine.pem"));
    must("openssl genpkey -algorithm ed25519 | openssl pkey -pubout >machine.pem");
    expect_verdict(VERIFY "report.json", "invalid", 65);
    expect(run(VERIFY "report.json --key state/report.key").status == 64);

    must("chmod 644 state/report.key");
    daemon = instance_start();
    expect_contains(run("planarian report").err, "others have access to it");
    instance_stop(daemon);
}

SCENARIO(a_wider_profile_waits_for_approval)
{
    pid_t daemon = start(NULL);
    char *text = must("planarian report");
    json_t *report = json_loads(text, 0, NULL);

    expect_text(json_get_string(json_find(json_object_get(report, "units"), "id", "service:down"),
                                "status"),
                "failed");
    expect(json_find(json_object_get(report, "incidents"), "kind", "unit"));
    expect(!strchr(strstr(text, "boot_id"), '/') && !strstr(text, PACKAGE_VERSION));

    instance_settings("report: {profile: full}\n");
    instance_stop(daemon);
    daemon = instance_start();
    expect_text(profile(), "minimal");

    json_t *requests = json_object_get(run_json("planarian approvals --json"), "approvals");
    expect(json_array_size(requests) == 1);
    must("planarian approve %lld", json_get_integer(json_array_get(requests, 0), "id"));
    eventually(30, strstr(must("planarian report"), "No such file"));
    expect_text(must("stat -c %%a run/report.json"), "600");

    instance_settings("report: {profile: standard}\n");
    must("planarian reload");
    expect_contains(must("planarian report"), PACKAGE_VERSION);
    expect(!strstr(must("planarian report"), "No such file"));

    instance_settings("report: {profile: full}\n");
    must("planarian reload");
    expect_text(profile(), "standard");
    instance_stop(daemon);
}

SCENARIO(a_witness_notices_a_replay_and_a_rewrite)
{
    pid_t daemon = start(NULL);

    must("planarian report >old.json && cp old.json older.json");
    expect_verdict(WITNESS "old.json", "ok", 0);
    expect_verdict(WITNESS "old.json", "replayed", 65);
    instance_stop(daemon);
    must("cp -a state/journal earlier");

    daemon = instance_start();
    must("planarian hold && planarian journal compact && planarian release");
    expect_verdict("planarian report | " WITNESS "-", "ok", 0);
    finish(daemon, SIGKILL);
    daemon = instance_start();
    must("planarian hold --reason 'to be denied later'");
    expect_verdict("planarian report | " WITNESS "-", "ok", 0);
    expect_verdict(WITNESS "older.json", "replayed", 65);
    instance_stop(daemon);

    /* The older journal is sound in itself. It is first shorter than what was seen, then longer. */
    must("rm -r state/journal && mv earlier state/journal && planarian journal verify");
    daemon = instance_start();
    expect_verdict("planarian report | " WITNESS "-", "rewritten", 65);
    must("for n in $(seq 15); do planarian hold && planarian release; done");
    instance_stop(daemon);
    daemon = instance_start();
    expect_verdict("planarian report | " WITNESS "-", "rewritten", 65);
    instance_stop(daemon);

    expect(run(VERIFY "--witness old.json old.json").status == 3);
    must("cmp old.json older.json");
    must("printf '{%%s: null}' $(grep -om1 '\"[0-9a-f]*\"' seen.json) >damaged.json");
    expect(run(VERIFY "--witness damaged.json old.json").status == 3);
}
