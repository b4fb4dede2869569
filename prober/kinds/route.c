/* prober/kinds/route.c: the kernel has a usable route. No packet is sent. */
#include <net/if.h>
#include <netlink/route/route.h>

#include "prober/kinds/netlink.h"

DEFINE_CLEANUP(struct nl_msg *, nlmsg_free);
DEFINE_CLEANUP(struct nl_addr *, nl_addr_put);
DEFINE_CLEANUP(struct rtnl_route *, rtnl_route_put);

typedef struct Search {
    Attempt *attempt;
    bool wants_default;
    bool saw_dead_link;
} Search;

static void pass(Attempt *attempt, struct rtnl_nexthop *hop)
{
    struct nl_addr *gateway = rtnl_route_nh_get_gateway(hop);
    char name[IF_NAMESIZE], text[64];

    attempt_finish(attempt, OUTCOME_PASS, "%s%s on %s", gateway ? "via " : "direct",
                   gateway ? nl_addr2str(gateway, text, sizeof(text)) : "",
                   if_indextoname(rtnl_route_nh_get_ifindex(hop), name) ?: "an unknown interface");
}

/* Routes are looked at as they arrive and not kept: a router may have a million. */
static int on_route(struct nl_msg *message, void *userdata)
{
    _cleanup_(rtnl_route_putp) struct rtnl_route *route = NULL;
    const struct rtmsg *header = nlmsg_data(nlmsg_hdr(message));
    Search *search = userdata;

    if (search->wants_default && (header->rtm_dst_len != 0 || header->rtm_table != RT_TABLE_MAIN ||
                                  header->rtm_type != RTN_UNICAST))
        return NL_SKIP;
    if (rtnl_route_parse(nlmsg_hdr(message), &route) < 0)
        return NL_SKIP;

    for (int i = 0; i < rtnl_route_get_nnexthops(route); i++) {
        struct rtnl_nexthop *hop = rtnl_route_nexthop_n(route, i);

        if (!(rtnl_route_nh_get_flags(hop) & (RTNH_F_DEAD | RTNH_F_LINKDOWN))) {
            pass(search->attempt, hop);
            return NL_STOP;
        }
        search->saw_dead_link = true;
    }
    return NL_SKIP;
}

/* No route, and those of type unreachable, prohibit and blackhole, come back as these errors. */
static int on_error(struct sockaddr_nl *peer, struct nlmsgerr *answer, void *userdata)
{
    int error = -answer->error;

    return error == ENETUNREACH || error == EHOSTUNREACH || error == EACCES || error == EINVAL
               ? NL_SKIP
               : NL_STOP;
}

static int request_lookup(struct nl_sock *socket, const char *target)
{
    _cleanup_(nlmsg_freep) struct nl_msg *request = nlmsg_alloc_simple(RTM_GETROUTE, 0);
    _cleanup_(nl_addr_putp) struct nl_addr *address = NULL;

    int r = request ? nl_addr_parse(target, strchr(target, ':') ? AF_INET6 : AF_INET, &address)
                    : -NLE_NOMEM;
    if (r < 0)
        return r;

    struct rtmsg header = {.rtm_family = nl_addr_get_family(address),
                           .rtm_dst_len = nl_addr_get_len(address) * 8,
                           .rtm_flags = RTM_F_FIB_MATCH};
    return nlmsg_append(request, &header, sizeof(header), NLMSG_ALIGNTO)
               ?: nla_put_addr(request, RTA_DST, address) ?: nl_send_auto(socket, request);
}

static int ask(Attempt *attempt, struct nl_sock *socket)
{
    const char *target = attempt->spec->target;
    Search search = {attempt, .wants_default = strcasecmp(target, "default") == 0};

    nl_socket_disable_auto_ack(socket);
    nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_route, &search);
    nl_socket_modify_err_cb(socket, NL_CB_CUSTOM, on_error, NULL);
    int r = search.wants_default ? nl_rtgen_request(socket, RTM_GETROUTE, AF_UNSPEC, NLM_F_DUMP)
                                 : request_lookup(socket, target);
    if (r < 0 || (r = nl_recvmsgs_default(socket)) < 0)
        return r;

    attempt_finish(attempt, OUTCOME_FAIL, "%s %s%s%s", search.saw_dead_link ? "the" : "there is no",
                   search.wants_default ? "default route" : "route to ",
                   search.wants_default ? "" : target,
                   search.saw_dead_link ? " leads over a link with no carrier" : "");
    return 0;
}

static void route_start(Attempt *attempt)
{
    netlink_attempt(attempt, ask);
}

const KindOperations kind_route = {.start = route_start};
