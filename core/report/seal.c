#include "core/report/seal.h"

#include "base/alloc.h"
#include "base/text.h"

enum {
    BASE64_LENGTH = (SIGNATURE_SIZE + 2) / 3 * 4
};

static char *canonical_text(const json_t *body)
{
    _cleanup_free_ char *text =
        json_dumps(body, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_ENSURE_ASCII);

    return xasprintf("%s\n", text);
}

char *seal_report(const json_t *body, EVP_PKEY *key)
{
    _cleanup_free_ char *text = canonical_text(body);
    uint8_t signature[SIGNATURE_SIZE], base64[BASE64_LENGTH + 1];

    signature_make(key, text, strlen(text), signature);
    EVP_EncodeBlock(base64, signature, sizeof signature);
    return xasprintf("{\n  \"signature\": \"%s\",%s", base64, text + strlen("{"));
}

json_t *unseal_report(const char *text, size_t size, EVP_PKEY *key, char **ret_reason)
{
    size_t mark = text_skip_bom(text) - text;
    uint8_t signature[BASE64_LENGTH];
    json_error_t error;

    /* With a member given twice, another reader might not see the one that was verified. */
    _cleanup_(json_decrefp) json_t *body =
        json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &error);
    if (!body) {
        *ret_reason = xasprintf("it is not JSON: line %d: %s", error.line, error.text);
        return NULL;
    }

    const char *base64 = json_get_string(body, "signature");
    if (!base64 || strlen(base64) != BASE64_LENGTH ||
        EVP_DecodeBlock(signature, (const uint8_t *)base64, BASE64_LENGTH) < SIGNATURE_SIZE) {
        *ret_reason = xstrdup("it holds no signature");
        return NULL;
    }

    json_object_del(body, "signature");
    _cleanup_free_ char *signed_text = canonical_text(body);
    if (!signature_holds(key, signed_text, strlen(signed_text), signature, SIGNATURE_SIZE)) {
        *ret_reason = xstrdup("it was altered, or signed with another key");
        return NULL;
    }
    return TAKE_PTR(body);
}
