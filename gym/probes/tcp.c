/* The tcp kind, and the dialling that it shares with http. */
#include <sys/stat.h>

#include "base/file.h"
#include "gym/probes/cases.h"

#define ECHO "tcp: '127.0.0.1:7000'"

SCENARIO(holds_a_dialog)
{
    server_start("echo 7000");
    server_start("echo [::1]:7000");
    server_start("echo ./echo.sock");
    server_start("blackhole ./full.sock");
    server_start("flood 7001");
    server_start("drip 7002 1");
    server_start("reset 7003");
    nginx_start(NULL, NULL);

    CHECK_CASES(
        {ECHO, "pass/connect", "connected"},
        {"tcp: '[::1]:7000', expect: '^220 '", "pass/read", .output = "220 ready"},
        {"tcp: $HOME/echo.sock, send: PING, expect: PING", "pass"},
        {ECHO
         ", dialog: [{expect: ready}, {send: one}, {expect: one}, {send: two}, {expect: ^two}]",
         "pass", .output = "onetwo"},
        {ECHO ", dialog: [{expect: ready}, {expect: ready}], timeout: 1s", "timeout"},
        {ECHO ", reject: ^220", "fail"}, {ECHO ", reject: ^421", "pass"},
        {"tcp: '127.0.0.1:7001', expect: never, bytes_max: 1KiB", "fail", "in the first 1",
         .truncated = true},
        {"tcp: '127.0.0.1:7002', expect: '200 OK'", "pass"},
        {"tcp: '127.0.0.1:7003', send: hello, expect: world", "fail", "reset"},
        {"tcp: '127.0.0.1:8080', send: \"GET /\\r\\n\", expect: never", "fail",
         "closed without sending 'never'", "ok"},
        {"tcp: '127.0.0.1:1'", "fail/connect", "Connection refused"},
        {"tcp: $HOME/full.sock", "timeout/connect", "queue of connections is full"},
        {"http: 'http://web', unix_socket: $HOME/full.sock, timeout: 1s", "timeout/connect"},
        {"tcp: $HOME/gone.sock", "fail/connect", "No such file"});
}

SCENARIO(tries_every_address)
{
    replace_system_file("/etc/hosts", "::1 both.test\n127.0.0.1 both.test\n"
                                      "127.0.0.2 two.test\n127.0.0.3 two.test\n");
    server_start("echo 7000");
    server_start("echo [::1]:7001");
    server_start("blackhole [::1]:7002");
    server_start("echo 7002");
    server_start("blackhole 127.0.0.2:7003");
    server_start("echo 127.0.0.3:7003");
    server_start("blackhole 7004");

    CHECK_CASES({"tcp: 'both.test:7000'", "pass"}, {"tcp: 'both.test:7001'", "pass"},
                {"tcp: 'both.test:7002'", "pass"}, {"tcp: 'two.test:7003'", "pass"},
                {"tcp: 'both.test:7004', timeout: 1s", "timeout/connect"},
                {"tcp: 'both.test:1'", "fail", "both.test:1: Connection refused"});
}

SCENARIO(blames_no_service_for_our_own_troubles, .needs_root = true)
{
    replace_system_file("/etc/hosts", "::1 both.test\n127.0.0.1 both.test\n");
    replace_system_file("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    server_start("echo ./private.sock");
    expect(chmod("private.sock", 0600) == 0);
    server_start("echo 7000");
    expect(file_write_value("/proc/sys/net/ipv6/conf/lo/disable_ipv6", "1") == 0);
    CHECK_CASES({"tcp: $HOME/private.sock", "error", "groups"},
                {"http: 'http://web', unix_socket: $HOME/private.sock", "error", "groups"},
                {"tcp: 'both.test:7000'", "pass"},
                {"tcp: 'both.test:1'", "fail", "Connection refused"});

    /* With one local port, a connection to that port meets itself. */
    expect(file_write_value("/proc/sys/net/ipv4/ip_local_port_range", "40000 40000") == 0);
    CHECK_CASES({"tcp: '127.0.0.1:40000'", "fail", "Connection refused"});

    expect(file_write_value("/proc/sys/net/ipv4/ip_local_reserved_ports", "40000") == 0);
    CHECK_CASES({ECHO, "error/connect", "no local port is free"},
                {"http: 'http://both.test:7000'", "error/connect", "no local port is free"},
                {"dns: web.test", "error/resolve", "no local port is free"});
}
