/* A restart that cannot help is withheld, and a person is told instead. */
#include "gym/repair/bed.h"

#define HASTY_WEB                                           \
    "  service:web: {systemd: web.service, grace: 500ms,\n" \
    "    probes: {health: {http: 'http://127.0.0.1:8080/', timeout: 300ms}}}\n"

NSPAWN_SCENARIO(restarts_a_hung_service_but_not_on_an_overloaded_machine)
{
    web_service_write("web", 8080, "");
    bed_start("web", "", HASTY_WEB);
    await_status("service:web", "running");

    bed_set_pressure(99);
    web_answer("web", "hang");
    eventually(30, bed_notices("opened", "service:web") > 0);
    await_verdict("service:web", "overloaded");
    bed_await_ticks(8);
    expect(starts_of("web") == 1);

    bed_set_pressure(0);
    eventually(60, starts_of("web") == 2);
    await_status("service:web", "running");
}

NSPAWN_SCENARIO(leaves_a_service_whose_probe_names_the_wrong_port)
{
    web_service_write("web", 8081, "");
    bed_start("web", "", HASTY_WEB);
    eventually(30, bed_notices("opened", "service:web") == 1);
    bed_await_ticks(10);
    expect(starts_of("web") == 1);
    expect_contains(nspawn_run("planarian explain service:web").out, "never passed");
}

NSPAWN_SCENARIO(leaves_a_database_that_is_replaying_its_log)
{
    web_service_write("web", 8080, "ExecStartPre=-cp /run/replaying /run/web.health");
    bed_start("web", "", HASTY_WEB);
    await_status("service:web", "running");

    nspawn_must("echo 503 >/run/replaying && systemctl restart web");
    eventually(30, bed_notices("opened", "service:web") == 1);
    bed_await_ticks(10);
    web_answer("web", "200");
    eventually(30, bed_notices("resolved", "service:web") == 1);
    expect(starts_of("web") == 2);
}

NSPAWN_SCENARIO(only_reports_in_observe_mode)
{
    web_service_write("web", 8080, "");
    bed_start("web", "mode: observe", WEB_UNIT(""));
    await_status("service:web", "running");

    nspawn_must("systemctl kill -s KILL web");
    eventually(30, bed_notices("opened", "service:web") == 1);
    bed_await_ticks(8);
    expect(starts_of("web") == 1);
    expect_text(nspawn_run("systemctl is-active web").out, "failed\n");
    expect(
        json_find(json_object_get(incident_on("service:web"), "candidates"), "action", "restart"));
}
