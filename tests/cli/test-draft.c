/* Whatever text goes into a draft comes out of the loader unchanged. */
#include "base/buffer.h"
#include "base/strv.h"
#include "cli/draft/draft.h"
#include "tests/test.h"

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
