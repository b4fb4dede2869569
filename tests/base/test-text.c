#include "base/json.h"
#include "base/text.h"
#include "tests/test.h"

TEST(escapes_what_a_terminal_would_obey)
{
    _cleanup_free_ char *line = text_escape("é\033[2J\n\xc2\x9b\xff");

    ck_assert_str_eq(line, "é\\x1b[2J\\x0a\\xc2\\x9b\\xff");
}

TEST(any_bytes_become_a_json_string)
{
    Random random = {1};

    for (int round = 0; round < 20000; round++) {
        uint64_t bytes = random_next(&random) | (random_next(&random) & 0x8080808080808080);
        _cleanup_free_ char *text = text_from_bytes(&bytes, sizeof bytes);
        _cleanup_(json_decrefp) json_t *string = json_string(text);

        if (!string)
            ck_abort_msg("round %d", round);
    }
}

TEST(percent_decoding_stops_at_the_size)
{
    _cleanup_free_ char *decoded = text_percent_decode("a%20%zz%41", 9);

    ck_assert_str_eq(decoded, "a %zz%4");
}
