/* The servers that other scenarios lean on, seen through curl. */
#include <signal.h>

#include "gym/servers/servers.h"

SCENARIO(behave_as_described)
{
    need_program("curl");
    pid_t tool = spawn("gym tool serve health 7000 health requests");
    await_port(7000);
    expect_text(must("curl -sf -d notice 127.0.0.1:7000"), "ok");
    expect_contains(read_text("requests"), "\r\n\r\nnotice\n");
    write_text("health", "503\n");
    expect_text(must("curl -s -w '%%{http_code}' 127.0.0.1:7000"), "unhealthy\n503");
    write_text("health", "hang\n");
    expect(run("curl -s -m 0.2 127.0.0.1:7000").status == 28);
    finish(tool, SIGKILL);
    expect(run("curl -s 127.0.0.1:7000").status == 7);

    replace_system_file("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    server_start("resolver 53 web.test/A=127.0.0.1");
    nginx_start(NULL, NULL);
    expect_text(must("curl -sf web.test:%d", NGINX_PORT), "ok");
    expect_text(must("curl -sf --cacert ca.pem https://localhost:%d", NGINX_TLS_PORT), "ok");

    dbus_daemon_start(SYSTEM_BUS_SOCKET);
    must("test -S " SYSTEM_BUS_SOCKET);
}
