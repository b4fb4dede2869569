#include "cli/draft/protocol.h"

#include "cli/draft/draft.h"

static const struct {
    const char *name;
    const char *send;
    const char *expect;
} exchanges[] = {
    {"clamav", "PING\n", "^PONG"},
    {"ftp", NULL, "^220"},
    {"imap", NULL, "^\\* (OK|PREAUTH)"},
    {"lmtp", NULL, "^220"},
    {"memcache", "version\r\n", "^VERSION"},
    {"mysql", NULL, "."}, /* The greeting is binary. */
    {"nntp", NULL, "^20[01]"},
    {"pop", NULL, "^\\+OK"},
    {"redis", "PING\r\n", "^(\\+PONG|-[A-Z]+)"}, /* NOAUTH and LOADING are answers too. */
    {"rsync", NULL, "^@RSYNCD:"},
    {"smtp", NULL, "^220"},
    {"ssh", NULL, "^SSH-"},
};

/* The protocol needs NUL bytes. pg_isready exits 1 while the server starts or recovers, which must
 * only warn, and 2 if it does not answer. Without -t 0 it would call a hang a failure. */
static json_t *postgresql_probe(const char *host, const char *port)
{
    const char *name = strstr(host, "/.s.PGSQL.");
    _cleanup_free_ char *where = xmemdup(host, name ? (size_t)(name - host) : strlen(host));

    if (!port && !name)
        return NULL;
    return json_pack("{s[s so so ss ss] ss ss sb}", "command", "pg_isready", "-h", json_text(where),
                     "-p", json_text(port ?: strrchr(name, '.') + 1), "-U", "postgres", "-t", "0",
                     "exit_codes", "monitoring", "timeout", "5s", "network", port != NULL);
}

json_t *protocol_probe(const char *protocol, const char *host, const char *port)
{
    _cleanup_free_ char *endpoint = port ? draft_endpoint(host, port) : xstrdup(host);

    if (!protocol)
        return json_pack("{so}", "tcp", json_text(endpoint));
    if (streq(protocol, "pgsql"))
        return postgresql_probe(host, port);
    for (size_t i = 0; i < ELEMENTSOF(exchanges); i++)
        if (streq(exchanges[i].name, protocol))
            return json_pack("{so ss* ss}", "tcp", json_text(endpoint), "send", exchanges[i].send,
                             "expect", exchanges[i].expect);
    return NULL;
}
