/* One deadline covers a whole network probe, and the daemon works on while it runs out. */
#include <unistd.h>

#include "gym/harness/instance.h"
#include "gym/probes/cases.h"

SCENARIO(covers_every_phase)
{
    replace_system_file("/etc/resolv.conf",
                        "search a.test b.test c.test d.test e.test\nnameserver 127.0.0.1\n");
    server_start("resolver 53 delay=300");
    server_start("blackhole 7000");
    server_start("wedged 7001");
    server_start("drip 7002 900");
    server_start("drip 7003 2");

    json_t *result,
        *results = CHECK_CASES(
            {"http: 'http://web', timeout: 1s", "timeout/resolve"},
            {"tcp: 'web:80', timeout: 1s", "timeout/resolve"},
            {"http: 'http://127.0.0.1:7000', timeout: 1s", "timeout/connect"},
            {"http: 'https://127.0.0.1:7001', verify: false, timeout: 1s", "timeout/tls"},
            {"http: 'http://127.0.0.1:7001', body: sent, timeout: 1s", "timeout/read"},
            {"http: 'http://127.0.0.1:7002', timeout: 1s", "timeout/read"},
            {"tcp: '127.0.0.1:7002', expect: OK, timeout: 1s", "timeout/read"},
            {"http: 'http://127.0.0.1:7003', timeout: 1s", "timeout/read", .output = "x"});
    size_t i;

    /* Had the worker been late, the pool would have called them abandoned. */
    json_array_foreach(results, i, result)
        expect(json_get_number(result, "duration_ms") >= 1000);
}

SCENARIO(repairs_go_on_while_probes_are_stuck)
{
    replace_system_file("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    server_start(STALLED_RESOLVER);
    server_start("drip 7000 900");
    server_start("health 7001 sick");
    instance_manifest(
        "units:\n"
        "  service:unresolved: {probes: {up: {http: 'http://web', timeout: 10min}}}\n"
        "  service:dripping: {probes: {up: {http: 'http://127.0.0.1:7000', timeout: 10min}}}\n"
        "  service:brief: {grace: 0, probes: {up: {http: 'http://127.0.0.1:7000', timeout: 1s}}}\n"
        "  service:web:\n"
        "    repair: {command: [/bin/rm, %s/sick]}\n"
        "    probes: {up: {http: 'http://127.0.0.1:7001'}}\n",
        gym_home());
    pid_t daemon = instance_start();

    await_status("service:web", "running");
    write_text("sick", "503");
    eventually(30, access("sick", F_OK) < 0);
    await_status("service:web", "running");
    eventually(30, streq(first_probe("service:brief", "outcome"), "timeout"));
    expect_text(unit_status("service:brief"), "unknown");
    expect(!first_probe("service:unresolved", "outcome") &&
           !first_probe("service:dripping", "outcome"));
    instance_stop(daemon);
}
