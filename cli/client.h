/* cli/client.h: asks the daemon. */
#pragma once
#include "cli/command.h"

/* Takes params, which may be NULL. Returns the status that the daemon gave, or EXIT_NO_DAEMON.
 * *ret is the result, which the caller owns; if it is NULL, the reason has been reported. */
ExitStatus client_call(const Invocation *invocation, const char *method, json_t *params,
                       json_t **ret);

/* The same, but a daemon that is not there, or goes away, is not reported. */
ExitStatus client_try(const Invocation *invocation, const char *method, json_t *params,
                      json_t **ret);

/* A whole command: prints the result as it came under --json, and otherwise through show. If show
 * is NULL, the result's "message" is printed. */
ExitStatus client_show(const Invocation *invocation, const char *method, json_t *params,
                       void (*show)(const Invocation *invocation, const json_t *result));
