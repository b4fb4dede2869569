/* core/api/protocol.h: what both ends of the socket agree on.
 *
 * A client sends one line, {"method": …, "params": {…}}. The daemon sends blank lines while it
 * works, then {"exit": STATUS} and the result on a line each, or {"exit": STATUS, "error": …}
 * alone, and hangs up. */
#pragma once
#include "base/time-util.h"

#define API_KEEPALIVE (5 * USEC_PER_SEC)

/* Both take a path of any length, and return 0 or negative errno. */
int api_socket_bind(int fd, const char *path);
int api_socket_connect(int fd, const char *path);
