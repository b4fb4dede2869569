/* What other programs and a person at a terminal see: metrics, the graph, the live view. */
#include "gym/harness/instance.h"

/* Three units above a database that is there for as long as the file "up" is. */
static pid_t start_stack(void)
{
    write_text("up", "-");
    instance_manifest(
        "units:\n  service:external:db: {probes: {p: {file: %1$s/up}}}\n"
        "  service:api: {requires: service:external:db, probes: {p: {file: %1$s/up}}}\n"
        "  service:web: {requires: service:api, probes: {p: {file: %1$s/up}}}\n"
        "  service:cron: {requires: service:api, suspects: {service:web: 0.3}, probes: {p: {file: "
        "/}}}\n",
        gym_home());

    pid_t daemon = instance_start();
    await_status("service:web", "running");
    return daemon;
}

static const char *ask_prometheus(const char *query)
{
    write_text("query", "%s", query);
    return run("curl -s --data-urlencode query@query http://127.0.0.1:9090/api/v1/query").out;
}

SCENARIO(a_broken_service_fires_the_alert_in_prometheus, .seconds_max = 150)
{
    const json_t *panel;
    size_t i;

    need_program("prometheus");
    need_program("prometheus-node-exporter");
    pid_t daemon = start_stack();
    must("planarian metrics | promtool check metrics");
    write_text(
        "prometheus.yml",
        "global: {scrape_interval: 500ms, evaluation_interval: 500ms}\n"
        "rule_files: [%s/data/prometheus/alerts.yml]\n"
        "scrape_configs: [{job_name: node, static_configs: [{targets: ['127.0.0.1:9100']}]}]\n",
        gym_source());
    spawn("prometheus-node-exporter --log.level=error --web.listen-address=127.0.0.1:9100 "
          "--collector.disable-defaults --collector.textfile --collector.textfile.directory=run");
    spawn("prometheus --log.level=error --config.file=prometheus.yml --storage.tsdb.path=/run/tsdb "
          "--web.listen-address=127.0.0.1:9090");

    eventually(60, strstr(ask_prometheus("planarian_unit_status"), "service:web"));
    expect_contains(ask_prometheus("ALERTS"), "\"result\":[]");
    must("rm up");
    eventually(60, strstr(ask_prometheus("ALERTS{alertstate='firing'}"), "PlanarianNeedsAPerson"));
    expect(count_text(ask_prometheus("ALERTS{alertstate='firing'}"), "\"unit\"") == 1);

    json_t *dashboard =
        run_json("sed 's/$instance/.*/g' %s/data/prometheus/dashboard.json", gym_source());
    json_array_foreach(json_object_get(dashboard, "panels"), i, panel)
        expect_contains(ask_prometheus(json_get_string(
                            json_array_get(json_object_get(panel, "targets"), 0), "expr")),
                        "\"success\"");
    instance_stop(daemon);
    expect_text(read_text("run/metrics.prom"), "");
}

SCENARIO(the_graph_marks_the_cause)
{
    need_program("dot");
    start_stack();
    must("rm up");
    await_verdict("service:web", "dependency-failed");
    await_verdict("service:api", "dependency-failed");

    expect_text(must("LC_ALL=C planarian graph"),
                "service:cron running\n"
                "`- service:api failed\n"
                "   `- service:external:db failed  <- the cause, for 2 units\n"
                "service:web failed\n"
                "`- service:api failed  (drawn above)");
    expect_contains(must("planarian graph --dot | dot -Tsvg"), "failed, the cause");
}

static const char *screen(void)
{
    return must("tmux -S tmux capture-pane -p");
}

SCENARIO(the_live_view_follows_and_fits_the_screen)
{
    need_program("tmux");
    must("mkdir -p config/units.d; { echo units:; for i in $(seq 200); do "
         "echo \"  service:n$i: {probes: {p: {file: /, per: 1h, timeout: 60s}}}\"; done; } "
         ">config/units.d/many.yaml");
    start_stack();
    must("tmux -S tmux -f /dev/null new -d -x 80 -y 24 'planarian watch --interval 200ms; echo "
         "left $?; read x; planarian status; read x; planarian graph; sleep 60'");

    eventually(30, strstr(screen(), "204 running"));
    must("rm up");
    eventually(30, strstr(screen(), "3 failed") && strstr(screen(), "AFFECTS"));
    expect(startswith(screen(), "planarian"));
    eventually(30, strstr(screen(), "because of service:external:db"));
    must("tmux -S tmux send-keys q");
    eventually(30, strstr(screen(), "left 0"));

    /* Both are longer than the screen, and must leave the trouble on it. */
    must("tmux -S tmux send-keys Enter");
    eventually(30, strstr(screen(), "--all lists them"));
    expect_contains(screen(), "because of service:external:db");
    must("tmux -S tmux send-keys Enter");
    eventually(30, strstr(screen(), "\nservice:external:db failed  <- the cause"));
}

static const char *complete(const char *line)
{
    return must("COMP_LINE='%s' bash -c '. %s/data/completion/planarian; COMP_POINT=${#COMP_LINE}; "
                "_planarian planarian; echo ${COMPREPLY[@]}'",
                line, gym_source());
}

SCENARIO(bash_completes_commands_options_and_units)
{
    start_stack();
    expect_text(complete("planarian sup"), "suppress");
    expect_text(complete("planarian journal ve"), "verify");
    expect_text(complete("planarian suppress x --un"), "--until-boot");
    expect_text(complete("planarian explain service:w"), "web");
}
