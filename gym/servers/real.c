/* The real services of servers.h, and the certificates and system files around them. */
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/mount.h>
#include <unistd.h>

#include "gym/servers/servers.h"

void replace_system_file(const char *path, const char *format, ...)
{
    char *ours = xasprintf("%s/system%s", gym_home(), path);

    write_text(ours, "%s", FORMAT_ARGUMENTS(format));
    expectf(mount(ours, path, NULL, MS_BIND, NULL) == 0, "cannot cover %s: %s", path,
            strerror(errno));
}

static BIO *pem_open(const char *name, const char *suffix, const char *mode)
{
    BIO *file = BIO_new_file(xasprintf("%s.%s", name, suffix), mode);

    expectf(file, "cannot open %s.%s", name, suffix);
    return file;
}

static void certificate_extend(X509 *certificate, int nid, const char *value)
{
    expect(X509_add_ext(certificate, X509V3_EXT_conf_nid(NULL, NULL, nid, value), -1));
}

void certificate_make(const char *name, const char *issuer, const char *names, int days)
{
    static long serial;
    EVP_PKEY *key = EVP_EC_gen("P-256"), *signing_key = key;
    X509 *certificate = X509_new(), *signer = certificate;

    if (issuer) {
        signer = PEM_read_bio_X509(pem_open(issuer, "pem", "r"), NULL, NULL, NULL);
        signing_key = PEM_read_bio_PrivateKey(pem_open(issuer, "key", "r"), NULL, NULL, NULL);
    }
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), ++serial);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                               (const unsigned char *)name, -1, -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(signer));
    X509_time_adj_ex(X509_getm_notBefore(certificate), MIN(days, 0) - 1, 0, NULL);
    X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, NULL);
    X509_set_pubkey(certificate, key);
    if (names)
        certificate_extend(certificate, NID_subject_alt_name, names);
    else
        certificate_extend(certificate, NID_basic_constraints, "critical,CA:true");
    expect(X509_sign(certificate, signing_key, EVP_sha256()));

    BIO *pem = pem_open(name, "pem", "w"), *secret = pem_open(name, "key", "w");
    expect(PEM_write_bio_X509(pem, certificate));
    expect(PEM_write_bio_PrivateKey(secret, key, NULL, NULL, 0, NULL, NULL));
    BIO_free(pem);
    BIO_free(secret);
}

pid_t nginx_start(const char *locations, const char *servers)
{
    need_program("nginx");
    if (access("ca.pem", F_OK) < 0)
        certificate_make("ca", NULL, NULL, 3650);
    if (access("server.pem", F_OK) < 0)
        certificate_make("server", "ca", "DNS:localhost,IP:127.0.0.1", 365);

    write_text("nginx.conf",
               "daemon off; master_process off; pid nginx.pid; error_log stderr crit;\n"
               "worker_rlimit_nofile 16384;\n"
               "events { worker_connections 8192; }\n"
               "http {\n"
               "  access_log off;\n"
               "  client_body_temp_path nginx.tmp; proxy_temp_path nginx.tmp;\n"
               "  fastcgi_temp_path nginx.tmp; uwsgi_temp_path nginx.tmp;\n"
               "  scgi_temp_path nginx.tmp;\n"
               "  ssl_protocols TLSv1.2 TLSv1.3;\n"
               "  ssl_certificate server.pem; ssl_certificate_key server.key;\n"
               "  server {\n"
               "    listen 127.0.0.1:%d backlog=4096; listen 127.0.0.1:%d ssl backlog=4096;\n"
               "    listen unix:%s/nginx.sock;\n"
               "    location / { return 200 \"ok\\n\"; }\n"
               "    %s\n"
               "  }\n"
               "  %s\n"
               "}\n",
               NGINX_PORT, NGINX_TLS_PORT, gym_home(), locations ?: "", servers ?: "");
    unlink("nginx.sock");
    unlink("nginx.pid");

    /* It writes the pid file once every port is open. */
    pid_t pid = spawn("nginx -e stderr -p %s -c nginx.conf", gym_home());
    eventually(30, *read_text("nginx.pid"));
    return pid;
}

pid_t dbus_daemon_start(const char *socket_path)
{
    char *configuration = xasprintf("%s.conf", socket_path);
    char *address = xasprintf("%s.address", socket_path);

    need_program("dbus-daemon");
    write_text(configuration,
               "<busconfig><listen>unix:path=%s</listen><auth>EXTERNAL</auth>\n"
               "<policy context='default'><allow user='*'/><allow own='*'/>\n"
               "<allow send_destination='*'/><allow receive_sender='*'/>\n"
               "<deny send_interface='test.Forbidden'/></policy></busconfig>\n",
               socket_path);
    unlink(address);

    pid_t pid = spawn("dbus-daemon --nofork --nosyslog --config-file=%s --print-address >%s",
                      configuration, address);
    eventually(30, *read_text(address));
    return pid;
}
