/* base/text.h: converts bytes from outside, above all so that they are fit to show. */
#pragma once
#include "base/macro.h"

/* Valid UTF-8 with no NUL: each byte that is neither becomes U+FFFD. For JSON and for storing. */
char *text_from_bytes(const void *data, size_t size);

/* One line that a terminal or log takes literally: whatever is not printable UTF-8 becomes \xNN. */
char *text_escape(const char *text);

/* Lower-case hexadecimal. */
char *text_hex(const void *data, size_t size);
/* What follows UTF-8's byte order mark, or the whole text if it has none. */
const char *text_skip_bom(const char *text);
/* Turns each %NN into its byte. */
char *text_percent_decode(const char *text, size_t size);
