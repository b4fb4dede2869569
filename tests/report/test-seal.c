#include <sys/stat.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "core/report/seal.h"
#include "tests/test.h"

static EVP_PKEY *make_key(const char *name)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", test_directory(), name);
    EVP_PKEY *key = NULL;

    ck_assert_int_eq(key_ensure_private(path, &key), 0);
    return key;
}

static json_t *make_body(void)
{
    return json_pack("{s[{ss ss}] sI}", "units", "id", "service:é\033", "status", "running", "seq",
                     (json_int_t)1 << 40);
}

/* Whether the text verifies; if so, it must say what was signed. */
static bool verifies(const char *text, size_t size, EVP_PKEY *key)
{
    _cleanup_free_ char *reason = NULL;
    _cleanup_(json_decrefp) json_t *signed_body = make_body();
    _cleanup_(json_decrefp) json_t *body = unseal_report(text, size, key, &reason);

    ck_assert(body ? json_equal(body, signed_body) : reason != NULL);
    return body;
}

TEST(a_key_is_kept_and_kept_private)
{
    _cleanup_free_ char *path = xasprintf("%s/key", test_directory());
    _cleanup_key_ EVP_PKEY *first = make_key("key"), *second = make_key("key"), *other = NULL;
    struct stat st;

    ck_assert_int_eq(EVP_PKEY_eq(first, second), 1);
    ck_assert(stat(path, &st) == 0 && (st.st_mode & 0777) == 0600);
    ck_assert_int_eq(key_read_public(path, &other), -EBADMSG);
    ck_assert_int_eq(chmod(path, 0640), 0);
    ck_assert_int_eq(key_ensure_private(path, &other), -EPERM);
}

TEST(the_layout_does_not_matter_but_the_key_does)
{
    _cleanup_key_ EVP_PKEY *key = make_key("key"), *other = make_key("other");
    _cleanup_(json_decrefp) json_t *body = make_body();
    _cleanup_free_ char *text = seal_report(body, key);
    _cleanup_(json_decrefp) json_t *parsed = json_loads(text, 0, NULL);
    _cleanup_free_ char *compact = json_dumps(parsed, JSON_COMPACT | JSON_ENSURE_ASCII);
    _cleanup_free_ char *saved = xasprintf("\xef\xbb\xbf%s\r\n\r\n", compact);
    _cleanup_free_ char *twice = xasprintf("{\"seq\": 1, %s", compact + 1);

    ck_assert(verifies(text, strlen(text), key));
    ck_assert(verifies(saved, strlen(saved), key));
    ck_assert(!verifies(twice, strlen(twice), key));
    ck_assert(!verifies(text, strlen(text), other));
    ck_assert(!verifies("", 0, key) && !verifies("[]", 2, key));
}

TEST(no_damaged_byte_changes_what_verifies)
{
    _cleanup_key_ EVP_PKEY *key = make_key("key");
    _cleanup_(json_decrefp) json_t *body = make_body();
    _cleanup_free_ char *text = seal_report(body, key);
    size_t size = strlen(text), refused = 0;
    Random random = {1};

    for (size_t i = 0; i < size; i++) {
        _cleanup_free_ uint8_t *damaged = xmemdup(text, size);

        damaged[i] ^= 1 << random_below(&random, 8);
        refused += !verifies((char *)damaged, size, key);
    }
    ck_assert_uint_gt(refused, size * 9 / 10);
}
