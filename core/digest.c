#include "core/digest.h"

#include <openssl/sha.h>

#include "base/text.h"

char *digest_hex(const void *data, size_t size)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    return text_hex(SHA256(data, size, digest), sizeof digest);
}
