/* prober/net/json-check.h: judges a body by the values that a probe's "json" key asks for. */
#pragma once
#include "base/json.h"
#include "prober/worker/attempt.h"

/* The value that an RFC 6901 pointer names, borrowed from the document, or NULL. */
json_t *json_pointer_get(json_t *document, const char *pointer);

/* Returns true if attempt->output has the values; otherwise the attempt has been finished. */
bool json_check_output(Attempt *attempt);
