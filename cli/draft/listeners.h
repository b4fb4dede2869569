/* cli/draft/listeners.h: the TCP ports that systemd's units listen on. Only root sees them all. */
#pragma once
#include <netinet/in.h>

#include "base/vector.h"

typedef struct Listener {
    unsigned long inode;
    char host[INET6_ADDRSTRLEN]; /* Where to connect: loopback for a wildcard. */
    unsigned port;
    char *unit; /* Both are NULL if no unit's process holds it. */
    char *program;
} Listener;

typedef VECTOR(Listener) Listeners;

/* In order of port, IPv4 first. */
void listeners_find(Listeners *listeners);
void listeners_done(Listeners *listeners);
