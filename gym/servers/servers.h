/* gym/servers/servers.h: servers for probes to watch, most of them faulty on purpose.
 *
 * server_start("health 8080 web.health") runs one in a scenario; "gym tool serve health 8080
 * web.health" runs the same in the foreground, from a unit or a repair command. ADDRESS is a port
 * on 127.0.0.1, IPV4:PORT, [IPV6]:PORT or the path of a socket.
 *
 *   health ADDRESS [FILE [LOG]]  HTTP. FILE, read for each request, holds "hang", or a status
 *                                (200 if missing) and perhaps a body. Requests are appended to LOG.
 *   mirror ADDRESS               HTTP. The body of the answer is the request.
 *   replay ADDRESS FILE [MS]     Answers a request with the file's bytes, one every MS if given.
 *   drip ADDRESS MS              Sends an HTTP answer without end, one byte every MS.
 *   flood ADDRESS                Sends an HTTP answer without end, at full speed.
 *   tunnel ADDRESS TARGET        An HTTP proxy that leads every CONNECT to the target.
 *   socks ADDRESS TARGET         The same for SOCKS5.
 *   wedged ADDRESS               Accepts, and never answers.
 *   blackhole ADDRESS            Never completes a connection.
 *   reset ADDRESS                Resets the connection after the request.
 *   echo ADDRESS                 Greets with "220 ready\r\n", then returns what it is sent.
 *   resolver ADDRESS [RECORD…]   DNS over UDP. A record is NAME/TYPE=VALUE, with commas for spaces:
 *                                web.test/A=127.0.0.1, test/MX=10,mail.test. The values "stall",
 *                                "servfail" and "refused" do as they say. NAME and TYPE may be "*".
 *                                Other names do not exist. "delay=MS" slows every answer. */
#pragma once
#include "gym/harness/shell.h"

/* Returns once the server listens. finish(pid, SIGKILL) stops it. */
pid_t server_start(const char *format, ...) _printf_(1, 2);

#define STALLED_RESOLVER "resolver 53 */*=stall"

/* Gives the scenario its own version of a file, such as /etc/hosts or /etc/resolv.conf.
 * Call it before starting whatever should see it. */
void replace_system_file(const char *path, const char *format, ...) _printf_(2, 3);

/* Writes NAME.pem and NAME.key. The issuer is another NAME, or NULL for a self-signed one. names
 * is "DNS:localhost,IP:127.0.0.1", or NULL for an authority. Negative days are in the past. */
void certificate_make(const char *name, const char *issuer, const char *names, int days);

enum {
    NGINX_PORT = 8080,
    NGINX_TLS_PORT = 8443,
};

/* A real nginx that answers "ok\n" on both ports, and on the socket nginx.sock. Its certificate,
 * server.pem, is for localhost and 127.0.0.1 and is issued by ca.pem. The arguments go into its
 * server block and its http block. Its pid file is nginx.pid. */
pid_t nginx_start(const char *locations, const char *servers);

/* A real dbus-daemon on that socket, on which anyone may own and call anything. Scenarios have
 * their own /run, so this may be SYSTEM_BUS_SOCKET. */
pid_t dbus_daemon_start(const char *socket_path);

#define SYSTEM_BUS_SOCKET "/run/dbus/system_bus_socket"
