#include "prober/net/transfer.h"

#include "base/alloc.h"
#include "base/timer.h"
#include "prober/net/dial.h"
#include "prober/net/watch.h"

/* One of each serves every transfer of the worker. */
static CURLM *multi;
static sd_event_source *timer;

char *url_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;

    /* With libcurl's default allocator, free() is curl_free(). */
    curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    return text;
}

/* NULL for the handles that libcurl makes for itself. */
static Transfer *transfer_of(CURL *curl)
{
    char *transfer = NULL;

    curl_easy_getinfo(curl, CURLINFO_PRIVATE, &transfer);
    return (Transfer *)transfer;
}

static void drive(curl_socket_t fd, int ready)
{
    long delay;
    int count;

    curl_multi_socket_action(multi, fd, ready, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(multi, &count));) {
        Transfer *transfer = transfer_of(message->easy_handle);

        if (!attempt_is_finished(transfer->peer.attempt))
            transfer->done(transfer->peer.attempt, message->data.result);
    }
    curl_multi_timeout(multi, &delay);
    timer_set_after(timer, delay < 0 ? USEC_INFINITY : delay * USEC_PER_MSEC);
}

static int on_timer(sd_event_source *source, usec_t now, void *userdata)
{
    drive(CURL_SOCKET_TIMEOUT, 0);
    return 0;
}

/* An error counts as readable: the read then fetches what came before it, and its errno. */
static void on_ready(int fd, uint32_t events, void *userdata)
{
    drive(fd,
          (events & ~EPOLLOUT ? CURL_CSELECT_IN : 0) | (events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
}

static int on_socket(CURL *curl, curl_socket_t fd, int what, void *event, void *unused)
{
    uint32_t events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0);
    int r = watch_set(event, fd, events, on_ready, NULL);

    if (events & EPOLLIN)
        socket_acknowledge_promptly(fd, true);
    if (r < 0 && transfer_of(curl))
        attempt_finish(transfer_of(curl)->peer.attempt, OUTCOME_ERROR,
                       "cannot wait for the answer: %s", strerror(-r));
    return 0;
}

/* libcurl 7.88 calls connect() even when told not to. Linux lets that succeed once on a TCP socket
 * whose handshake ended in the background, but not on a local one, so it connects those itself. */
static curl_socket_t give_socket(void *userdata, curlsocktype type, struct curl_sockaddr *address)
{
    Transfer *transfer = userdata;
    void *storage = &address->addr; /* There is room behind it for any family. */

    address->family = transfer->address.any.sa_family;
    address->addrlen = transfer->address.size;
    memcpy(storage, &transfer->address, transfer->address.size);
    return TAKE_FD(transfer->fd);
}

static int socket_is_connected(void *userdata, curl_socket_t fd, curlsocktype type)
{
    return CURL_SOCKOPT_ALREADY_CONNECTED;
}

static int close_socket(void *userdata, curl_socket_t fd)
{
    watch_close(fd);
    return 0;
}

static CURLcode on_tls_context(CURL *curl, void *context, void *userdata)
{
    Transfer *transfer = userdata;

    transfer->peer.attempt->at_proxy = false; /* TLS starts once the tunnel stands. */
    attempt_enter(transfer->peer.attempt, PHASE_TLS);
    /* libcurl may keep the connection after the transfer, to shut it down politely. */
    SSL_CTX_up_ref(context);
    transfer->tls = context;
    return tls_prepare(context, &transfer->peer) ? CURLE_OK : CURLE_ABORTED_BY_CALLBACK;
}

static int before_request(void *userdata, char *peer, char *own, int peer_port, int own_port)
{
    Transfer *transfer = userdata;

    if (transfer->tls && !transfer->peer.trusted)
        return CURL_PREREQFUNC_ABORT;
    if (transfer->socks)
        transfer->peer.attempt->at_proxy = false;
    /* The head of a request leaves in one write, which never waits. */
    attempt_enter(transfer->peer.attempt, transfer->has_body ? PHASE_WRITE : PHASE_READ);
    return CURL_PREREQFUNC_OK;
}

static int on_progress(void *userdata, curl_off_t expected, curl_off_t received, curl_off_t size,
                       curl_off_t sent)
{
    Attempt *attempt = userdata;

    if (attempt->result.phase == PHASE_WRITE && (received > 0 || (sent > 0 && sent >= size)))
        attempt_enter(attempt, PHASE_READ);
    return 0;
}

static bool multi_open(sd_event *event)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(multi = curl_multi_init()))
        return false;
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, event);
    timer = timer_new(event, on_timer, NULL);
    return true;
}

bool transfer_use_path(Transfer *transfer, const char *path)
{
    int r = address_from_path(path, &transfer->address);

    attempt_enter(transfer->peer.attempt, PHASE_CONNECT);
    transfer->path = path;
    /* libcurl would not say why it could not make a socket. */
    if (r >= 0 &&
        (transfer->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) < 0)
        r = -errno;
    if (r < 0)
        dial_report_failure(transfer->peer.attempt, path, -r);
    return r >= 0;
}

void transfer_use_socket(Transfer *transfer, int fd, const Address *address, CURLU *proxy)
{
    CURL *curl = transfer->curl;

    transfer->fd = fd;
    transfer->address = *address;
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, socket_is_connected);
    if (!proxy)
        return;

    _cleanup_free_ char *scheme = url_part(proxy, CURLUPART_SCHEME);
    CURLU *stand_in = curl_url_dup(proxy);

    curl_url_set(stand_in, CURLUPART_HOST, "127.0.0.1", 0);
    /* Plain socks5 would have libcurl resolve the target. */
    transfer->socks = !streq(scheme, "http");
    if (transfer->socks)
        curl_url_set(stand_in, CURLUPART_SCHEME, "socks5h", CURLU_NON_SUPPORT_SCHEME);

    _cleanup_free_ char *url = url_part(stand_in, CURLUPART_URL);
    curl_easy_setopt(curl, CURLOPT_PROXY, url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, NULL);
    curl_url_cleanup(stand_in);
}

bool transfer_open(Transfer *transfer, TlsPeer peer)
{
    CURL *curl = multi || multi_open(peer.attempt->event) ? curl_easy_init() : NULL;

    if (!curl) {
        attempt_finish(peer.attempt, OUTCOME_ERROR, "cannot start libcurl");
        return false;
    }
    *transfer = (Transfer){curl, peer, .fd = -1};
    /* Empty strings, since otherwise the environment would decide. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 4096L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* libcurl wants an address before it asks for a socket. This one needs no lookup. */
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, "/");
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, give_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, transfer);

    /* tls_prepare() verifies, against authorities that are not loaded anew for each connection. */
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
    curl_easy_setopt(curl, CURLOPT_SSL_CTX_DATA, transfer);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    /* A resumed session shows no certificate. */
    curl_easy_setopt(curl, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    return true;
}

void transfer_run(Transfer *transfer, const char *body, TransferDone done)
{
    CURL *curl = transfer->curl;

    transfer->done = done;
    transfer->has_body = !isempty(body);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    if (transfer->has_body) {
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer->peer.attempt);
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    }

    CURLMcode code = curl_multi_add_handle(multi, curl);
    if (code == CURLM_OK)
        drive(CURL_SOCKET_TIMEOUT, 0);
    else
        attempt_finish(transfer->peer.attempt, OUTCOME_ERROR, "%s", curl_multi_strerror(code));
}

/* Whether the proxy says that it tried, and could not reach the service. */
static bool proxy_blames_service(CURL *curl)
{
    long tunnel = 0, socks = 0;

    curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &tunnel);
    curl_easy_getinfo(curl, CURLINFO_PROXY_ERROR, &socks);
    return (tunnel >= 502 && tunnel <= 504) || socks == CURLPX_REPLY_CONNECTION_REFUSED ||
           socks == CURLPX_REPLY_HOST_UNREACHABLE;
}

void transfer_report_failure(const Transfer *transfer, CURLcode code)
{
    const char *reason = *transfer->error ? transfer->error : curl_easy_strerror(code);
    Attempt *attempt = transfer->peer.attempt;
    long error = 0;

    if (proxy_blames_service(transfer->curl))
        attempt->at_proxy = false;
    curl_easy_getinfo(transfer->curl, CURLINFO_OS_ERRNO, &error);
    switch (code) {
    case CURLE_COULDNT_CONNECT:
        dial_report_failure(attempt, transfer->path ?: transfer->peer.host, error ?: EAGAIN);
        break;
    case CURLE_GOT_NOTHING:
        attempt_finish(attempt, OUTCOME_FAIL, "the server closed the connection without answering");
        break;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        attempt_finish(attempt, OUTCOME_FAIL, "the answer is not valid HTTP");
        break;
    case CURLE_SSL_CONNECT_ERROR:
        attempt_finish(attempt, OUTCOME_FAIL, "the TLS handshake failed: %s",
                       strstr(reason, "::") ? strstr(reason, "::") + 2 : reason);
        break;
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_PARTIAL_FILE:
    case CURLE_BAD_CONTENT_ENCODING:
    case CURLE_PROXY:
        attempt_finish(attempt, error ? socket_error_outcome(error) : OUTCOME_FAIL,
                       "the exchange broke off: %s", error ? strerror(error) : reason);
        break;
    case CURLE_OPERATION_TIMEDOUT:
        attempt_finish(attempt, OUTCOME_TIMEOUT, "%s", reason);
        break;
    default:
        attempt_finish(attempt, OUTCOME_ERROR, "cannot make the request: %s", reason);
    }
}

void transfer_close(Transfer *transfer)
{
    if (!transfer->curl)
        return;
    if (transfer->tls)
        tls_forget(transfer->tls);
    curl_multi_remove_handle(multi, transfer->curl);
    curl_easy_cleanup(TAKE_PTR(transfer->curl));
    SSL_CTX_free(transfer->tls);
    watch_close(transfer->fd);
}
