/* prober/kinds/link.c: an interface is up, and has a carrier and an address. */
#include <linux/if.h>
#include <netlink/route/addr.h>

#include "prober/kinds/netlink.h"

DEFINE_CLEANUP(struct nl_cache *, nl_cache_free);

/* A link-local address comes by itself, and so shows nothing. */
static struct nl_addr *find_address(struct nl_cache *addresses, int index)
{
    for (struct nl_object *item = nl_cache_get_first(addresses); item;
         item = nl_cache_get_next(item)) {
        struct rtnl_addr *address = (struct rtnl_addr *)item;

        if (rtnl_addr_get_ifindex(address) == index &&
            rtnl_addr_get_scope(address) != RT_SCOPE_LINK &&
            !(rtnl_addr_get_flags(address) & IFA_F_DADFAILED))
            return rtnl_addr_get_local(address);
    }
    return NULL;
}

static int judge_address(Attempt *attempt, struct nl_sock *socket, struct rtnl_link *link)
{
    _cleanup_(nl_cache_freep) struct nl_cache *addresses = NULL;
    const char *name = attempt->spec->target;
    char text[64];

    int r = rtnl_addr_alloc_cache(socket, &addresses);
    if (r < 0)
        return r;

    struct nl_addr *address = find_address(addresses, rtnl_link_get_ifindex(link));
    if (address)
        attempt_finish(attempt, OUTCOME_PASS, "%s is up with %s", name,
                       nl_addr2str(address, text, sizeof(text)));
    else if (rtnl_link_get_master(link) > 0)
        attempt_finish(attempt, OUTCOME_PASS, "%s is up, as part of a bridge or bond", name);
    else
        attempt_finish(attempt, OUTCOME_FAIL, "%s has no address", name);
    return 0;
}

static int ask(Attempt *attempt, struct nl_sock *socket)
{
    _cleanup_(rtnl_link_putp) struct rtnl_link *link = NULL;
    const char *name = attempt->spec->target;

    int r = rtnl_link_get_kernel(socket, 0, name, &link);
    if (r == -NLE_NODEV || r == -NLE_OBJ_NOTFOUND)
        attempt_finish(attempt, OUTCOME_FAIL, "there is no interface %s", name);
    else if (r < 0)
        return r;
    else if (!(rtnl_link_get_flags(link) & IFF_UP))
        attempt_finish(attempt, OUTCOME_FAIL, "%s is down", name);
    else if (!rtnl_link_get_carrier(link) || rtnl_link_get_operstate(link) == IF_OPER_DORMANT)
        attempt_finish(attempt, OUTCOME_FAIL, "%s has no carrier", name);
    else
        return judge_address(attempt, socket, link);
    return 0;
}

static void link_start(Attempt *attempt)
{
    netlink_attempt(attempt, ask);
}

const KindOperations kind_link = {.start = link_start};
