/* The fault servers of servers.h: a process each, with a thread for each connection. */
#include "gym/servers/servers.h"

#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "gym/servers/resolver.h"

typedef void (*Behaviour)(int fd, char **arguments);

typedef struct Server {
    const char *name;
    size_t arguments_min;
    Behaviour behaviour; /* NULL for those that accept nothing. */
} Server;

typedef struct Client {
    int fd;
    Behaviour behaviour;
    char **arguments;
} Client;

static const char endless_answer[] = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n";

static socklen_t address_parse(const char *text, struct sockaddr_storage *ret)
{
    const char *colon = strrchr(text, ':');
    struct addrinfo *found;

    if (strchr(text, '/')) {
        struct sockaddr_un *address = (struct sockaddr_un *)ret;

        *address = (struct sockaddr_un){AF_UNIX};
        strncpy(address->sun_path, text, sizeof address->sun_path - 1);
        unlink(text);
        return sizeof *address;
    }

    _cleanup_free_ char *host = xstrdup(colon ? text + (*text == '[') : "127.0.0.1");
    host[strcspn(host, *text == '[' ? "]" : ":")] = '\0';
    expect(getaddrinfo(host, colon ? colon + 1 : text,
                       &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) == 0);

    socklen_t size = found->ai_addrlen;
    memcpy(ret, found->ai_addr, size);
    freeaddrinfo(found);
    return size;
}

/* Returns false if the client leaves before its request is whole. */
static bool read_request(int fd, Buffer *request)
{
    while (buffer_read(request, fd, 4 * KIB) > 0) {
        const char *end = strstr(request->data, "\r\n\r\n");
        const char *length = strcasestr(request->data, "\nContent-Length:");

        if (end && (!length || strlen(end + 4) >= strtoul(strchr(length, ':') + 1, NULL, 10)))
            return true;
    }
    return false;
}

static void respond(int fd, unsigned long status, const char *body)
{
    _cleanup_free_ char *answer =
        xasprintf("HTTP/1.1 %lu Status\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s",
                  status, strlen(body), body);

    fd_write_all(fd, answer, strlen(answer));
}

static bool send_slowly(int fd, const char *data, size_t size, const char *milliseconds)
{
    for (size_t i = 0; i < size; i++) {
        sleep_ms(strtoul(milliseconds, NULL, 10));
        if (write(fd, data + i, 1) != 1)
            return false;
    }
    return true;
}

static void wedged(int fd, char **arguments)
{
    char ignored[256];

    while (read(fd, ignored, sizeof ignored) > 0)
        ;
}

static void health(int fd, char **arguments)
{
    _cleanup_(buffer_done) Buffer request = {0};
    char *body;

    if (!read_request(fd, &request))
        return;
    if (arguments[0] && arguments[1]) {
        _cleanup_close_ int log = open(arguments[1], O_WRONLY | O_APPEND | O_CREAT, 0644);

        buffer_printf(&request, "\n");
        fd_write_all(log, request.data, request.size);
    }

    _cleanup_free_ char *state = read_text(arguments[0] ?: "");
    unsigned long status = strtoul(state, &body, 10);

    body += strspn(body, " \n");
    if (startswith(state, "hang"))
        wedged(fd, arguments);
    else
        respond(fd, status ?: 200, *body ? body : status < 400 ? "ok\n" : "unhealthy\n");
}

static void mirror(int fd, char **arguments)
{
    _cleanup_(buffer_done) Buffer request = {0};

    if (read_request(fd, &request))
        respond(fd, 200, request.data);
}

static void replay(int fd, char **arguments)
{
    _cleanup_(buffer_done) Buffer request = {0}, answer = {0};

    if (!read_request(fd, &request) || file_read(arguments[0], GIB, &answer) < 0)
        return;
    if (arguments[1])
        send_slowly(fd, answer.data, answer.size, arguments[1]);
    else
        fd_write_all(fd, answer.data, answer.size);
}

static void drip(int fd, char **arguments)
{
    send_slowly(fd, endless_answer, strlen(endless_answer), arguments[0]);
    while (send_slowly(fd, "x", 1, arguments[0]))
        ;
}

static void flood(int fd, char **arguments)
{
    char block[4096];

    memset(block, 'x', sizeof block);
    fd_write_all(fd, endless_answer, strlen(endless_answer));
    while (fd_write_all(fd, block, sizeof block) == 0)
        ;
}

static void reset(int fd, char **arguments)
{
    _cleanup_(buffer_done) Buffer request = {0};

    buffer_read(&request, fd, 4 * KIB);
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){true, 0}, sizeof(struct linger));
}

static void echo(int fd, char **arguments)
{
    _cleanup_(buffer_done) Buffer text = {0};

    buffer_printf(&text, "220 ready\r\n");
    do {
        fd_write_all(fd, text.data, text.size);
        buffer_truncate(&text, 0);
    } while (buffer_read(&text, fd, 4 * KIB) > 0);
}

static int connect_to(const char *text)
{
    struct sockaddr_storage address;
    socklen_t size = address_parse(text, &address);
    _cleanup_close_ int fd = socket(address.ss_family, SOCK_STREAM, 0);

    return connect(fd, (struct sockaddr *)&address, size) < 0 ? -1 : TAKE_FD(fd);
}

static void relay(int fd, int target)
{
    _cleanup_(buffer_done) Buffer data = {0};
    struct pollfd ends[] = {{fd, POLLIN}, {target, POLLIN}};

    while (poll(ends, ELEMENTSOF(ends), -1) > 0) {
        bool from = ends[1].revents;

        buffer_truncate(&data, 0);
        if (buffer_read(&data, ends[from].fd, 4 * KIB) <= 0)
            return;
        fd_write_all(ends[!from].fd, data.data, data.size);
    }
}

static void tunnel(int fd, char **arguments)
{
    static const char established[] = "HTTP/1.1 200 Connected\r\n\r\n";
    _cleanup_(buffer_done) Buffer request = {0};
    _cleanup_close_ int target = connect_to(arguments[0]);

    if (!read_request(fd, &request) || target < 0)
        return;
    fd_write_all(fd, established, strlen(established));
    relay(fd, target);
}

static void socks(int fd, char **arguments)
{
    enum {
        SOCKS5 = 5,
        REFUSED = 5,
        IPV4 = 1
    };
    _cleanup_(buffer_done) Buffer requests = {0};
    _cleanup_close_ int target = connect_to(arguments[0]);
    const char welcome[2] = {SOCKS5}, reply[10] = {SOCKS5, target < 0 ? REFUSED : 0, 0, IPV4};

    buffer_read(&requests, fd, KIB);
    fd_write_all(fd, welcome, sizeof welcome);
    buffer_read(&requests, fd, KIB);
    fd_write_all(fd, reply, sizeof reply);
    if (target >= 0)
        relay(fd, target);
}

static const Server servers[] = {
    {"health", 0, health}, {"mirror", 0, mirror}, {"replay", 1, replay}, {"drip", 1, drip},
    {"flood", 0, flood},   {"wedged", 0, wedged}, {"reset", 0, reset},   {"echo", 0, echo},
    {"tunnel", 1, tunnel}, {"socks", 1, socks},   {"resolver", 0, NULL}, {"blackhole", 0, NULL},
};

static const Server *server_find(char **words)
{
    for (size_t i = 0; i < ELEMENTSOF(servers); i++)
        if (strv_length(words) >= 2 + servers[i].arguments_min && streq(words[0], servers[i].name))
            return &servers[i];
    fail("not a server with its arguments: %s", strv_join(words, " "));
}

static int server_listen(char **words)
{
    const Server *server = server_find(words);
    struct sockaddr_storage address;
    socklen_t size = address_parse(words[1], &address);
    int fd = socket(address.ss_family, streq(words[0], "resolver") ? SOCK_DGRAM : SOCK_STREAM, 0);

    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int));
    expectf(bind(fd, (struct sockaddr *)&address, size) == 0, "cannot listen on %s: %s", words[1],
            strerror(errno));
    if (address.ss_family == AF_UNIX)
        chmod(words[1], 0666);
    listen(fd, server->behaviour ? SOMAXCONN : 0);

    /* With the only place in the queue taken, the kernel drops every further SYN. */
    if (streq(words[0], "blackhole")) {
        _cleanup_close_ int filler = socket(address.ss_family, SOCK_STREAM, 0);

        expect(connect(filler, (struct sockaddr *)&address, size) == 0);
    }
    return fd;
}

static void *client_serve(void *userdata)
{
    _cleanup_free_ Client *client = userdata;

    client->behaviour(client->fd, client->arguments);
    close(client->fd);
    return NULL;
}

static _Noreturn void server_run(int listener, char **words)
{
    Behaviour behaviour = server_find(words)->behaviour;
    pthread_attr_t attributes;
    pthread_t thread;

    signal(SIGPIPE, SIG_IGN);
    if (streq(words[0], "resolver"))
        resolver_serve(listener, words + 2);
    if (!behaviour)
        for (;;)
            pause();

    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 256 * KIB);
    for (;;) {
        Client client = {accept(listener, NULL, NULL), behaviour, words + 2};

        if (client.fd < 0)
            sleep_ms(10);
        else if (pthread_create(&thread, &attributes, client_serve,
                                xmemdup(&client, sizeof client)) != 0)
            close(client.fd);
    }
}

pid_t server_start(const char *format, ...)
{
    char **words = strv_split(FORMAT_ARGUMENTS(format), " ");
    _cleanup_close_ int listener = server_listen(words);
    pid_t pid = fork();

    expect(pid >= 0);
    if (pid > 0)
        return pid;

    /* The scenario's pipes and locks must end when the scenario closes them. */
    dup2(listener, STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    server_run(STDIN_FILENO, words);
}

TOOL(serve)
{
    server_run(server_listen(argv + 1), argv + 1);
}
