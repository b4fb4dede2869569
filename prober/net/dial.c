/* A host's addresses are tried as RFC 8305 has it: the families take turns, and an address that
 * stays silent is joined by the next, so that one dead address does not use up the deadline. */
#include "prober/net/dial.h"

#include <netinet/tcp.h>
#include <poll.h>

#include "base/file.h"
#include "base/strv.h"
#include "base/timer.h"
#include "prober/net/watch.h"

#define HEAD_START (250 * USEC_PER_MSEC)

static void try_next(Dial *dial);

Outcome socket_error_outcome(int error)
{
    switch (error) {
    case ECONNREFUSED:
    case ECONNRESET:
    case ECONNABORTED:
    case EPIPE:
    case EHOSTUNREACH:
    case EHOSTDOWN:
    case ENETUNREACH:
    case ENETDOWN:
    case ENOENT:
        return OUTCOME_FAIL;
    case ETIMEDOUT:
    case EAGAIN: /* A local socket with a full queue: its server is busy or hung. */
        return OUTCOME_TIMEOUT;
    default:
        return OUTCOME_ERROR;
    }
}

void socket_acknowledge_promptly(int fd, bool promptly)
{
    setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){promptly}, sizeof(int));
}

void dial_cancel(Dial *dial)
{
    lookup_cancel(&dial->lookup);
    VECTOR_FOREACH(route, dial->routes)
        watch_close(route->fd);
    VECTOR_CLEAR(dial->routes);
    dial->addresses = strv_free(dial->addresses);
    dial->timer = sd_event_source_disable_unref(dial->timer);
}

/* Of several addresses' errors, doubt outranks a refusal, since the address that we could not try
 * may be where the service listens. Having no way to an address at all says least. */
static int error_weight(int error)
{
    if (error == 0 || error == EAFNOSUPPORT || error == ENETUNREACH)
        return error != 0;
    return socket_error_outcome(error) == OUTCOME_FAIL ? 2 : 3;
}

void dial_report_failure(Attempt *attempt, const char *target, int error)
{
    const char *reason = strerror(error);

    if (error == EADDRNOTAVAIL)
        reason = "no local port is free";
    if (error == EAGAIN)
        reason = "its queue of connections is full";
    if (error == EACCES && *target == '/')
        reason = "Permission denied; list the socket's group under the probe's groups";
    if (error == ENETUNREACH || error == ENETDOWN || error == EHOSTUNREACH)
        attempt->result.fault = FAULT_UNREACHABLE;
    attempt_finish(attempt, socket_error_outcome(error), "cannot connect to %s: %s", target,
                   reason);
}

/* The kernel may pick the port that nobody listens on as our own, and connect it to itself. */
static bool is_connected_to_itself(int fd, const Address *peer)
{
    Address own = {.size = sizeof own.in6};

    return getsockname(fd, &own.any, &own.size) == 0 && memcmp(&own, peer, peer->size) == 0;
}

/* EADDRNOTAVAIL is also what a machine with IPv6 turned off says. UDP has ports of its own. */
static bool lacks_source_address(const Address *peer)
{
    _cleanup_close_ int fd = socket(peer->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    return fd >= 0 && connect(fd, &peer->any, peer->size) < 0 && errno == EADDRNOTAVAIL;
}

/* An errno: EINPROGRESS until the handshake is over. */
static int connection_state(int fd)
{
    struct pollfd ready = {fd, POLLOUT};
    int error = 0;

    if (poll(&ready, 1, 0) <= 0)
        return EINPROGRESS;
    if (ready.revents != POLLOUT)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error;
}

/* Starts the connection, or learns how it went. Returns an errno. */
static int route_connect(const Dial *dial, Route *route, Address *peer)
{
    int error = dial->port ? -address_from_literal(route->address, dial->port, peer)
                           : -address_from_path(route->address, peer);

    if (error != 0)
        return error;
    if (route->fd < 0) {
        route->fd = socket(peer->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (route->fd >= 0 && dial->asks_first)
            socket_acknowledge_promptly(route->fd, false);
        if (route->fd < 0 || connect(route->fd, &peer->any, peer->size) < 0)
            error = errno;
    }
    /* On loopback the handshake is over when connect() returns, so asking at once saves a wait. */
    if (error == 0 || error == EINPROGRESS)
        error = connection_state(route->fd);

    if (error == 0 && dial->port && is_connected_to_itself(route->fd, peer))
        return ECONNREFUSED;
    return error == EADDRNOTAVAIL && lacks_source_address(peer) ? ENETUNREACH : error;
}

static int on_timer(sd_event_source *source, usec_t now, void *userdata)
{
    try_next(userdata);
    return 0;
}

static void on_ready(int fd, uint32_t events, void *userdata);

static void route_advance(Dial *dial, Route *route)
{
    Attempt *attempt = dial->attempt;
    Address peer;
    int error = route_connect(dial, route, &peer);

    if (error == 0) {
        int fd = TAKE_FD(route->fd);

        dial_cancel(dial);
        watch_set(attempt->event, fd, 0, NULL, NULL);
        dial->done(attempt, fd, &peer);
        return;
    }
    if (error == EINPROGRESS)
        error = -watch_set(attempt->event, route->fd, EPOLLOUT, on_ready, dial);
    if (error == 0) {
        if (dial->routes.n > 1) {
            dial->timer = dial->timer ?: timer_new(attempt->event, on_timer, dial);
            timer_set_after(dial->timer, MIN(HEAD_START, attempt->spec->timeout / 4));
        }
        return;
    }

    route->fd = watch_close(route->fd);
    if (error_weight(error) > error_weight(dial->error))
        dial->error = error;
    try_next(dial);
}

static void on_ready(int fd, uint32_t events, void *userdata)
{
    Dial *dial = userdata;

    VECTOR_FOREACH(route, dial->routes)
        if (route->fd == fd) {
            route_advance(dial, route);
            return;
        }
}

static bool is_ipv6(const Route *route)
{
    return strchr(route->address, ':');
}

static void try_next(Dial *dial)
{
    Route *next = NULL;
    bool waiting = false;

    VECTOR_FOREACH(route, dial->routes) {
        waiting |= route->fd >= 0;
        if (!route->tried && (!next || (is_ipv6(next) == dial->ipv6_was_last &&
                                        is_ipv6(route) != dial->ipv6_was_last)))
            next = route;
    }

    if (next) {
        next->tried = true;
        dial->ipv6_was_last = is_ipv6(next);
        route_advance(dial, next);
    } else if (!waiting) {
        _cleanup_free_ char *endpoint = dial->port ? endpoint_join(dial->target, dial->port) : NULL;

        dial_report_failure(dial->attempt, endpoint ?: dial->target, dial->error);
    }
}

static void on_addresses(Lookup *lookup, char **addresses)
{
    Dial *dial = CONTAINER_OF(lookup, Dial, lookup);

    attempt_enter(dial->attempt, PHASE_CONNECT);
    dial->addresses = addresses;
    STRV_FOREACH(address, addresses)
        VECTOR_PUSH(dial->routes, (Route){*address, .fd = -1});
    dial->ipv6_was_last = !strchr(addresses[0], ':');
    try_next(dial);
}

void dial_host(Dial *dial, Attempt *attempt, const char *host, uint16_t port, bool asks_first,
               DialDone done)
{
    *dial = (Dial){attempt, host, port, done, asks_first};
    if (attempt->spec->network)
        lookup_host(&dial->lookup, attempt, host, on_addresses);
    else
        attempt_finish(attempt, OUTCOME_ERROR, "cannot reach %s with network: false", host);
}

void dial_path(Dial *dial, Attempt *attempt, const char *path, DialDone done)
{
    *dial = (Dial){attempt, path, 0, done};
    on_addresses(&dial->lookup, strv_copy(STRV(path)));
}
