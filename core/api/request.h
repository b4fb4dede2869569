/* core/api/request.h: one request on the socket, as its handler sees it. */
#pragma once
#include "base/buffer.h"
#include "base/json.h"
#include "core/daemon/daemon.h"

/* A handler answers exactly once, at once or later, and that frees the request. It stays valid
 * until then, even if its client has gone. */
typedef struct Request {
    Daemon *daemon;
    Actor actor;
    json_t *params; /* May be NULL. */
} Request;

/* Takes the result, an object. The status becomes the command's own. */
void request_reply(Request *request, ExitStatus status, json_t *result);
/* The same, for a result that is text already. answer_append() takes a value and adds it to such.
 */
void request_reply_with_text(Request *request, ExitStatus status, const Buffer *result);
void answer_append(Buffer *text, json_t *value);
/* As request_reply(), once all that has been recorded is durable; if that fails, the client is told
 * so. */
void request_reply_durably(Request *request, ExitStatus status, json_t *result);
void request_fail(Request *request, ExitStatus status, const char *format, ...) _printf_(3, 4);

/* Counts the request against its user's share of the journal. On false, it has been answered. */
bool request_may_record(Request *request);

/* A result that is only a sentence for people. */
#define json_message(...) json_pack("{s:o}", "message", json_textf(__VA_ARGS__))

/* The unit that the caller means by that name: its id, the caller's own instance, the id without
 * "service:", or its systemd unit. NULL if there is none. */
Unit *request_find_unit(const Request *request, const char *name);
/* The one in the "unit" parameter. On NULL, the request has been answered. */
Unit *request_unit(Request *request);

/* Output, details, paths and history are for administrators and the unit's own user. */
bool actor_may_inspect(const Actor *actor, const Unit *unit);
