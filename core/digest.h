/* core/digest.h: SHA-256, in hexadecimal. */
#pragma once
#include <stddef.h>

char *digest_hex(const void *data, size_t size);
