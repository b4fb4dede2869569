/* The tcp kind: connects, perhaps with TLS, and holds a dialog of things sent and expected. */
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/strv.h"
#include "prober/net/address.h"
#include "prober/net/dial.h"
#include "prober/net/tls.h"
#include "prober/net/watch.h"

typedef struct Tcp {
    Dial dial;
    char *host;
    int fd;
    TlsPeer peer;
    SSL *ssl;
    char *const *step;
    size_t sent;    /* Of the current step's text. */
    size_t matched; /* The output that earlier steps have used up. */
    bool closed;    /* By the server. */
} Tcp;

static void converse(Attempt *attempt);

static void on_ready(int fd, uint32_t events, void *userdata)
{
    converse(userdata);
}

static void wait_for(Attempt *attempt, uint32_t events)
{
    const Tcp *tcp = attempt->state;
    int r = watch_set(attempt->event, tcp->fd, events, on_ready, attempt);

    if (r < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "cannot wait for the server: %s", strerror(-r));
}

/* Takes what a read, write or handshake returned. Returns true if it got somewhere; otherwise the
 * attempt is waiting or finished. events is what plain TCP would wait for. */
static bool progressed(Attempt *attempt, ssize_t n, uint32_t events)
{
    Tcp *tcp = attempt->state;
    int error = errno, tls = tcp->ssl ? SSL_get_error(tcp->ssl, n) : SSL_ERROR_SYSCALL;
    const char *what =
        attempt->result.phase == PHASE_TLS ? "the TLS handshake failed" : "the exchange broke off";

    tcp->closed = n == 0 && events == EPOLLIN && tls != SSL_ERROR_SSL;
    if (n > 0 || tcp->closed)
        return true;

    if (tls == SSL_ERROR_WANT_READ || tls == SSL_ERROR_WANT_WRITE)
        wait_for(attempt, tls == SSL_ERROR_WANT_READ ? EPOLLIN : EPOLLOUT);
    else if (tls != SSL_ERROR_SYSCALL || n == 0)
        attempt_finish(attempt, OUTCOME_FAIL, "%s: %s", what, tls_error_take());
    else if (error == EAGAIN)
        wait_for(attempt, events);
    else
        attempt_finish(attempt, socket_error_outcome(error), "%s: %s", what, strerror(error));
    return false;
}

/* Each of these returns true once its part of the conversation is over. */
static bool shake_hands(Attempt *attempt)
{
    const Tcp *tcp = attempt->state;

    return !tcp->ssl || attempt->result.phase != PHASE_TLS ||
           progressed(attempt, SSL_connect(tcp->ssl), 0);
}

static bool send_text(Attempt *attempt, const char *text)
{
    Tcp *tcp = attempt->state;

    attempt_enter(attempt, PHASE_WRITE);
    for (size_t size; (size = strlen(text + tcp->sent)) > 0;) {
        ssize_t n = tcp->ssl ? SSL_write(tcp->ssl, text + tcp->sent, size)
                             : write(tcp->fd, text + tcp->sent, size);

        if (!progressed(attempt, n, EPOLLOUT))
            return false;
        tcp->sent += n;
    }
    tcp->sent = 0;
    return true;
}

static bool receive(Attempt *attempt)
{
    const Tcp *tcp = attempt->state;
    char data[16 * KIB];

    attempt_enter(attempt, PHASE_READ);
    ssize_t n = tcp->ssl ? SSL_read(tcp->ssl, data, sizeof data) : read(tcp->fd, data, sizeof data);
    if (!progressed(attempt, n, EPOLLIN))
        return false;
    attempt_keep(attempt, data, n);
    return true;
}

static bool await_text(Attempt *attempt, const char *pattern)
{
    Tcp *tcp = attempt->state;

    while (!attempt_find(attempt, pattern, &tcp->matched)) {
        if (tcp->closed)
            attempt_finish(attempt, OUTCOME_FAIL, "the server closed without sending '%s'",
                           pattern);
        else if (attempt->result.truncated)
            attempt_finish(attempt, OUTCOME_FAIL, "nothing matches '%s' in the first %s", pattern,
                           FORMAT_SIZE(attempt->output.size));
        if (attempt_is_finished(attempt) || !receive(attempt))
            return false;
    }
    return true;
}

static void converse(Attempt *attempt)
{
    const ProbeSpec *spec = attempt->spec;
    Tcp *tcp = attempt->state;

    /* SSL_get_error() would take another connection's leftovers for ours. */
    if (tcp->ssl)
        ERR_clear_error();
    if (attempt_is_finished(attempt) || !shake_hands(attempt))
        return;

    for (const char *step; tcp->step && (step = *tcp->step); tcp->step++)
        if (!(*step == '>' ? send_text : await_text)(attempt, step + 1))
            return;
    if (spec->expect && !await_text(attempt, spec->expect))
        return;
    /* With nothing to wait for, reject applies to the first thing that the server says. */
    if (spec->reject && attempt->output.size == 0 && !receive(attempt))
        return;

    if (attempt_judge_output(attempt))
        tls_finish_passed(attempt, attempt->output.size > 0 ? "answers as expected" : "connected");
}

static bool tls_open(Attempt *attempt)
{
    Tcp *tcp = attempt->state;

    attempt_enter(attempt, PHASE_TLS);
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    tcp->peer = (TlsPeer){attempt, tcp->host ?: "localhost"};
    if (context && tls_prepare(context, &tcp->peer))
        tcp->ssl = SSL_new(context);
    SSL_CTX_free(context);

    if (tcp->ssl && SSL_set_fd(tcp->ssl, tcp->fd))
        return true;
    attempt_finish(attempt, OUTCOME_ERROR, "cannot set up TLS: %s", tls_error_take());
    return false;
}

static void on_connected(Attempt *attempt, int fd, const Address *peer)
{
    const ProbeSpec *spec = attempt->spec;
    Tcp *tcp = attempt->state;

    tcp->fd = fd;
    tcp->step = spec->dialog;
    if (spec->dialog && tcp->host)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    if (!spec->tls || tls_open(attempt))
        converse(attempt);
}

static void tcp_start(Attempt *attempt)
{
    const char *target = attempt->spec->target;
    Tcp *tcp = attempt->state = new0(Tcp, 1);
    uint16_t port = 0;

    tcp->fd = -1;
    if (*target == '/' || *target == '@')
        dial_path(&tcp->dial, attempt, target, on_connected);
    else if (endpoint_split(target, &tcp->host, &port) < 0 || port == 0)
        attempt_finish(attempt, OUTCOME_ERROR, "%s is not HOST:PORT or a socket's path", target);
    else
        dial_host(&tcp->dial, attempt, tcp->host, port, false, on_connected);
}

static void tcp_release(Attempt *attempt)
{
    _cleanup_free_ Tcp *tcp = attempt->state;

    dial_cancel(&tcp->dial);
    /* Servers log a connection that ends without a goodbye as an error. */
    if (tcp->ssl && outcome_is_good(attempt->result.outcome))
        SSL_shutdown(tcp->ssl);
    SSL_free(tcp->ssl);
    watch_close(tcp->fd);
    free(tcp->host);
}

const KindOperations kind_tcp = {tcp_start, tcp_release, tls_cache_free};
