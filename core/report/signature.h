/* core/report/signature.h: Ed25519 keys and signatures, in the forms the openssl command uses. */
#pragma once
#include <openssl/evp.h>

#include "base/macro.h"

enum {
    SIGNATURE_SIZE = 64
};

DEFINE_CLEANUP(EVP_PKEY *, EVP_PKEY_free);
#define _cleanup_key_ _cleanup_(EVP_PKEY_freep)

/* All three return -EBADMSG for a file that holds no such Ed25519 key in PEM. */
int key_read_public(const char *path, EVP_PKEY **ret);
int key_read_private(const char *path, EVP_PKEY **ret);
/* Creates a missing key. Returns -EPERM for one that others than its owner can get at. */
int key_ensure_private(const char *path, EVP_PKEY **ret);
const char *key_strerror(int error);

char *key_public_pem(EVP_PKEY *key);
/* The public key's 32 bytes in hexadecimal. */
char *key_public_hex(EVP_PKEY *key);

void signature_make(EVP_PKEY *key, const void *data, size_t size, uint8_t ret[SIGNATURE_SIZE]);
bool signature_holds(EVP_PKEY *key, const void *data, size_t size, const void *signature,
                     size_t signature_size);
