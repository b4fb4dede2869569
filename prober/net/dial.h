/* prober/net/dial.h: makes a fresh connection to a host or a socket path, never blocking. */
#pragma once
#include "base/vector.h"
#include "prober/net/address.h"
#include "prober/net/lookup.h"

/* Takes the connected socket. It may run before the call that dials returns. A connection that
 * cannot be made finishes the attempt instead. */
typedef void (*DialDone)(Attempt *attempt, int fd, const Address *peer);

typedef struct Route {
    const char *address;
    bool tried;
    int fd; /* While it is connecting. */
} Route;

/* Zeroed means idle. */
typedef struct Dial {
    Attempt *attempt;
    const char *target; /* Borrowed until the dialling ends. */
    uint16_t port;      /* 0 for a path. */
    DialDone done;
    bool asks_first;

    Lookup lookup;
    char **addresses;
    VECTOR(Route) routes;
    bool ipv6_was_last;
    sd_event_source *timer;
    int error;
} Dial;

/* A caller that asks_first sends at once, and the handshake's last packet rides on what it sends.
 * That spares the server a wake-up. Before it waits for the answer it must acknowledge promptly
 * again, or a server that writes in pieces stalls for 40 ms. */
void dial_host(Dial *dial, Attempt *attempt, const char *host, uint16_t port, bool asks_first,
               DialDone done);
void dial_path(Dial *dial, Attempt *attempt, const char *path, DialDone done);
void dial_cancel(Dial *dial);
void socket_acknowledge_promptly(int fd, bool promptly);

/* What a socket's errno says about the target: a failure, a timeout, or nothing (an error). */
Outcome socket_error_outcome(int error);
void dial_report_failure(Attempt *attempt, const char *target, int error);
