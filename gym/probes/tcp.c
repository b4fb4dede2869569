/* The tcp kind, and the dialling that it shares with http. */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* On loopback a connection ends within connect(). Here its first SYN is lost, as on a network. */
static void await_unanswered_syn(unsigned port)
{
    eventually(30, *must("ss -Htn state syn-sent dport %u", port));
}

SCENARIO(a_connection_that_takes_time_succeeds_or_is_refused)
{
    need_program("ss");
    struct sockaddr_in address = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}};
    int busy = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    pid_t dying = server_start("blackhole 7001");

    expect(bind(busy, (struct sockaddr *)&address, sizeof address) == 0 && listen(busy, 0) == 0);
    await_port(7000); /* This fills its queue. */
    pid_t prober = fork();
    if (prober == 0) {
        CHECK_CASES({ECHO, "pass/connect"},
                    {"tcp: '127.0.0.1:7001'", "fail/connect", "Connection refused"});
        _exit(EXIT_SUCCESS);
    }
    await_unanswered_syn(7000);
    await_unanswered_syn(7001);
    finish(dying, SIGKILL);
    expect(listen(busy, 16) == 0);
    expect(finish(prober, 0) == 0);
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
