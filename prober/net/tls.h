/* prober/net/tls.h: what a probe's TLS keys mean, for our own connections and for libcurl's. */
#pragma once
#include <openssl/ssl.h>

#include "prober/worker/attempt.h"

typedef struct TlsPeer {
    Attempt *attempt;
    const char *host;
    bool foreign; /* Reached by a redirect: no client certificate, and no server_name. */
    bool trusted; /* Set once its certificate has been accepted. */
} TlsPeer;

/* Sets up a context for one connection. The peer must last until tls_forget(). A certificate that
 * either side rejects finishes the attempt. Returns false if it has finished it already.
 * Uses attempt->cache, for which tls_cache_free() is the kind's cache_free. */
bool tls_prepare(SSL_CTX *context, TlsPeer *peer);
void tls_forget(SSL_CTX *context);
void tls_cache_free(void *cache);

/* Why OpenSSL last failed, which it then forgets. */
const char *tls_error_take(void);

/* Finishes with a pass, or with a warning if a certificate is about to expire. */
void tls_finish_passed(Attempt *attempt, const char *detail);
