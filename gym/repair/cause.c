/* What is broken gets repaired, and what merely depends on it does not. */
#include <signal.h>

#include "gym/repair/bed.h"
#include "gym/servers/servers.h"

NSPAWN_SCENARIO(restarts_a_service_that_is_active_but_answers_503)
{
    web_service_write("web", 8080, "");
    bed_start("web", "", WEB_UNIT(""));
    await_status("service:web", "running");

    nspawn_must("planarian hold service:web");
    web_answer("web", "503");
    await_status("service:web", "degraded");
    eventually(30, incident_on("service:web"));
    bed_await_ticks(5);
    expect(starts_of("web") == 1);
    expect_text(nspawn_must("systemctl is-active web"), "active");

    nspawn_must("planarian release service:web");
    eventually(30, bed_notices("resolved", "service:web") == 1);
    expect(starts_of("web") == 2 && bed_notices("opened", NULL) == 1);
    expect_text(json_get_string(incident_on("service:web"), "state"), "cooling");
}

#define WEB_AND_DATABASE                                           \
    "  service:web:\n"                                             \
    "    systemd: web.service\n"                                   \
    "    requires: [service:external:db]\n"                        \
    "    probes: {health: {http: 'http://127.0.0.1:8080/',\n"      \
    "                      establishes: [service:external:db]}}\n" \
    "  service:external:db:\n"                                     \
    "    probes: {reach: {tcp: '127.0.0.1:5432', timeout: 300ms}}\n"

static void lose_the_database(bool silently)
{
    pid_t database = server_start("echo 5432");

    web_service_write("web", 8080, "");
    bed_start("web", "", WEB_AND_DATABASE);
    await_status("service:web", "running");
    await_status("service:external:db", "running");

    finish(database, SIGKILL);
    database = silently ? server_start("blackhole 5432") : 0;
    web_answer("web", "503");
    await_status("service:external:db", silently ? "unknown" : "failed");
    eventually(30, bed_notices("opened", "service:external:db") > 0);
    bed_await_ticks(10);
    expect_contains(nspawn_run("planarian explain service:web").out, "service:external:db");
    if (!silently)
        expect(json_array_size(bed_incidents()) == 1 && bed_notices(NULL, NULL) == 1);

    web_answer("web", "200");
    await_status("service:web", "running");
    if (database)
        finish(database, SIGKILL);
    server_start("echo 5432");
    eventually(30, bed_notices("resolved", "service:external:db") > 0);
    expect(starts_of("web") == 1);
}

NSPAWN_SCENARIO(blames_an_external_dependency_that_refuses)
{
    lose_the_database(false);
}

NSPAWN_SCENARIO(waits_for_an_external_dependency_that_is_silent)
{
    lose_the_database(true);
}

NSPAWN_SCENARIO(one_incident_for_a_gateway_with_14_dependents)
{
    char *units = "  service:external:gateway: {probes: {up: {http: 'http://127.0.0.1:9000/', "
                  "per: 1h}}}\n";
    char *services = "";

    /* Their probes go through the gateway, and run far more often than its own. */
    for (int i = 0; i < 14; i++) {
        services = xasprintf("%s app@%d", services, i);
        units = xasprintf("%s  service:app%d: {systemd: app@%d.service, "
                          "requires: [service:external:gateway], "
                          "probes: {up: {http: 'http://127.0.0.1:9000/'}}}\n",
                          units, i, i);
    }
    service_write("app@", "[Service]\nExecStart=sh -c 'echo >>/run/app.starts; exec sleep 1000'");
    server_start("health 9000 gateway.health");
    bed_start(services, "", units);
    eventually(30, nspawn_run("planarian status").status == 0);

    write_text("gateway.health", "502");
    eventually(30, json_array_size(
                       json_object_get(incident_on("service:external:gateway"), "affected")) >= 14);
    bed_await_ticks(8);
    expect(json_array_size(bed_incidents()) == 1 && bed_notices(NULL, NULL) == 1);
    expect(starts_of("app") == 14);
}

NSPAWN_SCENARIO(takes_edges_from_systemd_and_raises_what_was_pulled_down)
{
    web_service_write("db", 5432, "ExecStartPre=test ! -e /run/db.broken");
    web_service_write("web", 8080, "[Unit]\nBindsTo=db.service\nAfter=db.service");
    bed_start("web", "", WEB_UNIT("") "  service:db: {systemd: db.service}\n");
    await_status("service:web", "running");

    nspawn_must("touch /run/db.broken && systemctl kill -s KILL db");
    eventually(30, json_get_integer(incident_on("service:db"), "repairs") >= 1);
    expect(!incident_on("service:web") && starts_of("web") == 1);

    nspawn_must("rm /run/db.broken");
    await_status("service:db", "running");
    await_status("service:web", "running");
    expect(starts_of("web") == 2);
}

NSPAWN_SCENARIO(goes_on_while_the_resolver_is_stalled)
{
    server_start(STALLED_RESOLVER);
    nspawn_write("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    web_service_write("web", 8080, "");
    web_service_write("named", 8081, "");
    bed_start("web named", "",
              WEB_UNIT("") "  service:named: {systemd: named.service, probes: {\n"
                           "    slow: {http: 'http://named.test:8081/', timeout: 10min},\n"
                           "    quick: {http: 'http://named.test:8081/', timeout: 200ms}}}\n");
    await_status("service:web", "running");

    web_answer("web", "503");
    eventually(30, bed_notices("resolved", "service:web") == 1);
    bed_await_ticks(5);
    expect(starts_of("web") == 2 && starts_of("named") == 1);
}

NSPAWN_SCENARIO(repairs_a_users_service_through_that_users_manager)
{
    nspawn_write("/etc/systemd/user/sync.service",
                 "[Service]\nExecStart=sleep 888\n[Install]\nWantedBy=default.target\n");
    bed_start("", "", "  service:sync: {scope: user, desired: session, systemd: sync.service}\n");
    nspawn_must("systemctl --quiet --global enable sync && systemd-run --quiet --unit=login "
                "-p User=alice -p PAMName=login -E XDG_SESSION_CLASS=user sleep 1000");
    await_status("service:sync@1000", "running");

    nspawn_must("kill -TERM $(pgrep -u alice -fx 'sleep 888')");
    eventually(30, bed_notices("resolved", "service:sync@1000") == 1);
    nspawn_must("pgrep -u alice -fx 'sleep 888'");
}
