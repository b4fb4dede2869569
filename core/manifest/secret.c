/* core/manifest/secret.c: reads the passwords, tokens and TLS files that probes cannot open. */
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "base/trust.h"
#include "core/manifest/keys.h"

#define SECRET_SIZE_MAX MIB

/* Judges a file's text, which it may trim. NULL if it is fit, else what is wrong. */
typedef const char *(*Judge)(Buffer *text);

/* Many probes may name one file. */
typedef struct Secret {
    char *id; /* The key and the path. */
    Buffer text;
    char *fault;
} Secret;

static const char *judge_secret(Buffer *text)
{
    size_t length = strcspn(buffer_text(text), "\r\n");

    if (length + strspn(buffer_text(text) + length, " \t\r\n") != text->size)
        return "holds more than one line of text; keep only the secret in it";
    buffer_truncate(text, length);
    buffer_consume(text, text_skip_bom(buffer_text(text)) - buffer_text(text));
    return text->size == 0 ? "is empty; write the secret into it" : NULL;
}

static BIO *open_text(const Buffer *text)
{
    return BIO_new_mem_buf(buffer_text(text), -1);
}

static const char *judge_certificate(Buffer *text)
{
    BIO *input = open_text(text);
    X509 *certificate = PEM_read_bio_X509_AUX(input, NULL, NULL, "");
    bool found = certificate;

    X509_free(certificate);
    BIO_free(input);
    return found ? NULL : "holds no PEM certificate; convert it with openssl x509";
}

static const char *judge_key(Buffer *text)
{
    BIO *input = open_text(text);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, NULL, ""); /* Never prompts. */
    bool found = key;

    EVP_PKEY_free(key);
    BIO_free(input);
    return found ? NULL : "holds no PEM key without a passphrase; convert it with openssl pkey";
}

static char *fetch(const char *path, Judge judge, Buffer *text)
{
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat st = {0};
    int r = fd < 0 || fstat(fd, &st) < 0 ? -errno : 0;

    if (r == 0 && !S_ISREG(st.st_mode))
        return xstrdup("is not a regular file; name one");
    if (r == 0 && trust_may_be_misled(path, fd))
        return xstrdup("another user could point at any file by a link; give a path without links");
    if (r == 0)
        r = fd_read_all(fd, SECRET_SIZE_MAX, text);
    if (r == -EFBIG)
        return xasprintf("is too large: the limit is %s", FORMAT_SIZE(SECRET_SIZE_MAX));
    if (r < 0)
        return xasprintf("cannot be read: %s; %s", strerror(-r),
                         r == -EACCES ? "run this as root" : "create it, or correct the path");

    const char *fault = judge(text);
    ERR_clear_error();
    return xstrdup(fault);
}

static bool read_file(const Value *value, Judge judge)
{
    Loader *loader = value->loader;

    /* What is no path may be the secret itself, so it is not quoted. */
    if (*value->text != '/' || strlen(value->text) >= PATH_MAX)
        return false;
    if (loader->portable)
        return value_set(value, "");

    _cleanup_free_ char *id = xasprintf("%s %s", value->key->name, value->text);
    Secret *secret = map_get(&loader->secrets, id);
    if (!secret) {
        secret = new0(Secret, 1);
        secret->id = TAKE_PTR(id);
        secret->fault = fetch(value->text, judge, &secret->text);
        map_put(&loader->secrets, secret);
    }

    if (secret->fault)
        value_mistake(value, "names %s, which %s", value->text, secret->fault);
    else if (loader_charge(loader, value->node, secret->text.size))
        value_set(value, buffer_text(&secret->text));
    return true;
}

static bool read_secret_file(const Value *value)
{
    return read_file(value, judge_secret);
}

static bool read_certificate_file(const Value *value)
{
    return read_file(value, judge_certificate);
}

static bool read_key_file(const Value *value)
{
    return read_file(value, judge_key);
}

#define FILE_TYPE(read)                                                         \
    {                                                                           \
        "the absolute path of a file", "{'type':'string','pattern':'^/'}", read \
    }

const Type type_secret_file = FILE_TYPE(read_secret_file);
const Type type_certificate_file = FILE_TYPE(read_certificate_file);
const Type type_key_file = FILE_TYPE(read_key_file);

static void secret_free(void *entry)
{
    Secret *secret = entry;

    free(secret->id);
    free(secret->fault);
    buffer_done(&secret->text);
    free(secret);
}

void secrets_forget(Loader *loader)
{
    map_clear(&loader->secrets, secret_free);
}
