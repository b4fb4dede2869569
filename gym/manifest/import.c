/* The importers, on the files that Debian ships and against live servers. */
#include <unistd.h>

#include "gym/harness/shell.h"
#include "gym/servers/servers.h"

/* Writes the manifest to imported.yaml, checks it, and returns what was not carried over. */
static char *import(const char *arguments)
{
    Run result = run("planarian import %s >imported.yaml", arguments);

    expectf(result.status == 0, "status %d: %s", result.status, result.err);
    expect_text(must("planarian check imported.yaml 2>&1 >/dev/null"), "");
    return result.err;
}

static void expect_outcomes(const char *wanted)
{
    json_t *answer = run_json("planarian probe run --manifest imported.yaml --json"), *result;
    char *all = "";
    size_t i;

    json_array_foreach(json_object_get(answer, "results"), i, result)
        all = xasprintf("%s%s/%s=%s\n", all, json_get_string(result, "unit"),
                        json_get_string(result, "probe"), json_get_string(result, "outcome"));
    write_text("outcomes", "%s", all);
    expect_text(must("LC_ALL=C sort outcomes | xargs"), wanted);
}

SCENARIO(debians_monit_configuration_is_imported)
{
    if (access("/etc/monit/monitrc", R_OK) < 0)
        skip("needs Debian's monit, and the right to read its control file");
    must("cp -r /etc/monit . && cp monit/conf-available/* monit/conf-enabled/ && "
         "sed -i \"s|/etc/monit/|$PWD/monit/|\" monit/monitrc monit/conf-enabled/*");

    char *omitted = import("monit monit/monitrc"), *manifest = read_text("imported.yaml");
    expect_text(must("grep -c '^  [a-z]*:.*:$' imported.yaml"),
                must("cat monit/conf-enabled/* | grep -c '^ *check '"));
    expect_contains(manifest, "tcp: localhost:22\n        expect: '^SSH-'\n");
    expect_contains(manifest, "requires: [file:nginx_bin, file:nginx_rc]");
    expect_contains(manifest, "per: 120s");

    /* Each line of these sorts is accounted for, in both places. */
    char *places =
        must("grep -rnE '^ *(if (cpu|changed|failed (checksum|uid|gid|perm))|if .*udp|set "
             "(log|idfile))' "
             "monit/monitrc $PWD/monit/conf-enabled $PWD/monit/templates | cut -d: -f1,2");
    expect(count_text(places, "\n") > 20);
    for (char *place; (place = strsep(&places, "\n"));) {
        expect_contains(omitted, xasprintf("%s:", place));
        expect_contains(manifest, xasprintf("%s:", place));
    }
}

SCENARIO(imported_monit_checks_judge_a_live_server)
{
    write_text("health", "200");
    server_start("health 8080 health");
    write_text("monitrc", "set daemon 30\ninclude conf.d/*\n");
    write_text("conf.d/web", "check host web with address 127.0.0.1\n"
                             "  if failed port 8080 protocol http request /healthz then alert\n"
                             "check program job with path \"/bin/sh -c 'exit 0'\"\n"
                             "  if status != 0 then alert\n");
    write_text("conf.d/web~", "check host old with address 127.0.0.1\n");

    expect_text(import("monit monitrc"), "");
    expect_outcomes("service:job/program=pass service:web/http=pass");
    write_text("health", "503");
    expect_outcomes("service:job/program=pass service:web/http=fail");
    expect(run("planarian import monit absent").status == 78);
}

SCENARIO(debians_blackbox_modules_are_imported)
{
    if (access("/etc/prometheus/blackbox.yml", R_OK) < 0)
        skip("needs Debian's prometheus-blackbox-exporter");
    must("cp /etc/prometheus/blackbox.yml .");

    char *omitted = import("blackbox blackbox.yml");
    expect_contains(omitted, xasprintf("blackbox.yml:%s:3: module icmp:",
                                       must("grep -n '^  icmp:' blackbox.yml | cut -d: -f1")));
    expect_contains(omitted, "targets: none was found");

    /* With a target each, every module that is not listed is checked as a probe. */
    omitted = import(
        xasprintf("blackbox blackbox.yml %s",
                  must("sed -n 's/^  \\([a-z0-9_]*\\):$/\\1=192.0.2.1:1/p' blackbox.yml | xargs")));
    char *manifest = read_text("imported.yaml");
    expect(count_text(manifest, "<<: *") + count_text(omitted, "a target of module") ==
           count_text(read_text("blackbox.yml"), "prober:"));
    expect_contains(manifest, "{expect: '^\\+OK'}");
    expect_contains(manifest, "service:external:192.0.2.1:");
}

SCENARIO(imported_blackbox_targets_are_probed)
{
    write_text("health", "200");
    server_start("health 8080 health");
    server_start("echo 8081");
    write_text("blackbox.yml",
               "modules:\n"
               "  down: {prober: http, http: {valid_status_codes: [503], bearer_token: hunter2}}\n"
               "  up:\n"
               "    prober: http\n"
               "    http:\n"
               "      fail_if_body_matches_regexp: [never, '^nor this$']\n"
               "      fail_if_body_not_matches_regexp: ['', '$']\n"
               "      fail_if_not_ssl: true\n"
               "      headers: {X-Api-Key: hunter2}\n"
               "  echo: {prober: tcp, tcp: {query_response: [{send: hi}, {expect: '^hi$'}]}}\n");
    write_text(
        "prometheus.yml",
        "global: {scrape_interval: 15s}\n"
        "scrape_config_files: [jobs/*.yml]\n"
        "scrape_configs:\n"
        "  - {job_name: node, static_configs: [{targets: ['localhost:9100']}]}\n"
        "  - job_name: web\n"
        "    metrics_path: /probe\n"
        "    params: {module: [up]}\n"
        "    static_configs:\n"
        "      - targets: ['127.0.0.1:8080', 'http://a:hunter2@127.0.0.1/']\n"
        "      - {targets: ['http://127.0.0.1:8080/'], labels: {module: down}}\n"
        "    dns_sd_configs: [{names: [example.invalid]}]\n"
        "    relabel_configs: [{source_labels: [__address__], target_label: __param_target}]\n");
    write_text("jobs/echo.yml", "scrape_configs:\n"
                                "  - {metrics_path: /probe, params: {module: [echo]},\n"
                                "     file_sd_configs: [{files: [targets.json]}]}\n");
    write_text("targets.json", "[{\"targets\": [\"127.0.0.1:8081\"]}]");

    char *omitted = import("blackbox blackbox.yml");
    expect_contains(omitted, "blackbox.yml:2:58: bearer_token");
    expect_contains(omitted, "blackbox.yml:8:7: fail_if_not_ssl");
    expect_contains(omitted, "blackbox.yml:9:17: the header X-Api-Key");
    expect_contains(omitted, "prometheus.yml:9:37: a target of module up");
    expect_contains(omitted, "prometheus.yml:11:5: dns_sd_configs");
    expect(json_array_size(json_object_get(
               run_json("planarian import blackbox blackbox.yml --json"), "omitted")) == 5);
    expect(!strstr(read_text("imported.yaml"), "hunter2") &&
           strstr(read_text("imported.yaml"), "per: 15s"));
    expect_outcomes("service:127.0.0.1:8080/down=fail service:127.0.0.1:8080/up=pass "
                    "service:127.0.0.1:8081/echo=pass");

    expect(run("planarian import blackbox prometheus.yml").status == 78);
    expect(run("planarian import blackbox blackbox.yml 127.0.0.1").status == 64);
}
