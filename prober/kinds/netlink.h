/* prober/kinds/netlink.h: libnl as the link and route kinds use it. */
#pragma once
#include <netlink/netlink.h>
#include <netlink/route/link.h>

#include "prober/worker/attempt.h"

DEFINE_CLEANUP(struct nl_sock *, nl_socket_free);
DEFINE_CLEANUP(struct rtnl_link *, rtnl_link_put);

/* Lends ask a routing socket. It gives a verdict, or returns libnl's error. */
static inline void netlink_attempt(Attempt *attempt, int (*ask)(Attempt *, struct nl_sock *))
{
    _cleanup_(nl_socket_freep) struct nl_sock *socket = nl_socket_alloc();
    int r = socket ? nl_connect(socket, NETLINK_ROUTE) : -NLE_NOMEM;

    if (r == 0)
        r = ask(attempt, socket);
    if (r < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "cannot ask the kernel: %s", nl_geterror(r));
}
