/* cli/draft/protocol.h: probes that make a server answer. Connecting alone misses a frozen one,
 * since the kernel accepts the connection for it. */
#pragma once
#include "base/json.h"

/* A probe of a port, or with no port of the socket at host. It only connects if the protocol is
 * NULL, and is NULL itself if the protocol is unknown. The names are Monit's, in lower case. */
json_t *protocol_probe(const char *protocol, const char *host, const char *port);
