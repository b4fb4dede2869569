/* The http kind: makes a request, follows its redirects, and judges the answer.
 *
 * Each hop is dialled and sent anew, which keeps its lookup within the deadline and lets us decide
 * what a foreign origin gets to see. */
#include "base/parse.h"
#include "base/strv.h"
#include "prober/net/address.h"
#include "prober/net/dial.h"
#include "prober/net/json-check.h"
#include "prober/net/transfer.h"

#define REDIRECTS_MAX 5
#define HEADER_BYTES_MAX (64 * KIB)
#define PROXY_WANTS_CREDENTIALS 407
#define SOCKS_PORT "1080"

/* The place that a URL leads to. */
typedef struct Origin {
    char *scheme;
    char *host;
    uint16_t port;
} Origin;

typedef struct Http {
    CURLU *url;
    Origin origin;
    Origin declared; /* Set by the first redirect. */
    bool foreign;
    unsigned redirects;
    bool became_get;

    CURLU *proxy;
    Origin proxy_origin;

    Dial dial;
    Transfer transfer;
    struct curl_slist *headers;
    size_t header_bytes;
    bool read_enough;
} Http;

static void origin_done(Origin *origin)
{
    free(origin->scheme);
    free(origin->host);
    *origin = (Origin){0};
}

static bool origin_parse(CURLU *url, const char *text, unsigned flags, Origin *ret)
{
    if (curl_url_set(url, CURLUPART_URL, text, flags) != CURLUE_OK)
        return false;

    _cleanup_free_ char *host = url_part(url, CURLUPART_HOST);
    _cleanup_free_ char *zone = url_part(url, CURLUPART_ZONEID);
    _cleanup_free_ char *port = url_part(url, CURLUPART_PORT);

    ret->scheme = url_part(url, CURLUPART_SCHEME);
    ret->port = strtoul(port ?: SOCKS_PORT, NULL, 10);
    if (!host || ret->port == 0 || endpoint_split(host, &ret->host, &ret->port) < 0)
        return false;
    if (zone) {
        _cleanup_free_ char *address = ret->host;

        ret->host = xasprintf("%s%%%s", address, zone);
    }
    return true;
}

static bool origin_is_web(const Origin *origin)
{
    return streq(origin->scheme, "http") || streq(origin->scheme, "https");
}

static bool origin_equal(const Origin *a, const Origin *b)
{
    return streq(a->scheme, b->scheme) && strcasecmp(a->host, b->host) == 0 && a->port == b->port;
}

static long status_received(const Http *http)
{
    long status = 0;

    curl_easy_getinfo(http->transfer.curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool status_is_wanted(const ProbeSpec *spec, long status)
{
    STRV_FOREACH(range, spec->status) {
        char *end;
        long low = strtol(*range, &end, 10);

        if (status >= low && status <= (*end ? strtol(end + 1, NULL, 10) : low))
            return true;
    }
    return !spec->status && status / 100 == 2;
}

/* The last URL as it may be shown: a query can hold a token as well as the user part can. */
static char *url_shown(const Http *http)
{
    _cleanup_free_ char *endpoint = endpoint_join(http->origin.host, http->origin.port);
    _cleanup_free_ char *path = url_part(http->url, CURLUPART_PATH);

    return xasprintf("%s://%s%s", http->origin.scheme, endpoint, path);
}

static void judge(Attempt *attempt, long status)
{
    const Http *http = attempt->state;
    const ProbeSpec *spec = attempt->spec;
    _cleanup_free_ char *url = http->redirects > 0 ? url_shown(http) : NULL;
    _cleanup_free_ char *detail =
        xasprintf("status %ld%s%s", status, url ? " from " : "", url ?: "");

    if (!status_is_wanted(spec, status)) {
        _cleanup_free_ char *wanted = strv_join(spec->status ?: STRV("200-299"), ", ");

        attempt_finish(attempt, OUTCOME_FAIL, "%s, wanted %s", detail, wanted);
    } else if (attempt_judge_output(attempt) && json_check_output(attempt))
        tls_finish_passed(attempt, detail);
}

static const char *method_current(const Attempt *attempt)
{
    const Http *http = attempt->state;

    if (http->became_get)
        return "GET";
    return attempt->spec->method ?: attempt->spec->body ? "POST" : "GET";
}

static void hop_start(Attempt *attempt);

static void follow(Attempt *attempt, long status, const char *location)
{
    Http *http = attempt->state;
    const char *method = method_current(attempt);
    _cleanup_free_ char *from = url_shown(http);
    _cleanup_free_ char *user = url_part(http->url, CURLUPART_USER);
    _cleanup_free_ char *password = url_part(http->url, CURLUPART_PASSWORD);

    if (http->redirects++ == REDIRECTS_MAX) {
        attempt_finish(attempt, OUTCOME_FAIL, "more than %d redirects, the last from %s",
                       REDIRECTS_MAX, from);
        return;
    }
    if (!http->declared.host)
        http->declared = TAKE(http->origin, (Origin){0});
    origin_done(&http->origin);
    if (!origin_parse(http->url, location, CURLU_ALLOW_SPACE | CURLU_URLENCODE, &http->origin) ||
        !origin_is_web(&http->origin)) {
        attempt_finish(attempt, OUTCOME_FAIL, "%s redirects to something other than an HTTP URL",
                       from);
        return;
    }

    /* For good: a stranger must not steer our credentials, not even back to their own origin. */
    http->foreign |= !origin_equal(&http->origin, &http->declared);
    curl_url_set(http->url, CURLUPART_USER, http->foreign ? NULL : user, 0);
    curl_url_set(http->url, CURLUPART_PASSWORD, http->foreign ? NULL : password, 0);
    http->became_get |=
        status == 303 ? !streq(method, "HEAD") : status < 303 && streq(method, "POST");
    transfer_close(&http->transfer);
    buffer_truncate(&attempt->output, 0);
    attempt->result.truncated = false;
    hop_start(attempt);
}

static bool is_redirect(long status)
{
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

static void on_finished(Attempt *attempt, CURLcode code)
{
    Http *http = attempt->state;
    long status = status_received(http);
    struct curl_header *location;

    /* libcurl calls a single line past its own limit a lack of memory. */
    if (http->header_bytes > HEADER_BYTES_MAX || code == CURLE_OUT_OF_MEMORY) {
        attempt->result.truncated = true;
        attempt_finish(attempt, OUTCOME_ERROR, "the response headers are past the limit of %s",
                       FORMAT_SIZE(HEADER_BYTES_MAX));
    } else if (code != CURLE_OK && !http->read_enough)
        transfer_report_failure(&http->transfer, code);
    else if (is_redirect(status) && !status_is_wanted(attempt->spec, status) &&
             curl_easy_header(http->transfer.curl, "Location", 0, CURLH_HEADER, -1, &location) ==
                 CURLHE_OK)
        follow(attempt, status, location->value);
    else
        judge(attempt, status);
}

static size_t on_header(char *data, size_t one, size_t size, void *userdata)
{
    Attempt *attempt = userdata;
    Http *http = attempt->state;

    if (attempt->at_proxy)
        attempt->at_proxy = status_received(http) == PROXY_WANTS_CREDENTIALS;
    http->header_bytes += size;
    return http->header_bytes > HEADER_BYTES_MAX ? 0 : size;
}

/* With the wrong status the verdict is in, and the first piece of the body is enough to show. */
static size_t on_body(char *data, size_t one, size_t size, void *userdata)
{
    Attempt *attempt = userdata;
    Http *http = attempt->state;

    http->read_enough = !attempt_keep(attempt, data, size) ||
                        !status_is_wanted(attempt->spec, status_received(http));
    return http->read_enough ? 0 : size;
}

static void header_add(Http *http, const char *header)
{
    http->headers = curl_slist_append(http->headers, header);
}

/* Unless the probe declares a header of that name. */
static void header_add_default(Http *http, const char *header)
{
    for (const struct curl_slist *other = http->headers; other; other = other->next)
        if (strncasecmp(other->data, header, strcspn(header, ":") + 1) == 0)
            return;
    header_add(http, header);
}

static void set_credentials(Http *http, const ProbeSpec *spec)
{
    CURL *curl = http->transfer.curl;

    STRV_FOREACH(header, spec->headers)
        header_add(http, *header);
    if (spec->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, spec->token);
    } else if (spec->username) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, spec->username);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, spec->password ?: "");
    }
}

static void request_send(Attempt *attempt)
{
    Http *http = attempt->state;
    const ProbeSpec *spec = attempt->spec;
    const char *method = method_current(attempt), *body = http->became_get ? NULL : spec->body;
    CURL *curl = http->transfer.curl;

    if (!http->foreign)
        set_credentials(http, spec);
    /* The side that closes first keeps the port for a minute, and ours are the scarce ones. */
    header_add_default(http, "Connection: close");
    if (streq(method, "HEAD")) {
        body = NULL;
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    } else if (body || !streq(method, "GET")) {
        /* Servers refuse these without a Content-Length. */
        if (!body && strv_contains(STRV("POST", "PUT", "PATCH"), method))
            body = "";
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
        header_add_default(http, "Expect:");
    }
    /* Asks for no compression, and undoes any that comes regardless. */
    if (spec->expect || spec->reject || spec->json)
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");

    curl_easy_setopt(curl, CURLOPT_CURLU, http->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, http->headers);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, attempt);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, attempt);
    transfer_run(&http->transfer, body, on_finished);
}

static void on_connected(Attempt *attempt, int fd, const Address *peer)
{
    Http *http = attempt->state;

    transfer_use_socket(&http->transfer, fd, peer, http->proxy);
    request_send(attempt);
}

static void hop_start(Attempt *attempt)
{
    Http *http = attempt->state;
    const Origin *next = http->proxy ? &http->proxy_origin : &http->origin;

    curl_slist_free_all(TAKE_PTR(http->headers));
    http->header_bytes = 0;
    http->read_enough = false;
    if (!transfer_open(&http->transfer, (TlsPeer){attempt, http->origin.host, http->foreign}))
        return;
    if (!attempt->spec->unix_socket || http->foreign) {
        attempt->at_proxy = http->proxy;
        dial_host(&http->dial, attempt, next->host, next->port, true, on_connected);
    } else if (transfer_use_path(&http->transfer, attempt->spec->unix_socket))
        request_send(attempt);
}

static bool proxy_parse(Http *http, const char *text)
{
    http->proxy = curl_url();
    return origin_parse(http->proxy, text, CURLU_NON_SUPPORT_SCHEME, &http->proxy_origin) &&
           strv_contains(STRV("http", "socks5", "socks5h"), http->proxy_origin.scheme);
}

static void http_start(Attempt *attempt)
{
    const ProbeSpec *spec = attempt->spec;
    Http *http = attempt->state = new0(Http, 1);

    http->url = curl_url();
    if (!origin_parse(http->url, spec->target, 0, &http->origin) || !origin_is_web(&http->origin))
        attempt_finish(attempt, OUTCOME_ERROR, "the URL is not a valid http:// or https:// one");
    else if (!isempty(spec->proxy) && !proxy_parse(http, spec->proxy))
        attempt_finish(attempt, OUTCOME_ERROR, "the proxy is not an http:// or socks5:// URL");
    else
        hop_start(attempt);
}

static void http_release(Attempt *attempt)
{
    _cleanup_free_ Http *http = attempt->state;

    dial_cancel(&http->dial);
    transfer_close(&http->transfer);
    curl_slist_free_all(http->headers);
    curl_url_cleanup(http->url);
    curl_url_cleanup(http->proxy);
    origin_done(&http->origin);
    origin_done(&http->declared);
    origin_done(&http->proxy_origin);
}

const KindOperations kind_http = {http_start, http_release, tls_cache_free};
