/* What a person or systemd has decided stands. */
#include "gym/repair/bed.h"

NSPAWN_SCENARIO(leaves_a_stopped_unit_and_watches_it_again_when_started)
{
    web_service_write("web", 8080, "ExecStop=sleep 1000\nTimeoutStopSec=1");
    bed_start("web", "", WEB_UNIT(""));
    await_status("service:web", "running");

    /* This stop times out, so systemd calls the unit failed. */
    nspawn_must("systemctl stop web && systemctl is-failed web");
    await_status("service:web", "stopped");
    nspawn_must("systemctl stop planariad && systemctl start web && systemctl stop web && "
                "systemctl start planariad");
    await_status("service:web", "stopped");
    bed_await_ticks(5);
    expect(starts_of("web") == 2 && bed_notices(NULL, NULL) == 0);

    nspawn_must("systemctl start web");
    await_status("service:web", "running");
    nspawn_must(
        "systemctl stop planariad && systemctl kill -s KILL web && systemctl start planariad");
    eventually(30, starts_of("web") == 4);
    await_status("service:web", "running");

    /* systemd keeps no record of this stop, since the unit is down already. */
    nspawn_must("planarian hold && systemctl kill -s KILL web");
    await_status("service:web", "failed");
    nspawn_must("systemctl stop web");
    await_status("service:web", "stopped");
    nspawn_must("planarian release && systemctl restart planariad");
    await_status("service:web", "stopped");
    expect(starts_of("web") == 4);
}

NSPAWN_SCENARIO(leaves_an_automatic_restart_a_queued_start_and_a_shutdown)
{
    web_service_write("web", 8080, "Restart=always\nRestartSec=1s");
    web_service_write("queued", 8081, "[Unit]\nAfter=slow.service");
    service_write("slow", "[Service]\nType=notify\nExecStart=sleep 1000\nTimeoutStartSec=1h");
    /* It keeps the daemon, and so this scenario, going while the rest is taken down. */
    service_write("last", "[Unit]\nAfter=planariad.service\n"
                          "[Service]\nExecStart=sleep 1000\nExecStop=sleep 1000");
    bed_start("web queued last", "",
              WEB_UNIT("") "  service:queued: {systemd: queued.service,\n"
                           "    probes: {health: {http: 'http://127.0.0.1:8081/'}}}\n"
                           "  service:loose: {repair: [{command: [touch, /run/repaired]}],\n"
                           "    probes: {there: {file: /etc/hostname}}}\n");
    eventually(30, nspawn_run("planarian status").status == 0);

    nspawn_must("systemctl stop queued && systemctl --no-block start slow queued");
    nspawn_must("systemctl kill -s KILL web");
    eventually(30, starts_of("web") == 2);
    await_status("service:web", "running");
    expect_text(nspawn_must("systemctl show -P NRestarts web"), "1");
    expect(starts_of("queued") == 1 && bed_notices(NULL, NULL) == 0);

    nspawn_must("systemctl --no-block poweroff && rm /etc/hostname");
    bed_await_ticks(10);
    nspawn_must("test ! -e /run/repaired");
    expect(starts_of("web") == 2 && bed_notices(NULL, NULL) == 0);
}

NSPAWN_SCENARIO(keeps_a_suppressed_unit_stopped_until_it_is_lifted)
{
    web_service_write("web", 8080, "");
    bed_start("web", "", WEB_UNIT(""));
    await_status("service:web", "running");

    nspawn_must("planarian suppress service:web --reason migration");
    eventually(30, streq(nspawn_run("systemctl is-active web").out, "inactive\n"));
    nspawn_must("systemctl restart planariad");
    await_status("service:web", "suppressed");
    nspawn_run("systemctl start web");
    /* A stop that cuts the start short leaves it failed. */
    eventually(30,
               nspawn_run("systemctl is-active web | grep -x -e inactive -e failed").status == 0);

    nspawn_must("planarian lift service:web");
    await_status("service:web", "running");
    expect(bed_notices("opened", NULL) == 0);
}
