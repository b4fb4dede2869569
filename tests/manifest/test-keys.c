/* The table of keys against what is written about it. */
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/manifest/keys.h"
#include "tests/manifest/loading.h"

/* An entry opens a line with "*name:*". Some entry of that name gives the default. */
static void assert_documented(const char *page, const Key *keys)
{
    for (const Key *key = keys; key->name; key++) {
        _cleanup_free_ char *entry = xasprintf("*%s:* ", key->name);
        _cleanup_free_ char *fallback = xasprintf("*%s*", key->fallback ?: "");
        bool found = false;

        for (const char *at = page; (at = strstr(at + 1, entry));) {
            _cleanup_free_ char *text = xmemdup(at, strstr(at, "\n\n") - at);

            found |= strchr("\n\t", at[-1]) && (!key->fallback || strstr(text, fallback));
        }
        ck_assert_msg(found, "the manual lacks \"%s\" or its default", key->name);
        ck_assert_msg(endswith(key->help, "."), "\"%s\" has no help", key->name);
        STRV_FOREACH(choice, key->choices)
            ck_assert_msg(strstr(page, *choice), "the manual lacks \"%s\"", *choice);
        if (key->keys)
            assert_documented(page, key->keys);
    }
}

TEST(the_manual_has_every_key_and_default)
{
    _cleanup_(buffer_done) Buffer page = {0};

    ck_assert_int_eq(file_read(test_source_path("docs/planarian.yaml.5.scd"), MIB, &page), 0);
    assert_documented(buffer_text(&page), manifest_keys);
    assert_documented(buffer_text(&page), settings_keys);
}

TEST_LOOP(every_kind_has_its_key, PROBE_KIND_COUNT)
{
    const Key *probe_keys = key_find(manifest_keys->keys, "probes", 0)->keys;
    const Key *key = key_find(probe_keys, probe_kinds[_i].name, 0);

    ck_assert_msg(key && key->kinds == 1U << _i, "%s", probe_kinds[_i].name);
}
