/* The TLS keys, which the http and tcp kinds share, against a real nginx. */
#include <openssl/x509.h>

#include "gym/probes/cases.h"

#define CA "ca_file: $HOME/ca.pem"

/* The same case for both kinds. */
#define BOTH(endpoint, keys, ...)                            \
    {"http: 'https://" endpoint "', " keys, __VA_ARGS__},    \
    {                                                        \
        "tcp: '" endpoint "', tls: true, " keys, __VA_ARGS__ \
    }

static char *tls_server(unsigned port, const char *name, const char *extra)
{
    return xasprintf("server { listen 127.0.0.1:%u ssl; ssl_certificate %s.pem;"
                     " ssl_certificate_key %s.key; %s return 200 'hello $ssl_client_s_dn'; }",
                     port, name, name, extra);
}

SCENARIO(verifies_the_server)
{
    certificate_make("stranger", NULL, NULL, 30);
    certificate_make("ca", NULL, NULL, 3650);
    certificate_make("named", "ca", "DNS:web.test", 365);
    replace_system_file("/etc/hosts", "127.0.0.1 localhost wrong.test\n");
    server_start("wedged 7000");
    nginx_start(NULL, tls_server(NGINX_TLS_PORT, "named", "server_name web.test;"));

    CHECK_CASES(
        BOTH("localhost:8443", CA, "pass"), BOTH("127.0.0.1:8443", CA, "pass"),
        BOTH("localhost:8443", "ca_file: $HOME/server.pem", "pass"),
        BOTH("localhost:8443", "verify: true", "fail/tls", "localhost has a bad certificate"),
        BOTH("localhost:8443", "ca_file: $HOME/stranger.pem", "fail/tls", "bad certificate"),
        BOTH("wrong.test:8443", CA, "fail/tls", "hostname mismatch"),
        BOTH("wrong.test:8443", "verify: false", "pass"),
        BOTH("127.0.0.1:8443", "server_name: web.test, " CA, "pass"),
        BOTH("localhost:8443", "server_name: other.test, " CA, "fail", "hostname mismatch"),
        BOTH("localhost:8080", CA, "fail/tls", "the TLS handshake failed"),
        BOTH("127.0.0.1:7000", "timeout: 2s, " CA, "timeout/tls"),
        {"tcp: 'localhost:8443', tls: true, send: \"GET /\\r\\n\", expect: ^ok, " CA, "pass"});

    replace_system_file(X509_get_default_cert_file(), "%s", read_text("ca.pem"));
    CHECK_CASES(BOTH("localhost:8443", "verify: true", "pass"),
                BOTH("localhost:8443", "ca_file: $HOME/stranger.pem", "fail"));
}

SCENARIO(warns_before_the_verified_chain_expires)
{
    certificate_make("ca", NULL, NULL, 3650);
    certificate_make("soon", "ca", "DNS:localhost", 5);
    certificate_make("expired", "ca", "DNS:localhost", -2);
    certificate_make("issuer", "ca", NULL, 3);
    certificate_make("below", "issuer", "DNS:localhost", 365);
    certificate_make("spare", NULL, NULL, -100);
    certificate_make("with-spare", "ca", "DNS:localhost", 365);
    must("cat issuer.pem >>below.pem && cat spare.pem >>with-spare.pem");
    nginx_start(NULL, xasprintf("%s %s %s %s", tls_server(7000, "soon", ""),
                                tls_server(7001, "expired", ""), tls_server(7002, "below", ""),
                                tls_server(7003, "with-spare", "")));

    CHECK_CASES(BOTH("localhost:7000", CA, "warn", "the certificate expires in 4d"),
                BOTH("localhost:7000", "cert_warn: 2d, " CA, "pass"),
                BOTH("localhost:7001", CA, "fail", "certificate has expired"),
                BOTH("localhost:7002", CA, "warn", "expires in 2d"),
                BOTH("localhost:7003", CA, "pass"),
                {"http: 'https://localhost:7000', status: 204, " CA, "fail", "status 200"});
}

SCENARIO(shows_a_client_certificate_to_its_origin_alone)
{
    certificate_make("ca", NULL, NULL, 3650);
    certificate_make("server", "ca", "DNS:localhost", 365);
    certificate_make("client", "ca", "DNS:client", 365);
    certificate_make("issuer", "ca", NULL, 365);
    certificate_make("below", "issuer", "DNS:below", 365);
    must("cat issuer.pem >>below.pem");
    must("cat client.pem client.key >both.pem && chmod 600 client.key both.pem");
    nginx_start(
        "location /away { return 302 https://localhost:7000/; }",
        tls_server(7000, "server", "ssl_client_certificate ca.pem; ssl_verify_client optional;"));
    need_program("openssl");
    spawn("openssl s_server -quiet -www -accept 127.0.0.1:7001 -cert server.pem -key server.key"
          " -CAfile ca.pem -Verify 1");
    await_port(7001);

#define CLIENT "cert_file: $HOME/client.pem, key_file: $HOME/client.key, " CA
    CHECK_CASES(
        {"http: 'https://localhost:7000', " CLIENT, "pass", .output = "CN=client"},
        {"http: 'https://localhost:7000', cert_file: $HOME/both.pem, " CA, "pass",
         .output = "CN=client"},
        {"tcp: 'localhost:7000', tls: true, send: \"GET /\\r\\n\", expect: CN=client, " CLIENT,
         "pass"},
        {"http: 'https://localhost:8443/away', " CLIENT, "pass", .output = "hello",
         .absent = "CN=client"},
        {"http: 'https://localhost:7000', cert_file: $HOME/below.pem, key_file: "
         "$HOME/below.key, " CA,
         "pass", .output = "CN=below"},
        {"http: 'https://localhost:7001', " CA, "fail", "set cert_file and key_file"},
        BOTH("localhost:7000", "cert_file: $HOME/client.pem, key_file: $HOME/server.key, " CA,
             "error", "does not match"));
}
