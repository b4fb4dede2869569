/* Each lookup has a channel of its own: c-ares can cancel only a whole channel, and reads
 * resolv.conf only when it makes one. */
#include "prober/net/lookup.h"

#define CARES_NO_DEPRECATED /* The successors are missing from Debian 12. */
#include <ares.h>
#include <arpa/nameser.h>
#include <netdb.h>

#include "base/file.h"
#include "base/strv.h"
#include "base/timer.h"
#include "prober/net/address.h"
#include "prober/net/watch.h"

enum {
    ADDRESSES_MAX = 32
};

static void advance(Lookup *lookup);

void lookup_cancel(Lookup *lookup)
{
    lookup->answered = true;
    if (lookup->channel)
        ares_destroy(TAKE_PTR(lookup->channel));
    lookup->timer = sd_event_source_disable_unref(lookup->timer);
    lookup->answers = strv_free(lookup->answers);
}

static void on_addresses(void *userdata, int status, int timeouts, struct ares_addrinfo *found)
{
    Lookup *lookup = userdata;
    char text[NI_MAXHOST];

    if (!lookup->answered) {
        lookup->answered = true;
        lookup->status = status;
        for (struct ares_addrinfo_node *node = found ? found->nodes : NULL;
             node && strv_length(lookup->answers) < ADDRESSES_MAX; node = node->ai_next)
            if (getnameinfo(node->ai_addr, node->ai_addrlen, text, sizeof text, NULL, 0,
                            NI_NUMERICHOST) == 0)
                strv_add(&lookup->answers, text);
    }
    if (found)
        ares_freeaddrinfo(found);
}

/* Only a success counts: the first question may yet find an IPv6 address. */
static void on_ipv4_only(void *userdata, int status, int timeouts, struct ares_addrinfo *found)
{
    if (status == ARES_SUCCESS)
        on_addresses(userdata, status, timeouts, found);
}

static void on_records(void *userdata, int status, int timeouts, unsigned char *message, int size)
{
    Lookup *lookup = userdata;

    if (TAKE(lookup->answered, true))
        return;
    if (status == ARES_SUCCESS && records_parse(message, size, lookup->type, &lookup->answers) < 0)
        status = ARES_EBADRESP;
    lookup->status = status;
}

static void on_ready(int fd, uint32_t events, void *userdata)
{
    Lookup *lookup = userdata;

    ares_process_fd(lookup->channel, events & ~EPOLLOUT ? fd : ARES_SOCKET_BAD,
                    events & EPOLLOUT ? fd : ARES_SOCKET_BAD);
    advance(lookup);
}

static void on_socket(void *userdata, int fd, int readable, int writable)
{
    Lookup *lookup = userdata;
    int r = watch_set(lookup->attempt->event, fd,
                      (readable ? EPOLLIN : 0) | (writable ? EPOLLOUT : 0), on_ready, lookup);

    if (r < 0)
        attempt_finish(lookup->attempt, OUTCOME_ERROR, "cannot wait for the name server: %s",
                       strerror(-r));
}

static int on_timer(sd_event_source *source, usec_t now, void *userdata)
{
    Lookup *lookup = userdata;

    /* c-ares holds back an IPv4 answer until the IPv6 one comes, which some servers never send. */
    if (now >= lookup->ipv4_only_at) {
        lookup->ipv4_only_at = USEC_INFINITY;
        ares_getaddrinfo(lookup->channel, lookup->name, NULL,
                         &(struct ares_addrinfo_hints){.ai_family = AF_INET}, on_ipv4_only, lookup);
    }
    on_ready(ARES_SOCKET_BAD, 0, lookup);
    return 0;
}

static const char *failure_reason(int status)
{
    switch (status) {
    case ARES_ENOTFOUND:
        return "no such name";
    case ARES_ENODATA:
        return "the name has no such record";
    case ARES_ESERVFAIL:
        return "the name server reports a failure (SERVFAIL)";
    case ARES_EREFUSED:
        return "the name server refuses the query";
    case ARES_ECONNREFUSED:
        return "no name server is reachable and working";
    case ARES_EBADRESP:
        return "the answer is malformed";
    default:
        return ares_strerror(status);
    }
}

static void report_failure(const Lookup *lookup, int status)
{
    Attempt *attempt = lookup->attempt;
    const char *reason = failure_reason(status);
    Outcome outcome = OUTCOME_FAIL;

    /* c-ares blames the name or the server when it cannot open the hosts file or a socket. */
    _cleanup_close_ int spare = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (spare < 0 || bind(spare, &(struct sockaddr){AF_INET}, sizeof(struct sockaddr)) < 0) {
        reason = errno == EADDRINUSE ? "no local port is free" : strerror(errno);
        outcome = OUTCOME_ERROR;
    } else if (status == ARES_ETIMEOUT)
        outcome = OUTCOME_TIMEOUT;
    else if (status == ARES_ENOMEM || status == ARES_EFILE || status == ARES_EBADSTR)
        outcome = OUTCOME_ERROR;
    /* A server that was asked by address and is down is a service like any other. */
    else if (lookup->server && status == ARES_ECONNREFUSED)
        attempt_enter(attempt, PHASE_CONNECT);
    else
        attempt->result.fault = FAULT_RESOLUTION;

    attempt_finish(attempt, outcome, "cannot resolve %s%s%s: %s", lookup->name,
                   lookup->server ? " at " : "", lookup->server ?: "", reason);
}

/* Runs after each call into c-ares, since a channel may not be destroyed from its callbacks. */
static void advance(Lookup *lookup)
{
    struct timeval delay;

    if (attempt_is_finished(lookup->attempt)) {
        lookup_cancel(lookup);
    } else if (!lookup->answered) {
        ares_timeout(lookup->channel, &(struct timeval){.tv_sec = 60}, &delay);
        usec_t due = clock_now(CLOCK_MONOTONIC) + delay.tv_sec * USEC_PER_SEC + delay.tv_usec;

        lookup->timer = lookup->timer ?: timer_new(lookup->attempt->event, on_timer, lookup);
        timer_set_at(lookup->timer, MIN(due, lookup->ipv4_only_at));
    } else if (lookup->status != ARES_SUCCESS || !lookup->answers) {
        report_failure(lookup, lookup->status ?: ARES_ENODATA);
        lookup_cancel(lookup);
    } else {
        char **answers = TAKE_PTR(lookup->answers);

        lookup_cancel(lookup);
        lookup->done(lookup, answers);
    }
}

/* Short enough for a lost packet or a dead first server to be made up for within the deadline. */
static usec_t retry_interval(const Attempt *attempt)
{
    return MIN(attempt->spec->timeout / 4, USEC_PER_SEC) + USEC_PER_MSEC;
}

static bool open_channel(Lookup *lookup)
{
    struct ares_options options = {
        /* With one server there is no other to turn to, so its own verdict is the answer. */
        .flags = lookup->server ? ARES_FLAG_NOCHECKRESP : 0,
        .timeout = retry_interval(lookup->attempt) / USEC_PER_MSEC,
        .tries = 6,
        .sock_state_cb = on_socket,
        .sock_state_cb_data = lookup,
    };
    int mask = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;

    attempt_enter(lookup->attempt, PHASE_RESOLVE);
    int status = ares_init_options(&lookup->channel, &options, mask);
    if (status == ARES_SUCCESS && lookup->server)
        status = ares_set_servers_ports_csv(lookup->channel, lookup->server);
    if (status != ARES_SUCCESS)
        report_failure(lookup, status);
    return status == ARES_SUCCESS;
}

void lookup_host(Lookup *lookup, Attempt *attempt, const char *name, LookupDone done)
{
    Address literal;

    *lookup = (Lookup){attempt, name, .done = done};

    /* c-ares would send an IPv4 literal to DNS. */
    if (address_from_literal(name, 0, &literal) == 0) {
        done(lookup, strv_copy(STRV(name)));
        return;
    }
    if (!open_channel(lookup))
        return;
    lookup->ipv4_only_at = clock_now(CLOCK_MONOTONIC) + retry_interval(attempt);
    /* RFC 6761 keeps every name below localhost on this machine. */
    ares_getaddrinfo(lookup->channel, endswith(name, ".localhost") ? "localhost" : name, NULL,
                     &(struct ares_addrinfo_hints){.ai_family = AF_UNSPEC}, on_addresses, lookup);
    advance(lookup);
}

void lookup_records(Lookup *lookup, Attempt *attempt, const char *name, const RecordType *type,
                    const char *server, LookupDone done)
{
    *lookup = (Lookup){attempt, name, type, server, done, .ipv4_only_at = USEC_INFINITY};
    if (!open_channel(lookup))
        return;
    /* The search domains belong with the servers in resolv.conf. */
    (server ? ares_query : ares_search)(lookup->channel, name, ns_c_in, type->number, on_records,
                                        lookup);
    advance(lookup);
}
