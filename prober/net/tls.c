#include "prober/net/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/map.h"
#include "prober/net/address.h"

/* A ca_file may be a whole bundle, so the probes that have the same one share it. */
typedef struct Authorities {
    char *pem;
    X509_STORE *store; /* NULL if the text holds no certificate. */
    unsigned references;
} Authorities;

static Map authorities_by_pem;

/* The spec's PEM text, parsed once. */
typedef struct Credentials {
    Authorities *authorities;
    STACK_OF(X509) * chain;
    EVP_PKEY *key;
} Credentials;

DEFINE_CLEANUP(BIO *, BIO_free);

const char *tls_error_take(void)
{
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);

    ERR_clear_error();
    return reason ?: "the connection was closed";
}

/* Parsing the bundle costs as much as twenty handshakes, so it is done only when that changes. */
static X509_STORE *system_authorities(void)
{
    static X509_STORE *store;
    static struct stat loaded;
    const char *bundle = X509_get_default_cert_file();
    struct stat st = {0};
    bool exists = stat(bundle, &st) == 0;

    if (store && st.st_ino == loaded.st_ino && st.st_ctime == loaded.st_ctime)
        return store;

    X509_STORE_free(store);
    store = X509_STORE_new();
    loaded = st;
    if ((exists && !X509_STORE_load_file(store, bundle)) ||
        !X509_STORE_load_path(store, X509_get_default_cert_dir()))
        X509_STORE_free(TAKE_PTR(store));
    return store;
}

static STACK_OF(X509) * certificates_parse(const char *pem)
{
    _cleanup_(BIO_freep) BIO *text = BIO_new_mem_buf(pem, -1);
    STACK_OF(X509) *list = sk_X509_new_null();

    for (X509 *certificate; (certificate = PEM_read_bio_X509(text, NULL, NULL, ""));)
        sk_X509_push(list, certificate);
    return list;
}

static Authorities *authorities_get(const char *pem)
{
    Authorities *authorities = map_get(&authorities_by_pem, pem);

    if (!authorities) {
        STACK_OF(X509) *list = certificates_parse(pem);

        authorities = new0(Authorities, 1);
        *authorities = (Authorities){xstrdup(pem), sk_X509_num(list) > 0 ? X509_STORE_new() : NULL};
        for (int i = 0; i < sk_X509_num(list); i++)
            X509_STORE_add_cert(authorities->store, sk_X509_value(list, i));
        sk_X509_pop_free(list, X509_free);
        map_put(&authorities_by_pem, authorities);
    }
    authorities->references++;
    return authorities;
}

static void authorities_unref(Authorities *authorities)
{
    if (!authorities || --authorities->references > 0)
        return;
    map_remove(&authorities_by_pem, authorities->pem);
    X509_STORE_free(authorities->store);
    free(authorities->pem);
    free(authorities);
}

void tls_cache_free(void *cache)
{
    Credentials *credentials = cache;

    if (!credentials)
        return;
    authorities_unref(credentials->authorities);
    sk_X509_pop_free(credentials->chain, X509_free);
    EVP_PKEY_free(credentials->key);
    free(credentials);
}

static Credentials *credentials_parse(const ProbeSpec *spec)
{
    Credentials *credentials = new0(Credentials, 1);

    if (spec->ca_pem)
        credentials->authorities = authorities_get(spec->ca_pem);
    if (spec->cert_pem) {
        _cleanup_(BIO_freep) BIO *text = BIO_new_mem_buf(spec->key_pem ?: spec->cert_pem, -1);

        credentials->chain = certificates_parse(spec->cert_pem);
        /* Without a passphrase, even an empty one, OpenSSL would ask a terminal for it. */
        credentials->key = PEM_read_bio_PrivateKey(text, NULL, NULL, "");
    }
    ERR_clear_error();
    return credentials;
}

static const char *peer_name(const TlsPeer *peer)
{
    return !peer->foreign && peer->attempt->spec->server_name ? peer->attempt->spec->server_name
                                                              : peer->host;
}

/* The name as certificates and SNI have it, without a final dot or an IPv6 zone. */
static char *peer_plain_name(const TlsPeer *peer)
{
    const char *name = peer_name(peer);

    return xmemdup(name, strcspn(name, "%") - endswith(name, "."));
}

static void reject(const TlsPeer *peer, const char *what, const char *reason)
{
    peer->attempt->result.fault = FAULT_CERTIFICATE;
    attempt_finish(peer->attempt, OUTCOME_FAIL, "%s %s: %s", peer_name(peer), what, reason);
}

/* Only the chain that was verified counts: a server may send expired spares beside it. */
static void note_expiry(Attempt *attempt, STACK_OF(X509) * chain)
{
    for (int i = 0; i < sk_X509_num(chain); i++) {
        struct tm end;

        if (!ASN1_TIME_to_tm(X509_get0_notAfter(sk_X509_value(chain, i)), &end))
            continue;
        usec_t expiry = timegm(&end) * USEC_PER_SEC;
        attempt->result.cert_expiry = MIN(expiry, attempt->result.cert_expiry ?: expiry);
    }
}

static int verify_chain(X509_STORE_CTX *verification, void *userdata)
{
    X509_VERIFY_PARAM *wanted = X509_STORE_CTX_get0_param(verification);
    TlsPeer *peer = userdata;
    _cleanup_free_ char *name = peer_plain_name(peer);

    /* Whatever is in ca_file is trusted, be it a root or not. */
    X509_VERIFY_PARAM_set_flags(wanted, X509_V_FLAG_PARTIAL_CHAIN);
    X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    peer->trusted = (X509_VERIFY_PARAM_set1_ip_asc(wanted, name) ||
                     X509_VERIFY_PARAM_set1_host(wanted, name, 0)) &&
                    X509_verify_cert(verification) == 1;

    if (peer->trusted)
        note_expiry(peer->attempt, X509_STORE_CTX_get0_chain(verification));
    else
        reject(peer, "has a bad certificate",
               X509_verify_cert_error_string(X509_STORE_CTX_get_error(verification)));
    return peer->trusted;
}

static bool alert_concerns_certificate(int alert)
{
    return (alert >= SSL_AD_BAD_CERTIFICATE && alert <= SSL_AD_CERTIFICATE_UNKNOWN) ||
           alert == SSL_AD_UNKNOWN_CA || alert == SSL_AD_CERTIFICATE_REQUIRED;
}

static void on_progress(const SSL *ssl, int where, int value)
{
    const TlsPeer *peer = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    Address literal;

    /* libcurl has no option for a server name that differs from the URL's. */
    if (where == SSL_CB_HANDSHAKE_START) {
        _cleanup_free_ char *name = peer_plain_name(peer);
        char *indicated = address_from_literal(name, 0, &literal) < 0 ? name : NULL;

        SSL_set_tlsext_host_name((SSL *)ssl, indicated);
    }
    if (where == SSL_CB_READ_ALERT && alert_concerns_certificate(value & 0xff))
        reject(peer, "does not accept the probe's certificate",
               (value & 0xff) == SSL_AD_CERTIFICATE_REQUIRED ? "set cert_file and key_file"
                                                             : SSL_alert_desc_string_long(value));
}

/* These two return what is wrong, or NULL. */
static const char *use_authorities(SSL_CTX *context, TlsPeer *peer, const Credentials *credentials)
{
    const ProbeSpec *spec = peer->attempt->spec;
    X509_STORE *store = spec->ca_pem ? credentials->authorities->store : system_authorities();

    if (!store)
        return spec->ca_pem ? "ca_file holds no PEM certificate"
                            : "the system's certificate authorities cannot be loaded";
    SSL_CTX_set1_verify_cert_store(context, store);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, verify_chain, peer);
    return NULL;
}

static const char *use_identity(SSL_CTX *context, const Credentials *credentials)
{
    if (sk_X509_num(credentials->chain) < 1)
        return "cert_file holds no PEM certificate";
    if (!credentials->key)
        return "key_file holds no unencrypted PEM key";
    if (!SSL_CTX_use_cert_and_key(context, sk_X509_value(credentials->chain, 0), credentials->key,
                                  NULL, true))
        return "key_file does not match cert_file, or is too weak";
    for (int i = 1; i < sk_X509_num(credentials->chain); i++)
        SSL_CTX_add1_chain_cert(context, sk_X509_value(credentials->chain, i));
    return NULL;
}

bool tls_prepare(SSL_CTX *context, TlsPeer *peer)
{
    Attempt *attempt = peer->attempt;
    const ProbeSpec *spec = attempt->spec;
    const char *problem = NULL;

    if (!*attempt->cache)
        *attempt->cache = credentials_parse(spec);
    peer->trusted = !spec->verify;
    SSL_CTX_set_app_data(context, peer);
    SSL_CTX_set_info_callback(context, on_progress);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);

    if (spec->verify)
        problem = use_authorities(context, peer, *attempt->cache);
    if (!problem && spec->cert_pem && !peer->foreign)
        problem = use_identity(context, *attempt->cache);
    ERR_clear_error();
    if (problem)
        attempt_finish(attempt, OUTCOME_ERROR, "%s", problem);
    return !problem;
}

void tls_forget(SSL_CTX *context)
{
    SSL_CTX_set_info_callback(context, NULL);
    SSL_CTX_set_cert_verify_callback(context, NULL, NULL);
}

void tls_finish_passed(Attempt *attempt, const char *detail)
{
    usec_t expiry = attempt->result.cert_expiry;
    usec_t left = expiry ? usec_sub(expiry, clock_now(CLOCK_REALTIME)) : USEC_INFINITY;

    if (left >= attempt->spec->cert_warn) {
        attempt_finish(attempt, OUTCOME_PASS, "%s", detail);
        return;
    }
    attempt->result.fault = FAULT_CERTIFICATE;
    attempt_finish(attempt, OUTCOME_WARN, "the certificate expires in %s", FORMAT_DURATION(left));
}
