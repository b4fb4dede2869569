/* The floor under a probe: "bare_loop SORT N STUCK" does N a second with nothing but the calls
 * needed, once it has sent STUCK requests that will never be answered. */
#include <arpa/inet.h>
#include <curl/curl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/strv.h"
#include "gym/bench/checkers.h"

enum {
    AT_ONCE = 64
};

static const char request[] = "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

static int connect_to(unsigned port, int flags, bool asks)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | flags, 0);

    /* As in planarian, the handshake's last packet rides on the request. */
    if (asks)
        setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){false}, sizeof(int));
    expect(connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EINPROGRESS);
    return fd;
}

static void run_plain(int epoll, unsigned n, bool http)
{
    struct epoll_event ready[AT_ONCE];
    char answer[4096];

    for (unsigned started = 0, done = 0; done < n;) {
        for (; started < n && started - done < AT_ONCE; started++) {
            int fd = connect_to(NGINX_PORT, SOCK_NONBLOCK, http);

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

static size_t discard(char *data, size_t one, size_t size, void *userdata)
{
    return size;
}

static void run_libcurl(unsigned n)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Connection: close");
    char *url = xasprintf("http://127.0.0.1:%d/", NGINX_PORT);
    CURLM *multi = curl_multi_init();
    int count;

    for (unsigned started = 0, done = 0; done < n;) {
        for (; started < n && started - done < AT_ONCE; started++) {
            CURL *curl = curl_easy_init();

            curl_easy_setopt(curl, CURLOPT_URL, url);
            curl_easy_setopt(curl, CURLOPT_PROXY, "");
            curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
            curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
            curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
            curl_multi_add_handle(multi, curl);
        }
        curl_multi_poll(multi, NULL, 0, 1000, NULL);
        curl_multi_perform(multi, &count);
        for (CURLMsg *message; (message = curl_multi_info_read(multi, &count)); done++) {
            expect(message->data.result == CURLE_OK);
            curl_easy_cleanup(message->easy_handle);
        }
    }
    curl_multi_cleanup(multi);
}

static void run_https(void)
{
    static SSL_CTX *context;

    if (!context) {
        context = SSL_CTX_new(TLS_client_method());
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
        SSL_CTX_set_default_verify_paths(context);
    }

    SSL *ssl = SSL_new(context);
    int fd = connect_to(NGINX_TLS_PORT, 0, true);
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
    int epoll = epoll_create1(EPOLL_CLOEXEC);

    expect(argc == 4);
    unsigned n = strtoul(argv[2], NULL, 10);
    for (unsigned stuck = strtoul(argv[3], NULL, 10); stuck > 0; stuck--)
        expect(write(connect_to(STUCK_PORT, 0, true), request, strlen(request)) > 0);

    for (;; sleep(1))
        if (streq(argv[1], "https"))
            for (unsigned i = 0; i < n; i++)
                run_https();
        else if (streq(argv[1], "libcurl"))
            run_libcurl(n);
        else if (streq(argv[1], "command")) {
            for (unsigned i = 0; i < n; i++)
                run_command();
            run_plain(epoll, 1, false); /* Rounds are counted by their connections. */
        } else
            run_plain(epoll, n, streq(argv[1], "http"));
}
