/* prober/secrets.c: finds the credentials in a spec, and blanks them. */
#include "prober/secrets.h"

#include <ctype.h>
#include <openssl/evp.h>

#include "base/alloc.h"
#include "base/strv.h"

/* Below this, a value whose name only suggests a secret would blank out harmless text. */
enum {
    GUESS_LENGTH_MIN = 4
};

static void add(char ***secrets, const char *secret)
{
    if (!isempty(secret) && !strv_contains(*secrets, secret))
        strv_add(secrets, secret);
}

/* Without its padding, which not everyone repeats. */
static void add_base64(char ***secrets, const char *text)
{
    size_t length = strlen(text);
    _cleanup_free_ char *encoded = xmalloc(length / 3 * 4 + 5);

    EVP_EncodeBlock((uint8_t *)encoded, (const uint8_t *)text, (int)length);
    encoded[strcspn(encoded, "=")] = '\0';
    add(secrets, encoded);
}

static void add_Secret(char ***secrets, const char *secret)
{
    add(secrets, secret);
    if (secret && strlen(secret) >= GUESS_LENGTH_MIN)
        add_base64(secrets, secret);
}

static void add_login(char ***secrets, const char *user, const char *password)
{
    _cleanup_free_ char *pair = xasprintf("%s:%s", user, password);

    add_Secret(secrets, password);
    add_base64(secrets, pair);
}

static void add_from_basic(char ***secrets, const char *encoded)
{
    _cleanup_free_ char *pair = xcalloc(strlen(encoded) + 1, 1);

    if (EVP_DecodeBlock((uint8_t *)pair, (const uint8_t *)encoded, (int)strlen(encoded)) > 0 &&
        strchr(pair, ':'))
        add(secrets, strchr(pair, ':') + 1);
}

static char *percent_decode(const char *text)
{
    char *decoded = xstrdup(text), *out = decoded;

    for (; *text; text++) {
        if (*text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2])) {
            *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else
            *out++ = *text;
    }
    *out = '\0';
    return decoded;
}

bool name_suggests_secret(const char *name)
{
    char **hints = STRV("auth", "cookie", "credential", "key", "pass", "pwd", "secret", "token",
                        "signature", "session");

    STRV_FOREACH(hint, hints)
        if (strcasestr(name, *hint))
            return true;
    return false;
}

/* Returns the value of "NAME=value" or "Name: value" if the name suggests a credential. */
static const char *credential_in(const char *pair)
{
    size_t length = strcspn(pair, "=:");
    _cleanup_free_ char *name = xmemdup(pair, length);
    const char *value = pair + length + (pair[length] != '\0');

    value += strspn(value, " \t");
    return name_suggests_secret(name) && strlen(value) >= GUESS_LENGTH_MIN ? value : NULL;
}

static void add_from_authority(char ***secrets, const char *start)
{
    _cleanup_free_ char *user = xmemdup(start, strcspn(start, "/?# \t\n"));
    char *at = strrchr(user, '@'), *colon = strchr(user, ':');

    if (!at || !colon || colon > at)
        return;
    *at = *colon = '\0';

    _cleanup_free_ char *name = percent_decode(user), *password = percent_decode(colon + 1);
    add(secrets, colon + 1);
    add_login(secrets, name, password);
}

/* The passwords and credential-like parameters of the URLs in the text. */
static void add_from_urls(char ***secrets, const char *text)
{
    for (const char *url = text; url && (url = strstr(url, "://"));) {
        url += strlen("://");
        add_from_authority(secrets, url);

        _cleanup_free_ char *rest = xmemdup(url, strcspn(url, "# \t\n'\""));
        _cleanup_strv_ char **parameters = strv_split(strchrnul(rest, '?'), "?&");
        STRV_FOREACH(parameter, parameters) {
            _cleanup_free_ char *decoded = percent_decode(*parameter);

            add(secrets, credential_in(*parameter));
            add(secrets, credential_in(decoded));
        }
        url += strlen(rest);
    }
}

static void add_from_pairs(char ***secrets, char *const *pairs)
{
    STRV_FOREACH(pair, pairs) {
        const char *value = credential_in(*pair);

        add_from_urls(secrets, *pair);
        if (!value)
            continue;
        add_Secret(secrets, value);

        const char *last_word = strrchr(value, ' '); /* After a scheme such as Bearer. */
        if (last_word && strlen(last_word + 1) >= GUESS_LENGTH_MIN)
            add(secrets, last_word + 1);
        if (last_word && strncasecmp(value, "Basic ", strlen("Basic ")) == 0)
            add_from_basic(secrets, last_word + 1);
    }
}

char **secrets_collect(const ProbeSpec *spec)
{
    char **secrets = NULL;

#define add_Text(...)
#define add_List(...)
#define add_Number(...)
#define add_Flag(...)
#define add_Amount(...)
#define AS_ADD(type, name) add_##type(&secrets, spec->name);
    PROBE_FIELDS(AS_ADD)
    if (spec->password)
        add_login(&secrets, spec->username ?: "", spec->password);
    add_from_urls(&secrets, spec->target);
    add_from_urls(&secrets, spec->proxy);
    STRV_FOREACH(word, spec->argv)
        add_from_urls(&secrets, *word);
    add_from_pairs(&secrets, spec->headers);
    add_from_pairs(&secrets, spec->env);
    return secrets;
}

static void mark(const char *secret, const Buffer *text, bool cut_short, bool *hidden)
{
    const char *end = text->data + text->size;
    size_t length = strlen(secret), start_min = cut_short ? 1 : GUESS_LENGTH_MIN;

    for (const char *at = text->data; (at = memmem(at, end - at, secret, length)); at += length)
        memset(hidden + (at - text->data), true, length);
    for (size_t n = MIN(length - 1, text->size); n >= start_min; n--)
        if (memcmp(end - n, secret, n) == 0) {
            memset(hidden + text->size - n, true, n);
            break;
        }
}

/* All are marked before any is replaced, since one secret may overlap another. */
void secrets_blank(char *const *secrets, Buffer *text, bool cut_short)
{
    if (!secrets || text->size == 0)
        return;

    _cleanup_free_ bool *hidden = new0(bool, text->size);
    Buffer blanked = {0};

    STRV_FOREACH(secret, secrets)
        mark(*secret, text, cut_short, hidden);
    for (size_t start = 0, end = 0; start < text->size; start = end) {
        while (end < text->size && hidden[end] == hidden[start])
            end++;
        if (hidden[start])
            buffer_append(&blanked, "***", 3);
        else
            buffer_append(&blanked, text->data + start, end - start);
    }
    buffer_done(text);
    *text = blanked;
}
