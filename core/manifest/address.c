/* core/manifest/address.c: URLs, hosts and ports. An address may hold a secret, so none is quoted.
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/un.h>

#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"
#include "core/manifest/keys.h"

#define URL_MAX 8192

static bool is_address(int family, const char *text)
{
    _cleanup_free_ char *bare = xmemdup(text, strcspn(text, family == AF_INET6 ? "%" : ""));
    struct in6_addr address;

    return inet_pton(family, bare, &address) == 1;
}

static const char *host_fault(const char *host)
{
    if (!*host)
        return "has no host; name one, such as 127.0.0.1";
    if (!host[strspn(host, "0123456789.")] && strchr(host, '.') && !is_address(AF_INET, host))
        return "has an invalid IPv4 address; write four numbers from 0 to 255";
    if (strlen(host) > 254 || *host == '.' || strstr(host, ".."))
        return "has an invalid host name; check its dots and its length";

    for (const unsigned char *c = (const unsigned char *)host; *c; c++)
        if (*c >= 0x80)
            return "has a host name that is not ASCII; write it in its xn-- form";
        else if (!isalnum(*c) && !strchr("-._", *c))
            return "has an invalid host name; use letters, digits, dots and hyphens";
    return NULL;
}

static const char *authority_fault(const char *text, size_t length, bool needs_port)
{
    _cleanup_free_ char *host = xmemdup(text, length);
    char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    char *port = strchr(bracket ?: host, ':');
    uint64_t number;

    if (port)
        *port++ = '\0';
    if (bracket)
        *bracket = '\0';
    if (bracket ? bracket[1] || !is_address(AF_INET6, host + 1) : port && strchr(port, ':'))
        return "has an invalid address; write an IPv6 address in brackets, as in \"[::1]:80\"";
    if (!port && needs_port)
        return "has no port; write HOST:PORT";
    if (port && (parse_u64(port, &number) < 0 || number < 1 || number > 65535))
        return "has an invalid port; write a number from 1 to 65535";
    return bracket ? NULL : host_fault(host);
}

const char *endpoint_fault(const char *endpoint)
{
    if (*endpoint == '/' || *endpoint == '@')
        return strlen(endpoint) < sizeof((struct sockaddr_un){0}.sun_path)
                   ? NULL
                   : "is too long for a socket's path; the limit is 107 bytes";
    if (strstr(endpoint, "://"))
        return "takes no scheme; write HOST:PORT or a socket's path";
    return authority_fault(endpoint, strlen(endpoint), true);
}

/* Where the host starts: past the scheme, and past any user and password. */
static const char *url_host(const char *url)
{
    const char *scheme_end = strstr(url, "://"), *start = scheme_end ? scheme_end + 3 : url;
    const char *at = memrchr(start, '@', strcspn(start, "/?#"));

    return at ? at + 1 : start;
}

static const char *location_fault(const char *url)
{
    const char *host = url_host(url);

    if (strlen(url) > URL_MAX)
        return "is too long; the limit is 8192 bytes";
    for (const unsigned char *c = (const unsigned char *)url; *c; c++)
        if (*c <= ' ' || *c == 0x7f)
            return "holds a space or a control character; write a space as %20";
    return authority_fault(host, strcspn(host, "/?#"), false);
}

const char *url_fault(const char *url)
{
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return "is not a URL that can be fetched; start it with http:// or https://";
    return location_fault(url);
}

void spec_set_url(ProbeSpec *spec, const char *url)
{
    const char *user = strstr(url, "://") + 3, *host = url_host(url);

    spec->target = xasprintf("%.*s%s", (int)(user - url), url, host);
    for (char *c = spec->target; *c != ':'; c++)
        *c = (char)tolower(*c);
    if (host == user)
        return;

    const char *colon = memchr(user, ':', host - user);
    if (!spec->username)
        spec->username = text_percent_decode(user, (colon ?: host - 1) - user);
    if (!spec->password && colon)
        spec->password = text_percent_decode(colon + 1, host - colon - 2);
}

static bool set_unless(const Value *value, const char *fault)
{
    if (fault)
        value_mistake(value, "%s", fault);
    return fault || value_set(value, value->text);
}

static bool read_url(const Value *value)
{
    return set_unless(value, url_fault(value->text));
}

static bool read_proxy(const Value *value)
{
    const char *url = value->text;

    if (strstr(url, "://") && !startswith(url, "http://") && !startswith(url, "socks5://") &&
        !startswith(url, "socks5h://"))
        return false;
    return set_unless(value, location_fault(url));
}

static bool read_endpoint(const Value *value)
{
    return set_unless(value, endpoint_fault(value->text));
}

static bool read_socket(const Value *value)
{
    return (*value->text == '/' || *value->text == '@') && read_endpoint(value);
}

static bool read_server(const Value *value)
{
    const char *text = value->text;

    return set_unless(
        value, is_address(AF_INET6, text) ? NULL : authority_fault(text, strlen(text), false));
}

static bool read_host(const Value *value)
{
    bool fine = is_address(AF_INET6, value->text) || streq(value->text, ".");

    return set_unless(value, fine ? NULL : host_fault(value->text));
}

static bool read_interface(const Value *value)
{
    size_t length = strlen(value->text);

    return length > 0 && length < IFNAMSIZ && !strpbrk(value->text, "/ \t\n") &&
           value_set(value, value->text);
}

static bool read_route(const Value *value)
{
    if (strcasecmp(value->text, "default") == 0)
        return value_set(value, "default");
    return (is_address(AF_INET, value->text) || is_address(AF_INET6, value->text)) &&
           value_set(value, value->text);
}

const Type type_url = {"a URL", "{'type':'string','pattern':'^[Hh][Tt][Tt][Pp][Ss]?://'}",
                       read_url};
const Type type_proxy = {"a URL that starts with http:// or socks5://", SCHEMA_STRING, read_proxy};
const Type type_endpoint = {"HOST:PORT or a socket's path, in quotes if it starts with a bracket",
                            SCHEMA_STRING, read_endpoint};
const Type type_socket = {"a socket's absolute path", SCHEMA_STRING, read_socket};
const Type type_server = {"an address, with or without a port", SCHEMA_STRING, read_server};
const Type type_host = {"a host name", SCHEMA_STRING, read_host};
const Type type_interface = {"an interface's name, of 15 characters at most", SCHEMA_STRING,
                             read_interface};
const Type type_route = {"\"default\" or an IP address", SCHEMA_STRING, read_route};
