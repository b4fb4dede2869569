/* The floor under a probe: "bare_loop SORT N" does N a second, with nothing but the calls needed.
 */
#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/strv.h"
#include "gym/servers/servers.h"

enum {
    AT_ONCE = 64
};

static const char request[] = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

static int connect_to(unsigned port, int flags)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | flags, 0);

    expect(connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EINPROGRESS);
    return fd;
}

static void run_plain(int epoll, unsigned n, bool http)
{
    struct epoll_event ready[AT_ONCE];
    char answer[4096];

    for (unsigned started = 0, done = 0; done < n;) {
        for (; started < n && started - done < AT_ONCE; started++) {
            int fd = connect_to(NGINX_PORT, SOCK_NONBLOCK);

            epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLOUT, {.fd = fd}});
        }
        for (int i = epoll_wait(epoll, ready, AT_ONCE, -1); i-- > 0;) {
            int fd = ready[i].data.fd;

            if (http && ready[i].events & EPOLLOUT) {
                expect(write(fd, request, strlen(request)) > 0);
                epoll_ctl(epoll, EPOLL_CTL_MOD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
                continue;
            }
            expect(http ? read(fd, answer, sizeof answer) > 0 : ready[i].events == EPOLLOUT);
            close(fd);
            done++;
        }
    }
}

static void run_https(SSL_CTX *context)
{
    SSL *ssl = SSL_new(context);
    int fd = connect_to(NGINX_TLS_PORT, 0);
    char answer[4096];

    expect(SSL_set_fd(ssl, fd) && SSL_connect(ssl) == 1);
    expect(SSL_write(ssl, request, strlen(request)) > 0 &&
           SSL_read(ssl, answer, sizeof answer) > 0);
    SSL_free(ssl);
    close(fd);
}

static void run_command(void)
{
    pid_t pid;

    expect(posix_spawn(&pid, "/bin/true", NULL, NULL, STRV("true"), NULL) == 0);
    expect(finish(pid, 0) == 0);
}

TOOL(bare_loop)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    int epoll = epoll_create1(EPOLL_CLOEXEC);

    expect(argc == 3);
    unsigned n = strtoul(argv[2], NULL, 10);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_default_verify_paths(context);

    for (;; sleep(1))
        if (streq(argv[1], "https"))
            for (unsigned i = 0; i < n; i++)
                run_https(context);
        else if (streq(argv[1], "command")) {
            for (unsigned i = 0; i < n; i++)
                run_command();
            run_plain(epoll, 1, false); /* Rounds are counted by their connections. */
        } else
            run_plain(epoll, n, streq(argv[1], "http"));
}
