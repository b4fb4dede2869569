/* Fuzzes health reports, one a line: the signature, and a witness's memory of those before. */
#include "core/report/seal.h"
#include "core/report/witness.h"
#include "tests/fuzz/fuzz.h"

static void sow(Seedbed *bed)
{
    sow_files(bed, "tests/fuzz/seeds/report*");
    sow_quoted_words(bed, "core/report/{seal,witness}.c", "json_", "\"");
}

static EVP_PKEY *key(void)
{
    static const uint8_t secret[32] = {1};
    static EVP_PKEY *made;

    if (!made)
        made = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, secret, sizeof secret);
    return made;
}

/* Returns whether it continues what the witness has seen. */
static bool hear(json_t *memory, const char *line)
{
    _cleanup_free_ char *reason = NULL;
    json_auto_t *forged = unseal_report(line, strlen(line), key(), &reason);
    json_auto_t *body = json_loads(line, 0, NULL);

    assert(!forged && reason);
    if (json_object_size(body) == 0 || json_object_get(body, "signature"))
        return false;

    _cleanup_free_ char *sealed = seal_report(body, key());
    json_auto_t *report = unseal_report(sealed, strlen(sealed), key(), &reason);
    assert(json_equal(report, body));
    return witness_hear(memory, report) == TESTIMONY_CONTINUES;
}

static bool run(const char *data, size_t size)
{
    _cleanup_free_ char *text = xmemdup(data, size);
    json_auto_t *memory = json_object();
    bool continued = false;

    for (char *rest = text; rest;)
        continued |= hear(memory, strsep(&rest, "\n"));
    return continued;
}

const Target target_report = {"report", sow, run, .is_text = true};
