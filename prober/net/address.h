/* prober/net/address.h: socket addresses, to and from text. Errors are negative errno. */
#pragma once
#include <netinet/in.h>
#include <sys/un.h>

#include "base/macro.h"

typedef struct Address {
    union {
        struct sockaddr any;
        struct sockaddr_in in;
        struct sockaddr_in6 in6;
        struct sockaddr_un un;
    };
    socklen_t size;
} Address;

/* An IPv4 or IPv6 literal; -EINVAL for a name. */
int address_from_literal(const char *text, uint16_t port, Address *ret);
/* A path, or "@" and an abstract name. */
int address_from_path(const char *path, Address *ret);

/* Splits HOST:PORT or [HOST]:PORT. *port is left alone if there is none. The caller frees *host. */
int endpoint_split(const char *text, char **host, uint16_t *port);
char *endpoint_join(const char *host, uint16_t port);
