/* prober/net/lookup.h: asks c-ares for a host's addresses or a name's records, never blocking. */
#pragma once
#include "prober/net/records.h"
#include "prober/worker/attempt.h"

typedef struct Lookup Lookup;

/* Takes the answers, of which there is at least one. It may run before the lookup has been
 * started in full, and may start another. A lookup that fails finishes the attempt instead. */
typedef void (*LookupDone)(Lookup *lookup, char **answers);

/* Zeroed means idle. Everything here is borrowed until the lookup ends. */
struct Lookup {
    Attempt *attempt;
    const char *name;
    const RecordType *type;
    const char *server;
    LookupDone done;

    struct ares_channeldata *channel;
    sd_event_source *timer;
    usec_t ipv4_only_at;
    bool answered;
    int status;
    char **answers;
};

/* Addresses as text, best first, as a program would find them: a literal, the hosts file, DNS. */
void lookup_host(Lookup *lookup, Attempt *attempt, const char *name, LookupDone done);

/* Records, from DNS alone. server is ADDRESS:PORT,... or NULL for those in resolv.conf. */
void lookup_records(Lookup *lookup, Attempt *attempt, const char *name, const RecordType *type,
                    const char *server, LookupDone done);

void lookup_cancel(Lookup *lookup);
