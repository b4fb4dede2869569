/* core/report/seal.h: JSON that holds its own signature.
 *
 * The signature is on the second line, and covers the text without that line. That text is in a
 * canonical form, so a report also verifies after a tool or an editor has laid it out anew. */
#pragma once
#include "base/json.h"
#include "core/report/signature.h"

/* The body is an object with members, none of them called "signature". */
char *seal_report(const json_t *body, EVP_PKEY *key);

/* Returns the body, or NULL and the reason, which the caller frees. */
json_t *unseal_report(const char *text, size_t size, EVP_PKEY *key, char **ret_reason);
