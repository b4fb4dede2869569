/* cli/draft/monit-connections.c: Monit's tests of ports, sockets and URLs, as probes. */
#include <ctype.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "cli/draft/monit.h"
#include "cli/draft/protocol.h"
#include "prober/secrets.h"

typedef struct Connection {
    const Subject *subject;
    const char *host;
    const char *port;
    const char *socket;
    const char *url;
    const char *request;
    char *protocol;
    bool tls;
    bool verify;
    bool impossible;
    json_t *keys; /* For the probe, beside its target. */
} Connection;

static void connection_done(Connection *connection)
{
    free(connection->protocol);
    json_decref(connection->keys);
}

static void set(Connection *connection, const char *key, json_t *value)
{
    json_object_set_new(connection->keys, key, value);
}

static json_t *member(Connection *connection, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(connection->keys, key))
        set(connection, key, make());
    return json_object_get(connection->keys, key);
}

bool monit_read_tls_options(const char *options, bool *verify)
{
    _cleanup_strv_ char **lines = strv_split(options, "\r\n");
    _cleanup_(buffer_done) Buffer uncommented = {0};
    bool understood = true;

    STRV_FOREACH(line, lines)
        buffer_printf(&uncommented, "%.*s ", (int)strcspn(*line, "#"), *line);

    _cleanup_strv_ char **words = strv_split(buffer_text(&uncommented), " \t:,;");
    STRV_FOREACH(word, words)
        if (strcasecmp(*word, "verify") == 0 && word[1])
            *verify = strncasecmp(*++word, "enable", 6) == 0;
        else
            understood = false;
    return understood;
}

/* Monit reads \r, \n, \t, \\ and \0xNN. A manifest's text holds neither NUL nor bytes above 127. */
static json_t *unescape(Connection *connection, const char *text)
{
    static const char names[] = "rnt\\", bytes[] = "\r\n\t\\";
    _cleanup_(buffer_done) Buffer out = {0};

    for (; *text; text++) {
        const char *named = *text == '\\' && text[1] ? strchr(names, text[1]) : NULL;
        char byte = named ? bytes[named - names] : *text;

        if (startswith(text, "\\0x") && isxdigit((unsigned char)text[3]) &&
            isxdigit((unsigned char)text[4])) {
            long code = strtol((char[]){text[3], text[4], 0}, NULL, 16);

            connection->impossible |= code == 0 || code > 127;
            byte = (char)code;
            text += 4;
        }
        text += !!named;
        buffer_append(&out, &byte, 1);
    }
    return json_text(buffer_text(&out));
}

static void take_headers(Connection *connection, const char *block)
{
    _cleanup_strv_ char **headers = strv_split(block, ",\r\n");

    STRV_FOREACH(header, headers) {
        char *value = *header + strspn(*header, " \t"), *name = strsep(&value, ":");

        if (name_suggests_secret(name))
            connection->impossible = true; /* It would be printed. */
        else if (value)
            json_object_set_new(member(connection, "headers", json_object), name,
                                json_text(value + strspn(value, " \t")));
        connection->impossible |= *name && !value;
    }
}

static bool take_status(Connection *connection, Statement *test)
{
    bool inclusive = statement_sees(test, "<= le >= ge");
    char comparison = statement_operator(test);
    const char *unit;
    int code = (int)statement_number(test, &unit);

    if (comparison == '<')
        set(connection, "status", json_textf("100-%d", code - !inclusive));
    else if (comparison == '>')
        set(connection, "status", json_textf("%d-599", code + !inclusive));
    else if (comparison == '!')
        set(connection, "status",
            json_pack("[oo]", json_textf("100-%d", code - 1), json_textf("%d-599", code + 1)));
    else
        set(connection, "status", json_integer(code));
    return true;
}

static void omit_option(Connection *connection, const Token *option, const char *what)
{
    draft_omit(connection->subject->draft, option->origin, "%s", what);
}

static void take_protocol(Connection *connection, const char *name)
{
    string_assign(&connection->protocol, name);
    for (char *c = connection->protocol; *c; c++)
        *c = (char)tolower(*c);
    if (strv_contains(STRV("https", "imaps", "pops", "smtps"), connection->protocol)) {
        connection->protocol[strlen(name) - 1] = '\0';
        connection->tls = true;
    }
}

static bool take_address_option(Connection *connection, Statement *test)
{
    if (statement_accept(test, "host"))
        connection->host = statement_take(test);
    else if (statement_accept(test, "port portnumber"))
        connection->port = statement_take(test);
    else if (statement_accept(test, "unixsocket unix"))
        connection->socket = statement_take(test);
    else if (statement_accept(test, "url"))
        connection->url = statement_take(test);
    else if (statement_accept(test, "protocol proto"))
        take_protocol(connection, statement_take(test));
    else if (statement_accept(test, "udp"))
        connection->impossible = true;
    else
        return statement_accept(test, "type tcp");
    return true;
}

static bool take_tls_option(Connection *connection, Statement *test)
{
    if (statement_accept(test, "ssl tls tcpssl")) {
        connection->tls = true;
        statement_accept(test, "options");
        if (test->at < test->end && test->at->quote == '{') {
            if (!monit_read_tls_options(test->at->text, &connection->verify))
                omit_option(connection, test->at, "TLS options other than verify");
            statement_take(test);
        }
    } else if (statement_accept(test, "valid")) {
        statement_operator(test);
        set(connection, "cert_warn", monit_duration(test));
        connection->verify = true; /* Only a verified chain has an expiry. */
    } else {
        return statement_accept(test, "certificate");
    }
    return true;
}

static bool take_exchange_option(Connection *connection, Statement *test)
{
    if (statement_accept(test, "request"))
        connection->request = statement_take(test);
    else if (statement_accept(test, "method"))
        set(connection, "method", json_text(statement_take(test)));
    else if (statement_accept(test, "status"))
        return take_status(connection, test);
    else if (statement_accept(test, "content"))
        return monit_content(test, connection->keys, '=');
    else if (statement_accept(test, "hostheader"))
        json_object_set_new(member(connection, "headers", json_object), "Host",
                            json_text(statement_take(test)));
    else if (statement_accept(test, "headers"))
        take_headers(connection, statement_take(test));
    else if (statement_accept(test, "send"))
        json_array_append_new(
            member(connection, "dialog", json_array),
            json_pack("{so}", "send", unescape(connection, statement_take(test))));
    else if (statement_accept(test, "expect"))
        json_array_append_new(member(connection, "dialog", json_array),
                              json_pack("{so}", "expect", json_text(statement_take(test))));
    else if (statement_accept(test, "timeout"))
        set(connection, "timeout", monit_duration(test));
    else if (statement_accept(test, "responsetime") && statement_operator(test) != '>')
        set(connection, "warn_slower_than", monit_duration(test));
    else
        return statement_accept(test, "http");
    return true;
}

static void take_option(Connection *connection, Statement *test)
{
    const Token *option = test->at;

    if (take_address_option(connection, test) || take_tls_option(connection, test) ||
        take_exchange_option(connection, test))
        return;

    if (statement_accept(test, "username password secret")) {
        /* Without them a web server refuses the request, and would be restarted for it. */
        connection->impossible |= streq(connection->protocol, "http");
        omit_option(connection, option, "credentials: use username and password_file");
        statement_take(test);
    } else if (statement_accept(test, "checksum retry address database ipv4 ipv6")) {
        draft_omit(connection->subject->draft, option->origin, "the option \"%s\"", option->text);
        statement_accept(test, "md5 sha1");
        if (strncasecmp(option->text, "ipv", 3) != 0)
            statement_take(test);
    } else {
        connection->impossible = true;
        test->at = test->end;
    }
}

static json_t *http_probe(Connection *connection)
{
    const char *request = connection->request ?: "/";
    _cleanup_free_ char *authority = connection->socket
                                         ? xstrdup("localhost")
                                         : draft_endpoint(connection->host, connection->port);
    json_t *url = connection->url ? json_text(connection->url)
                                  : json_textf("http%s://%s%s%s", connection->tls ? "s" : "",
                                               authority, *request == '/' ? "" : "/", request);

    connection->tls = startswith(json_string_value(url), "https");
    /* Monit follows no redirect, and fails from 400. */
    return json_pack("{so so* ss}", "http", url, "unix_socket",
                     connection->socket ? json_text(connection->socket) : NULL, "status",
                     "200-399");
}

static json_t *socket_probe(Connection *connection, Origin origin)
{
    const char *host = connection->socket ?: connection->host;
    const char *protocol = streq(connection->protocol, "default") ? NULL : connection->protocol;
    json_t *probe = protocol_probe(protocol, host, connection->port);
    _cleanup_free_ char *fault = probe && protocol ? draft_probe_fault(probe) : NULL;

    if (!probe || fault) {
        draft_omit(connection->subject->draft, origin, "protocol %s: the probe only connects%s%s",
                   protocol, fault ? ", since " : "", fault ?: "");
        json_decref(probe);
        probe = protocol_probe(NULL, host, connection->port);
    }
    if (connection->tls)
        json_object_set_new(probe, "tls", json_true());
    return probe;
}

json_t *monit_connection_probe(const Subject *subject, Statement *test, const char **ret_name)
{
    _cleanup_(connection_done)
        Connection connection = {subject, subject->host, .verify = subject->verify_tls,
                                 .keys = json_pack("{ss}", "timeout", "5s")};

    while (test->at < test->end)
        take_option(&connection, test);

    /* A password in a URL would be printed with it. */
    if (connection.impossible || (!connection.port && !connection.socket && !connection.url) ||
        (connection.url && strchr(connection.url, '@')))
        return NULL;

    bool http = connection.url || streq(connection.protocol, "http");
    json_t *probe = http ? http_probe(&connection) : socket_probe(&connection, test->origin);

    json_object_update(probe, connection.keys);
    if (connection.tls && !connection.verify)
        json_object_set_new(probe, "verify", json_false());
    *ret_name = http ? "http" : connection.socket ? "socket" : "port";
    return probe;
}
