/* The http kind against a real nginx, and against servers that misbehave. */
#include <sys/stat.h>

#include "gym/probes/cases.h"

#define NGINX "http: 'http://127.0.0.1:8080"

SCENARIO(judges_status_and_body)
{
    nginx_start("location /down { return 503 'database gone'; }"
                "location /none { return 204; }"
                "location /no-head { if ($request_method = HEAD) { return 405; } return 200; }"
                "location /json { return 200 '{\"up\": true, \"db\": {\"a/b\": [1.0, \"x\"]}}'; }",
                NULL);
    CHECK_CASES(
        {NGINX "/'", "pass/read", "status 200", "ok\n"}, {NGINX "/none'", "pass", "status 204"},
        {NGINX "/down'", "fail", "status 503, wanted 200-299", "database gone"},
        {NGINX "/down', status: [200, 500-504]", "pass"},
        {NGINX "/', status: 204", "fail", "wanted 204"}, {NGINX "/down', warn_only: true", "warn"},
        {NGINX "/no-head'", "pass"}, {NGINX "/no-head', method: HEAD", "fail", "405"},
        {NGINX "/', method: HEAD", "pass", .absent = "ok\\n"},
        {NGINX "/', expect: '^ok$', reject: error", "pass"},
        {NGINX "/', expect: healthy", "fail", "healthy"}, {NGINX "/', reject: ok", "fail"},
        {NGINX "/', bytes_max: 3", "pass"},
        {NGINX "/', bytes_max: 1, expect: ok", "fail", .truncated = true},
        {NGINX "/json', json: {/up: true, /db/a~1b/0: 1, /db/a~1b/1: x}", "pass"},
        {NGINX "/json', json: {/up: false}", "fail", "wanted false at /up, found true"},
        {NGINX "/json', json: {/db/c: 1}", "fail", "no /db/c"},
        {NGINX "/', json: {/up: true}", "fail", "not JSON"},
        {NGINX "/json', json: {/up: true}, bytes_max: 20", "error", "raise bytes_max",
         .truncated = true},
        {"http: 'http://web/', unix_socket: $HOME/nginx.sock", "pass"},
        {"http: 'http://web/', unix_socket: $HOME/gone.sock", "fail/connect", "gone.sock"},
        {"http: 'http://127.0.0.1:1/'", "fail/connect", "127.0.0.1:1: Connection refused"});
}

SCENARIO(sends_what_is_declared)
{
    server_start("mirror 7000");
    server_start("mirror [::1]:7000");
    CHECK_CASES(
        {"http: 'http://127.0.0.1:7000/a?b=c'", "pass", .output = "GET /a?b=c HTTP/1.1\r\n"},
        {"http: 'http://[::1]:7000'", "pass", .output = "Host: [::1]:7000\r\n"},
        {"http: 'http://127.0.0.1:7000', headers: {Host: web, X-Key: v}", "pass",
         .output = "Host: web\r\n", .absent = "Host: 127"},
        {"http: 'http://127.0.0.1:7000', body: hello, expect: '(?s)^POST .*\\nhello$'", "pass"},
        {"http: 'http://127.0.0.1:7000', method: PUT, body: hello", "pass", .output = "PUT /"},
        {"http: 'http://127.0.0.1:7000', method: POST", "pass", .output = "Content-Length: 0"},
        {"http: 'http://127.0.0.1:7000', headers: {connection: Upgrade}", "pass",
         .absent = "close"},
        {"http: 'http://127.0.0.1:7000', method: OPTIONS", "pass", .output = "OPTIONS /"});
}

SCENARIO(keeps_secrets)
{
    write_text("password", "hunter2-secret\n");
    write_text("token", "t0ken-secret\r\n");
    expect(chmod("password", 0600) == 0 && chmod("token", 0600) == 0);
    write_text("users", "ann:{PLAIN}hunter2-secret\n");
    write_text("private/index.html", "welcome");
    server_start("mirror 7000");
    nginx_start("location /private { auth_basic x; auth_basic_user_file users; root .; }"
                "location /away { return 302 http://127.0.0.1:7000/; }"
                "location /detour { return 302 https://localhost:8443/back; }"
                "location /back { return 302 http://127.0.0.1:8080/private/; }"
                "location /stay { return 302 /private/; }",
                NULL);

#define ANN "username: ann, password_file: $HOME/password"
#define TOKEN "token_file: $HOME/token"
    CHECK_CASES(
        {NGINX "/private/'", "fail", "401"},
        {NGINX "/private/', " ANN, "pass", .output = "welcome"},
        {"http: 'http://ann:hunter2-secret@127.0.0.1:8080/stay'", "pass", .absent = "hunter2"},
        {"http: 'http://ann:hunter2-secret@127.0.0.1:8080/away'", "pass",
         .absent = "Authorization"},
        {NGINX "/detour', ca_file: $HOME/ca.pem, " ANN, "fail", "401"},
        {NGINX "/stay', " ANN, "pass", .output = "welcome"},
        {"http: 'http://127.0.0.1:7000', " ANN, "pass", .output = "Authorization: Basic",
         .absent = "YW5uOmh1bnRlcjItc2VjcmV0"},
        {"http: 'http://127.0.0.1:7000', expect: 'Bearer t0ken-s.cret\\r', " TOKEN, "pass",
         .absent = "t0ken-secret"},
        {NGINX "/away', " ANN, "pass", .output = "GET /", .absent = "Authorization"},
        {NGINX "/away', " TOKEN, "pass", .output = "GET /", .absent = "Authorization"},
        {NGINX "/away', headers: {X-Key: v}", "pass", .output = "GET /", .absent = "X-Key"});
}

SCENARIO(follows_redirects)
{
    server_start("mirror 7000");
    server_start("wedged 7001");
    replace_system_file("/etc/hosts", "127.0.0.1 other.test\n");
    nginx_start("location /broken { return 500; }"
                "location /to-broken { return 302 /broken?token=hidden; }"
                "location /loop { return 302 /loop; }"
                "location ~ ^/hops/x(x*)$ { return 301 /hops/$1; }"
                "location /relative/from { absolute_redirect off; return 302 '../to here'; }"
                "location /named { return 302 http://other.test:7000/; }"
                "location /query { return 302 'http://other.test:7000/a%20b?c=%26&d'; }"
                "location /kept { return 307 http://other.test:7000/; }"
                "location /file { return 302 file:///etc/hosts; }"
                "location /wedged { return 302 http://127.0.0.1:7001/; }",
                NULL);
    CHECK_CASES(
        {NGINX "/to-broken'", "fail", "status 500 from http://127.0.0.1:8080/broken",
         .absent = "hidden"},
        {NGINX "/to-broken', status: 302", "pass"},
        {NGINX "/loop'", "fail", "more than 5 redirects, the last from http://127.0.0.1:8080/loop"},
        {NGINX "/hops/xxxxx'", "pass", .output = "ok\n", .absent = "Moved"},
        {NGINX "/hops/xxxxxx'", "fail", "more than 5"},
        {NGINX "/relative/from'", "pass", "8080/to%20here"},
        {NGINX "/named', body: once", "pass", .output = "GET /", .absent = "once"},
        {NGINX "/query'", "pass", .output = "GET /a%20b?c=%26&d "},
        {NGINX "/kept', body: again", "pass", .output = "again"},
        {NGINX "/file'", "fail", "other than an HTTP URL", .absent = "other.test"},
        {NGINX "/wedged', timeout: 1s", "timeout"});
}

SCENARIO(uses_only_a_declared_proxy)
{
    server_start("mirror 7000");
    nginx_start(NULL, NULL);
    server_start("tunnel 7001 %d", NGINX_TLS_PORT);
    setenv("http_proxy", "http://127.0.0.1:7000", true);
    setenv("ALL_PROXY", "http://127.0.0.1:7000", true);
    setenv("no_proxy", "far.test", true);
    CHECK_CASES(
        {NGINX "/', expect: ^ok", "pass"},
        {"http: 'http://far.test/x', proxy: 'http://localhost:7000'", "pass",
         .output = "GET http://far.test/x HTTP/1.1"},
        {"http: 'https://localhost/', proxy: 'http://127.0.0.1:7001', ca_file: $HOME/ca.pem",
         "pass", .output = "ok"},
        {"http: 'https://far.test/', proxy: 'http://127.0.0.1:7001', ca_file: $HOME/ca.pem",
         "fail/tls", "hostname mismatch"});
}

static void replay(unsigned port, const char *pace, const char *answer)
{
    write_text(xasprintf("%u", port), "%s", answer);
    server_start("replay %u %u %s", port, port, pace);
}

#define VIA(scheme, proxy) "http: '" scheme "://far.test/', timeout: 1s, proxy: '" proxy "'"

SCENARIO(does_not_blame_the_service_for_its_proxy)
{
    server_start("wedged 7000");
    server_start("blackhole 7001");
    server_start("tunnel 7002 7000");
    server_start("reset 7003");
    server_start("socks 7004 7000");
    server_start("socks 7005 1");
    replay(7006, "", "HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n");
    replay(7007, "", "HTTP/1.1 502 Down\r\nContent-Length: 0\r\n\r\n");
    server_start("resolver 53");
    replace_system_file("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    CHECK_CASES(
        {VIA("http", "http://127.0.0.1:1"), "error", "proxy: cannot connect to 127.0.0.1:1"},
        {VIA("http", "http://gone.test:1"), "error", "proxy: cannot resolve gone.test"},
        {VIA("http", "http://127.0.0.1:7000"), "error", "proxy: still waiting"},
        {VIA("https", "http://127.0.0.1:7000"), "error", "proxy: still connecting"},
        {VIA("http", "socks5://127.0.0.1:7000"), "error", "proxy: still connecting"},
        {VIA("http", "http://127.0.0.1:7001"), "error", "proxy: still connecting"},
        {VIA("http", "http://127.0.0.1:7003"), "error", "proxy: "},
        {VIA("http", "http://127.0.0.1:7006"), "error", "proxy: status 407"},
        {VIA("https", "http://127.0.0.1:7006"), "error", "407"},
        /* These proxies work. */
        {VIA("https", "http://127.0.0.1:7002"), "timeout", "TLS handshake"},
        {VIA("http", "socks5://127.0.0.1:7004"), "timeout", "waiting for the answer"},
        {VIA("http", "socks5://127.0.0.1:7005"), "fail", "SOCKS5"},
        {VIA("http", "http://127.0.0.1:7007"), "fail", "status 502"},
        {VIA("https", "http://127.0.0.1:7007"), "fail", "502"});
}

static char *answer_with_headers(unsigned count, int size)
{
    char *headers = "";

    while (count-- > 0)
        headers = xasprintf("%sX-Padding: %0*d\r\n", headers, size, 0);
    return xasprintf("HTTP/1.1 200 OK\r\n%sContent-Length: 0\r\n\r\n", headers);
}

SCENARIO(bears_odd_answers)
{
    replay(7000, "1",
           "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
           "1\r\nw\r\n1\r\ne\r\n1\r\nl\r\n1\r\nl\r\n0\r\n\r\n");
    replay(7001, "", answer_with_headers(1, 4000));
    replay(7002, "", answer_with_headers(1, 200000));
    replay(7003, "", answer_with_headers(100, 1000));
    replay(7004, "", "");
    replay(7005, "", "SSH-2.0-OpenSSH\r\n");
    replay(7006, "", "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf");
    replay(7007, "", "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.0 200 OK\n\n\x1b[2J\xff");
    must("(printf 'HTTP/1.1 200 OK\\r\\nContent-Encoding: gzip\\r\\n\\r\\n';"
         " yes unpacked | head -c 20000000 | gzip -1) >bomb");
    server_start("replay 7008 bomb");
    server_start("flood 7009");
    server_start("reset 7010");

#define AT "http: 'http://127.0.0.1:"
    CHECK_CASES({AT "7000', expect: well", "pass"}, {AT "7001'", "pass"},
                {AT "7002'", "error", "headers are past the limit", .truncated = true},
                {AT "7003'", "error", "headers are past the limit", .truncated = true},
                {AT "7004'", "fail", "without answering"}, {AT "7005'", "fail", "not valid HTTP"},
                {AT "7006'", "fail", "6 bytes remaining"}, {AT "7007'", "pass", "status 200"},
                {AT "7008', expect: unpacked", "pass", .truncated = true},
                {AT "7009', bytes_max: 4", "pass", .output = "xxxx", "xxxxx", true},
                {AT "7009', method: HEAD", "pass"}, {AT "7010'", "fail", "reset"});
}
