/* The dns kind: resolves a name as programs would, or asks for records. Each answer is a line. */
#include <arpa/nameser.h>

#include "base/alloc.h"
#include "base/strv.h"
#include "prober/net/address.h"
#include "prober/net/lookup.h"

typedef struct Dns {
    Lookup lookup;
    const RecordType *type;
    char *server_host;
    uint16_t server_port;
    char *server;
} Dns;

static void on_answers(Lookup *lookup, char **answers)
{
    _cleanup_strv_ char **owned = answers;
    _cleanup_free_ char *summary = strv_join(owned, ", ");
    Attempt *attempt = lookup->attempt;

    STRV_FOREACH(answer, owned) {
        attempt_keep(attempt, *answer, strlen(*answer));
        attempt_keep(attempt, "\n", 1);
    }
    if (attempt_judge_output(attempt))
        attempt_finish(attempt, OUTCOME_PASS, "%s", summary);
}

static void on_server_found(Lookup *lookup, char **addresses)
{
    Dns *dns = CONTAINER_OF(lookup, Dns, lookup);

    STRV_FOREACH(address, addresses) {
        _cleanup_free_ char *bare = *address;

        *address = endpoint_join(bare, dns->server_port);
    }
    dns->server = strv_join(addresses, ",");
    strv_free(addresses);
    lookup_records(lookup, lookup->attempt, lookup->attempt->spec->target, dns->type, dns->server,
                   on_answers);
}

static void dns_start(Attempt *attempt)
{
    const ProbeSpec *spec = attempt->spec;
    Dns *dns = attempt->state = new0(Dns, 1);

    dns->type = record_type_find(spec->type ?: "A");
    dns->server_port = NS_DEFAULTPORT;
    if (!dns->type)
        attempt_finish(attempt, OUTCOME_ERROR, "records of type %s are not supported", spec->type);
    else if (spec->server && endpoint_split(spec->server, &dns->server_host, &dns->server_port) < 0)
        attempt_finish(attempt, OUTCOME_ERROR, "the server %s is not HOST[:PORT]", spec->server);
    else if (spec->server)
        lookup_host(&dns->lookup, attempt, dns->server_host, on_server_found);
    else if (spec->type)
        lookup_records(&dns->lookup, attempt, spec->target, dns->type, NULL, on_answers);
    else
        lookup_host(&dns->lookup, attempt, spec->target, on_answers);
}

static void dns_release(Attempt *attempt)
{
    _cleanup_free_ Dns *dns = attempt->state;

    lookup_cancel(&dns->lookup);
    free(dns->server_host);
    free(dns->server);
}

const KindOperations kind_dns = {dns_start, dns_release};
