#include "core/api/server.h"

#include <poll.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/timer.h"
#include "core/api/methods.h"
#include "core/api/protocol.h"

#define REQUEST_SIZE_MAX (16 * KIB)
#define ADMINISTRATOR_REQUEST_SIZE_MAX (40 * MIB) /* The largest manifest, in hexadecimal. */
/* A client has this long to send its request, and as long for each part of the answer. */
#define CLIENT_PATIENCE (2 * API_KEEPALIVE)
#define ACCEPT_PAUSE (100 * USEC_PER_MSEC)
/* A socket that is always readable would starve whatever has a lower priority: the deadlines of
 * probes, and the requests of users. So the daemon looks away from it now and then. */
#define ACCEPT_BREAK USEC_PER_MSEC
enum {
    ACCEPTS_BETWEEN_BREAKS = 32
};

/* Other users together cannot take the connections that administrators need. */
enum {
    CONNECTIONS_PER_USER = 16,
    CONNECTIONS_OF_USERS = 128,
    CONNECTIONS_OF_ADMINISTRATORS = 512
};
/* Nor can they fill the journal: a burst of changes, and then one in each period. */
enum {
    CHANGES_BURST = 20
};
#define CHANGE_PERIOD (30 * USEC_PER_SEC)

typedef enum Stage {
    STAGE_READING,
    STAGE_HANDLING,
    STAGE_WRITING
} Stage;

typedef struct Connection {
    Request request;
    LIST_ENTRY(Connection) link;
    Server *server;
    int fd;
    Stage stage;
    Buffer buffer; /* The request, and later the answer. */
    size_t sent;
    sd_event_source *io;
    sd_event_source *timer;
    ExitStatus status; /* Of an answer that waits for the journal. */
    json_t *result;
} Connection;

typedef struct Allowance {
    uid_t uid;
    usec_t refilled_at;
} Allowance;

struct Server {
    Daemon *daemon;
    sd_event_source *listener;
    sd_event_source *pause;
    unsigned accepted;
    LIST_HEAD(, Connection) connections;
    VECTOR(Allowance) allowances;
};

static void connection_free(Connection *connection)
{
    LIST_REMOVE(connection, link);
    sd_event_source_disable_unref(connection->io);
    sd_event_source_disable_unref(connection->timer);
    fd_close(connection->fd);
    buffer_done(&connection->buffer);
    actor_done(&connection->request.actor);
    json_decref(connection->request.params);
    free(connection);
}

static void write_answer(Connection *connection)
{
    const Buffer *answer = &connection->buffer;
    ssize_t n = send(connection->fd, answer->data + connection->sent,
                     answer->size - connection->sent, MSG_NOSIGNAL);

    if (n > 0) {
        connection->sent += n;
        timer_set_after(connection->timer, CLIENT_PATIENCE);
    }
    if (connection->sent == answer->size || (n < 0 && errno != EAGAIN))
        connection_free(connection);
}

static int append_bytes(const char *bytes, size_t size, void *buffer)
{
    buffer_append(buffer, bytes, size);
    return 0;
}

void answer_append(Buffer *text, json_t *value)
{
    json_dump_callback(value, append_bytes, text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    json_decref(value);
}

static void append_line(Buffer *buffer, json_t *value)
{
    answer_append(buffer, value);
    buffer_append(buffer, "\n", 1);
}

static Buffer *answer_begin(Request *request, json_t *header)
{
    Buffer *buffer = &CONTAINER_OF(request, Connection, request)->buffer;

    buffer_done(buffer);
    append_line(buffer, header);
    return buffer;
}

static void answer_send(Request *request)
{
    Connection *connection = CONTAINER_OF(request, Connection, request);

    connection->stage = STAGE_WRITING;
    sd_event_source_set_io_events(connection->io, EPOLLOUT);
    sd_event_source_set_enabled(connection->io, SD_EVENT_ON);
    timer_set_after(connection->timer, CLIENT_PATIENCE);
    write_answer(connection);
}

void request_reply(Request *request, ExitStatus status, json_t *result)
{
    Buffer *answer = answer_begin(request, json_pack("{s:i}", "exit", status));

    if (result)
        append_line(answer, result);
    answer_send(request);
}

void request_reply_with_text(Request *request, ExitStatus status, const Buffer *result)
{
    Buffer *answer = answer_begin(request, json_pack("{s:i}", "exit", status));

    buffer_append(answer, result->data, result->size);
    buffer_append(answer, "\n", 1);
    answer_send(request);
}

void request_fail(Request *request, ExitStatus status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *message = xvasprintf(format, arguments);
    va_end(arguments);
    answer_begin(request, json_pack("{s:i, s:o}", "exit", status, "error", json_text(message)));
    answer_send(request);
}

static void on_durable(bool durable, void *userdata)
{
    Connection *connection = userdata;

    if (durable) {
        request_reply(&connection->request, connection->status, connection->result);
        return;
    }
    json_decref(connection->result);
    request_fail(&connection->request, EXIT_FAILED,
                 "The journal could not record this. It holds for now, but may not survive a "
                 "restart of planariad");
}

void request_reply_durably(Request *request, ExitStatus status, json_t *result)
{
    Connection *connection = CONTAINER_OF(request, Connection, request);

    connection->status = status;
    connection->result = result;
    daemon_when_durable(request->daemon, on_durable, connection);
}

static bool take_allowance(Server *server, uid_t uid)
{
    usec_t now = clock_now(CLOCK_MONOTONIC);
    Allowance *allowance = NULL;

    for (size_t i = server->allowances.n; i-- > 0;)
        if (server->allowances.items[i].refilled_at <= now)
            VECTOR_REMOVE(server->allowances, &server->allowances.items[i]);
    VECTOR_FOREACH(each, server->allowances)
        if (each->uid == uid)
            allowance = each;
    if (!allowance)
        allowance = VECTOR_PUSH(server->allowances, (Allowance){uid, now});

    if (allowance->refilled_at > now + (CHANGES_BURST - 1) * CHANGE_PERIOD)
        return false;
    allowance->refilled_at += CHANGE_PERIOD;
    return true;
}

bool request_may_record(Request *request)
{
    Server *server = CONTAINER_OF(request, Connection, request)->server;

    if (request->actor.administrator || take_allowance(server, request->actor.uid))
        return true;
    request_fail(request, EXIT_DENIED, "Too many changes from one user; try again in %s",
                 FORMAT_DURATION(CHANGE_PERIOD));
    return false;
}

static void handle(Connection *connection)
{
    Request *request = &connection->request;
    _cleanup_(json_decrefp) json_t *message =
        json_loadb(connection->buffer.data, connection->buffer.size, 0, NULL);
    const char *method = json_get_string(message, "method");
    Actor actor;

    connection->stage = STAGE_HANDLING;
    sd_event_source_set_enabled(connection->io, SD_EVENT_OFF);
    timer_set_after(connection->timer, API_KEEPALIVE);
    request->params = json_incref(json_object_get(message, "params"));

    /* Again, since the peer may have exited, or its session ended, since it connected. */
    if (actor_from_socket(connection->fd, &request->daemon->administrators, &actor) < 0) {
        request_fail(request, EXIT_DENIED, "planariad cannot tell who is asking");
        return;
    }
    actor_done(&request->actor);
    request->actor = actor;

    if (!method)
        request_fail(request, EXIT_USAGE, "A request is a line of JSON with a \"method\"");
    else
        method_dispatch(request, method);
}

static void read_request(Connection *connection)
{
    Buffer *buffer = &connection->buffer;
    size_t size_max =
        connection->request.actor.administrator ? ADMINISTRATOR_REQUEST_SIZE_MAX : REQUEST_SIZE_MAX;
    ssize_t n = buffer_read(buffer, connection->fd, MAX(buffer->size, 4096));

    if (n == -EAGAIN)
        return;
    if (n < 0 || buffer->size == 0)
        connection_free(connection);
    else if (buffer->size > size_max)
        request_fail(&connection->request, EXIT_USAGE, "The request is larger than %s",
                     FORMAT_SIZE(size_max));
    else if (n == 0 || memchr(buffer->data + buffer->size - n, '\n', n))
        handle(connection);
}

static int on_io(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    Connection *connection = userdata;

    if (connection->stage == STAGE_READING)
        read_request(connection);
    else
        write_answer(connection);
    return 0;
}

/* The time may have run out because the daemon was held up, or busy with others. */
static bool waits_for_us(const Connection *connection)
{
    struct pollfd ready = {connection->fd, connection->stage == STAGE_READING ? POLLIN : POLLOUT};

    return poll(&ready, 1, 0) > 0;
}

static int on_timer(sd_event_source *source, usec_t now, void *userdata)
{
    Connection *connection = userdata;

    if (connection->stage == STAGE_HANDLING) {
        send(connection->fd, "\n", 1, MSG_NOSIGNAL);
        timer_set_after(source, API_KEEPALIVE);
    } else if (waits_for_us(connection)) {
        timer_set_after(source, CLIENT_PATIENCE);
    } else {
        connection_free(connection);
    }
    return 0;
}

static bool has_room_for(const Server *server, const Actor *actor)
{
    size_t of_kind = 0, of_user = 0;
    const Connection *other;

    LIST_FOREACH(other, &server->connections, link) {
        of_kind += other->request.actor.administrator == actor->administrator;
        of_user += other->request.actor.uid == actor->uid;
    }
    if (actor->administrator)
        return of_kind < CONNECTIONS_OF_ADMINISTRATORS;
    return of_kind < CONNECTIONS_OF_USERS && of_user < CONNECTIONS_PER_USER;
}

static void admit(Server *server, int fd)
{
    static const char refusal[] = "{\"exit\":77,\"error\":\"Too many connections to planariad\"}\n";
    Daemon *daemon = server->daemon;
    Actor actor = {0};

    if (actor_from_socket(fd, &daemon->administrators, &actor) < 0 ||
        !has_room_for(server, &actor)) {
        send(fd, refusal, sizeof refusal - 1, MSG_NOSIGNAL);
        actor_done(&actor);
        close(fd);
        return;
    }

    Connection *connection = new0(Connection, 1);
    *connection = (Connection){.request = {daemon, actor}, .server = server, .fd = fd};
    LIST_INSERT_HEAD(&server->connections, connection, link);
    connection->timer = timer_new(daemon->event, on_timer, connection);
    timer_set_after(connection->timer, CLIENT_PATIENCE);
    if (sd_event_add_io(daemon->event, &connection->io, fd, EPOLLIN, on_io, connection) < 0)
        connection_free(connection);
    else if (!actor.administrator)
        sd_event_source_set_priority(connection->io, SD_EVENT_PRIORITY_IDLE);
}

static void pause_accepting(Server *server, usec_t duration)
{
    sd_event_source_set_enabled(server->listener, SD_EVENT_OFF);
    timer_set_after(server->pause, duration);
}

static int on_connect(sd_event_source *source, int listener, uint32_t events, void *userdata)
{
    Server *server = userdata;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd >= 0) {
        admit(server, fd);
        if (++server->accepted % ACCEPTS_BETWEEN_BREAKS == 0)
            pause_accepting(server, ACCEPT_BREAK);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        /* Out of descriptors: the socket stays readable, and the loop must not spin on it. */
        pause_accepting(server, ACCEPT_PAUSE);
    }
    return 0;
}

static int on_pause_over(sd_event_source *source, usec_t now, void *userdata)
{
    return sd_event_source_set_enabled(((Server *)userdata)->listener, SD_EVENT_ON);
}

/* Anyone may connect; each method says who may call it. Behind a flood, all wait for the backlog.
 */
static int open_listener(const char *path)
{
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    unlink(path);
    int r = api_socket_bind(fd, path);
    if (r < 0 || chmod(path, 0666) < 0 || listen(fd, CONNECTIONS_OF_ADMINISTRATORS) < 0)
        return log_error_errno(r < 0 ? r : errno, "Cannot listen on %s", path);
    return TAKE_FD(fd);
}

int server_new(Daemon *daemon, int *listener, Server **ret)
{
    _cleanup_free_ Server *server = new0(Server, 1);

    if (*listener < 0)
        *listener = open_listener(daemon->places->socket);
    if (*listener < 0)
        return *listener;

    int r =
        sd_event_add_io(daemon->event, &server->listener, *listener, EPOLLIN, on_connect, server);
    if (r < 0)
        return log_error_errno(r, "Cannot watch the socket");
    server->daemon = daemon;
    server->pause = timer_new(daemon->event, on_pause_over, server);
    *ret = TAKE_PTR(server);
    return 0;
}

Server *server_free(Server *server)
{
    if (!server)
        return NULL;
    while (!LIST_EMPTY(&server->connections))
        connection_free(LIST_FIRST(&server->connections));
    sd_event_source_disable_unref(server->listener);
    sd_event_source_disable_unref(server->pause);
    VECTOR_CLEAR(server->allowances);
    free(server);
    return NULL;
}
