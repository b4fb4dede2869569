/* The dns kind, and the name resolution that http and tcp rely on. */
#include "gym/probes/cases.h"

#define AT ", server: '127.0.0.1:5300'"

SCENARIO(reads_records)
{
    replace_system_file("/etc/hosts", "::1 localhost\n127.0.0.1 localhost\n");
    server_start("resolver 5300 web.test/A=127.0.0.7 web.test/A=127.0.0.8 web.test/AAAA=::1"
                 " test/MX=10,mail.test test/NS=ns.test test/TXT=v=one,two www.test/CNAME=web.test"
                 " test/SOA=ns.test,root.test,7,1,2,3,4 _web._tcp.test/SRV=0,5,80,web.test"
                 " test/CAA=0,issue,ca.test *.in-addr.arpa/PTR=web.test broken.test/*=servfail"
                 " closed.test/*=refused slow.test/*=stall");

    CHECK_CASES({"dns: web.test" AT, "pass/resolve", .output = "127.0.0.7\n127.0.0.8\n"},
                {"dns: web.test, server: 'localhost:5300', type: A, timeout: 2s", "pass"},
                {"dns: web.test, expect: '^127.0.0.8$'" AT, "pass"},
                {"dns: web.test, expect: '^127.0.0.9$'" AT, "fail"},
                {"dns: web.test, bytes_max: 4" AT, "pass", .truncated = true},
                {"dns: web.test, type: aaaa" AT, "pass", .output = "::1\n"},
                {"dns: www.test, type: CNAME" AT, "pass", .output = "web.test\n"},
                {"dns: test, type: MX" AT, "pass", .output = "10 mail.test\n"},
                {"dns: test, type: NS" AT, "pass", .output = "ns.test\n"},
                {"dns: test, type: TXT" AT, "pass", .output = "v=onetwo\n"},
                {"dns: test, type: SOA" AT, "pass", .output = "ns.test root.test 7 1 2 3 4\n"},
                {"dns: test, type: CAA" AT, "pass", .output = "0 issue ca.test\n"},
                {"dns: _web._tcp.test, type: SRV" AT, "pass", .output = "0 5 80 web.test\n"},
                {"dns: 7.0.0.127.in-addr.arpa, type: PTR" AT, "pass", .output = "web.test\n"},
                {"dns: gone.test" AT, "fail", "gone.test at 127.0.0.1:5300: no such name"},
                {"dns: web.test, type: MX" AT, "fail", "no such record"},
                {"dns: broken.test" AT, "fail", "SERVFAIL"},
                {"dns: closed.test" AT, "fail", "refuses"},
                {"dns: slow.test, timeout: 1s" AT, "timeout/resolve"},
                {"dns: web.test, server: '127.0.0.1:1'", "fail", "no name server is reachable"});
}

SCENARIO(resolves_as_programs_do)
{
    replace_system_file("/etc/hosts", "127.0.0.1 localhost only-in-hosts\n");
    replace_system_file("/etc/resolv.conf", "search one.test two.test\nnameserver 127.0.0.1\n");
    server_start("resolver 53 web.two.test/A=127.0.0.1 half.test/A=127.0.0.1 half.test/AAAA=stall"
                 " 127.*/*=stall");
    server_start("health 7000");

    CHECK_CASES({"http: 'http://only-in-hosts:7000'", "pass"},
                {"dns: only-in-hosts", "pass", "127.0.0.1"},
                {"dns: only-in-hosts, type: A", "fail", "no such name"},
                {"http: 'http://web:7000'", "pass"}, {"http: 'http://WEB.two.test.:7000'", "pass"},
                {"dns: web, type: A", "pass"}, {"tcp: 'app.localhost:7000'", "pass"},
                {"tcp: '127.0.0.1:7000'", "pass"}, {"tcp: 'half.test:7000'", "pass"},
                {"http: 'http://gone.test:7000'", "fail/resolve", "gone.test: no such name"});
}

SCENARIO(turns_to_the_second_name_server)
{
    replace_system_file("/etc/resolv.conf", "nameserver 127.0.0.1\nnameserver 127.0.0.2\n");
    server_start(STALLED_RESOLVER);
    server_start("resolver 127.0.0.2:53 web.test/A=127.0.0.1");
    CHECK_CASES({"dns: web.test, timeout: 4s", "pass"});
}
