/* Whatever text goes into a draft comes out of the loader unchanged. */
#include "base/buffer.h"
#include "base/strv.h"
#include "cli/draft/draft.h"
#include "tests/manifest/loading.h"

static char *random_text(Random *random)
{
    static const char *const pieces[] = {
        "a", "1", " ", "\t", "\n",   "\r",  "'",    "\"", "\\", ":",   "#", "-",
        "?", ",", "[", "]",  "{",    "}",   "&",    "*",  "!",  "|",   ">", "%",
        "@", "`", "~", "<<", "null", "yes", "\x1b", "é",  "=",  "---",
    };
    Buffer text = {0};

    for (uint64_t n = random_below(random, 5); n > 0; n--)
        buffer_printf(&text, "%s", pieces[random_below(random, ELEMENTSOF(pieces))]);
    return buffer_take(&text);
}

TEST_LOOP(text_reads_back_as_it_was_written, 10)
{
    Random random = {_i};

    for (int round = 0; round < 300; round++) {
        _cleanup_free_ char *text = random_text(&random), *fault = NULL;
        json_auto_t *unit = json_pack("{ss ss s{s{s[ss]}}}", "#", text, "description", text,
                                      "probes", "p", "command", "env", text);
        _cleanup_(config_freep) Config *config = draft_load_unit(unit, &fault);

        ck_assert_msg(config, "[%s]: %s", text, fault);
        ck_assert_str_eq(config->units.items[0].description, text);
        ck_assert(strv_equal(config->units.items[0].probes.items[0].spec->argv, STRV("env", text)));
    }
}

TEST_LOOP(any_text_makes_a_name_of_its_own, 10)
{
    json_auto_t *unit = json_object();
    Random random = {_i};

    for (int round = 0; round < 100; round++) {
        _cleanup_free_ char *text = random_text(&random);
        draft_add_probe(unit, text, json_pack("{ss}", "tcp", "h:1"));
    }
    ck_assert_uint_eq(json_object_size(json_object_get(unit, "probes")), 100);
    ck_assert_pstr_eq(draft_unit_fault(unit), NULL);
}

static const struct {
    const char *probe;
    bool fit;
} probes[] = {
    {"{\"http\": \"http://h/?page=first\", \"proxy\": \"http://p:1\"}", true},
    {"{\"http\": \"http://h\", \"proxy\": \"http://a:hunter2@p:1\"}", false},
    {"{\"http\": \"http://a:hunter2@h\"}", false},
    {"{\"http\": \"http://h/?api_key=hunter2\"}", false},
};

TEST_LOOP(a_probe_that_would_print_a_secret_is_unfit, ELEMENTSOF(probes))
{
    json_auto_t *probe = json_loads(probes[_i].probe, 0, NULL);
    _cleanup_free_ char *fault = draft_probe_fault(probe);

    ck_assert_pstr_eq(fault, probes[_i].fit ? NULL : "a URL in it holds a secret; copy it by hand");
}

TEST(a_secret_in_a_file_is_not_printed)
{
    json_auto_t *probe = json_pack("{ss ss ss}", "http", "http://h", "username", "a",
                                   "password_file", put_file("password", "hunter2"));

    ck_assert_pstr_eq(draft_probe_fault(probe), NULL);
}
