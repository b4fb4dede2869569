#include "core/report/signature.h"

#include <openssl/pem.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

DEFINE_CLEANUP(BIO *, BIO_free);
DEFINE_CLEANUP(EVP_MD_CTX *, EVP_MD_CTX_free);

/* With a key of the right type, OpenSSL fails only for want of memory. */
static void require(bool done)
{
    if (!done)
        abort();
}

static int key_read(const char *path, bool private, EVP_PKEY **ret)
{
    _cleanup_(buffer_done) Buffer text = {0};

    int r = file_read(path, 64 * KIB, &text);
    if (r < 0)
        return r;

    /* The empty passphrase keeps OpenSSL from asking for one. */
    _cleanup_(BIO_freep) BIO *pem = BIO_new_mem_buf(buffer_text(&text), (int)text.size);
    _cleanup_key_ EVP_PKEY *key =
        (private ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY)(pem, NULL, NULL, (char *)"");
    if (!key || EVP_PKEY_get_id(key) != EVP_PKEY_ED25519)
        return -EBADMSG;
    *ret = TAKE_PTR(key);
    return 0;
}

int key_read_public(const char *path, EVP_PKEY **ret)
{
    return key_read(path, false, ret);
}

int key_read_private(const char *path, EVP_PKEY **ret)
{
    return key_read(path, true, ret);
}

static char *pem_text(BIO *pem)
{
    char *data;
    long size = BIO_get_mem_data(pem, &data);

    return xmemdup(data, size);
}

int key_ensure_private(const char *path, EVP_PKEY **ret)
{
    struct stat st;

    if (stat(path, &st) == 0)
        return st.st_mode & (S_IRWXG | S_IRWXO) ? -EPERM : key_read_private(path, ret);
    if (errno != ENOENT)
        return -errno;

    _cleanup_key_ EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    _cleanup_(BIO_freep) BIO *pem = BIO_new(BIO_s_mem());
    require(key && PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL) == 1);

    _cleanup_free_ char *text = pem_text(pem);
    int r = file_replace(path, text, strlen(text), 0600, true);
    if (r == 0)
        *ret = TAKE_PTR(key);
    return r;
}

const char *key_strerror(int error)
{
    if (error == -EPERM)
        return "others have access to it; if it is still secret, chmod 600 it, or else remove it";
    return error == -EBADMSG ? "it is not the right half of an Ed25519 key in PEM"
                             : strerror(-error);
}

char *key_public_pem(EVP_PKEY *key)
{
    _cleanup_(BIO_freep) BIO *pem = BIO_new(BIO_s_mem());

    require(PEM_write_bio_PUBKEY(pem, key) == 1);
    return pem_text(pem);
}

char *key_public_hex(EVP_PKEY *key)
{
    uint8_t raw[32];
    size_t size = sizeof raw;

    require(EVP_PKEY_get_raw_public_key(key, raw, &size) == 1);
    return text_hex(raw, size);
}

void signature_make(EVP_PKEY *key, const void *data, size_t size, uint8_t ret[SIGNATURE_SIZE])
{
    _cleanup_(EVP_MD_CTX_freep) EVP_MD_CTX *context = EVP_MD_CTX_new();

    require(context && EVP_DigestSignInit(context, NULL, NULL, NULL, key) == 1 &&
            EVP_DigestSign(context, ret, &(size_t){SIGNATURE_SIZE}, data, size) == 1);
}

bool signature_holds(EVP_PKEY *key, const void *data, size_t size, const void *signature,
                     size_t signature_size)
{
    _cleanup_(EVP_MD_CTX_freep) EVP_MD_CTX *context = EVP_MD_CTX_new();

    return context && EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) == 1 &&
           EVP_DigestVerify(context, signature, signature_size, data, size) == 1;
}
