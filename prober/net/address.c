#include "prober/net/address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include "base/alloc.h"
#include "base/parse.h"

int address_from_literal(const char *text, uint16_t port, Address *ret)
{
    struct addrinfo *found;

    *ret = (Address){.in = {AF_INET, htons(port)}, .size = sizeof ret->in};
    if (inet_pton(AF_INET, text, &ret->in.sin_addr) == 1)
        return 0;

    /* Unlike inet_pton(), this knows zones, as in fe80::1%eth0. */
    if (getaddrinfo(text, NULL, &(struct addrinfo){AI_NUMERICHOST, AF_INET6}, &found) != 0)
        return -EINVAL;
    memcpy(&ret->in6, found->ai_addr, sizeof ret->in6);
    freeaddrinfo(found);
    ret->in6.sin6_port = htons(port);
    ret->size = sizeof ret->in6;
    return 0;
}

int address_from_path(const char *path, Address *ret)
{
    size_t length = strlen(path);

    if (length >= sizeof ret->un.sun_path)
        return -ENAMETOOLONG;
    *ret = (Address){.un = {AF_UNIX}, .size = offsetof(struct sockaddr_un, sun_path) + length};
    memcpy(ret->un.sun_path, path, length);
    if (*path == '@')
        ret->un.sun_path[0] = '\0';
    return 0;
}

int endpoint_split(const char *text, char **host, uint16_t *port)
{
    bool bracketed = *text == '[';
    const char *start = text + bracketed, *end = strchrnul(start, bracketed ? ']' : ':');
    uint64_t number;

    if (bracketed && !*end)
        return -EINVAL;
    if (!bracketed && *end && strchr(end + 1, ':'))
        end += strlen(end); /* A bare IPv6 address. */

    const char *rest = end + bracketed;
    if (end == start)
        return -EINVAL;
    if (*rest) {
        if (*rest != ':' || parse_u64(rest + 1, &number) < 0 || number == 0 || number > UINT16_MAX)
            return -EINVAL;
        *port = number;
    }
    *host = xmemdup(start, end - start);
    return 0;
}

char *endpoint_join(const char *host, uint16_t port)
{
    return xasprintf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}
