/* Repairs are counted, whatever happens to the daemon, and one never holds up another. */
#include "gym/repair/bed.h"

#define STAYS_BROKEN "ExecStartPre=test ! -e /run/broken\n"

NSPAWN_SCENARIO(a_suppression_and_a_spent_budget_survive_compaction_and_a_crash)
{
    web_service_write("web", 8080, STAYS_BROKEN);
    web_service_write("other", 8081, "");
    bed_start("web other", "",
              WEB_UNIT("budget: {repairs: 2, window: 1h},") "  service:other: {systemd: other}\n");
    await_status("service:web", "running");
    nspawn_must("planarian suppress service:other");
    nspawn_must("touch /run/broken && systemctl kill -s KILL web");
    eventually(30, bed_notices("gave-up", "service:web") == 1);
    expect(starts_of("web") == 3);

    nspawn_must("planarian journal compact");
    bed_crash_daemon();
    await_status("service:other", "suppressed");
    await_status("service:web", "failed");
    bed_await_ticks(8);
    expect(starts_of("web") == 3 && starts_of("other") == 1);
    expect(json_get_integer(incident_on("service:web"), "repairs") == 2);
    expect(bed_notices("opened", NULL) == 1 && bed_notices("gave-up", NULL) == 1);

    nspawn_must("rm /run/broken && planarian clear service:web");
    await_status("service:web", "running");
    nspawn_must("planarian journal verify");
}

NSPAWN_SCENARIO(runs_out_though_each_repair_kills_the_daemon)
{
    web_service_write("web", 8080,
                      "ExecStartPre=sh -c 'test ! -e /run/broken || "
                      "! systemctl kill --kill-whom=main -s KILL planariad'");
    bed_start("web", "", WEB_UNIT("budget: {repairs: 2, window: 1h},"));
    await_status("service:web", "running");

    nspawn_must("touch /run/broken && systemctl kill -s KILL web");
    eventually(60, bed_notices("gave-up", "service:web") == 1);
    expect(starts_of("web") == 3);
}

NSPAWN_SCENARIO(resets_a_start_limit_and_repairs_each_rare_crash)
{
    web_service_write("web", 8080,
                      "Restart=always\nRestartSec=0\n"
                      "[Unit]\nStartLimitBurst=1\nStartLimitIntervalSec=1h");
    bed_start("web", "", WEB_UNIT("budget: {repairs: 1, window: 1s}, cooling: 200ms,"));

    for (size_t crashes = 1; crashes <= 3; crashes++) {
        await_status("service:web", "running");
        nspawn_must("systemctl kill -s KILL web");
        eventually(30, bed_notices("resolved", "service:web") == crashes);
        expect(starts_of("web") == crashes + 1);
        bed_await_ticks(6);
    }
    expect(bed_notices("gave-up", NULL) == 0);
}

NSPAWN_SCENARIO(repairs_others_while_two_repairs_hang)
{
    web_service_write("web", 8080, "");
    web_service_write("stuck", 8081, "ExecStartPre=sh -c 'test ! -e /run/broken || sleep 1000'");
    bed_start(
        "web stuck", "",
        WEB_UNIT("") "  service:stuck: {systemd: stuck.service}\n"
                     "  service:loose: {probes: {there: {file: /etc/hostname}},\n"
                     "    repair: [{command: 'echo >>/run/loose.starts; exec sleep 999'}]}\n");
    eventually(30, nspawn_run("planarian status").status == 0);

    nspawn_must("touch /run/broken && systemctl kill -s KILL stuck && rm /etc/hostname");
    eventually(30, starts_of("stuck") == 2 && starts_of("loose") == 1);
    web_answer("web", "503");
    eventually(30, bed_notices("resolved", "service:web") == 1);

    /* The command outlives its daemon, and the next one does not run a second. */
    nspawn_must("systemctl restart planariad");
    bed_await_ticks(8);
    expect_text(nspawn_must("pgrep -cfx 'sleep 999'"), "1");
    expect(starts_of("stuck") == 2 && starts_of("loose") == 1);
}
