/* The parsers under the network kinds. */
#include "base/alloc.h"
#include "base/strv.h"
#include "prober/net/address.h"
#include "prober/net/json-check.h"
#include "prober/net/records.h"
#include "tests/test.h"

static const struct {
    const char *text;
    const char *host; /* NULL: refused. */
    uint16_t port;
} endpoints[] = {
    {"db:5432", "db", 5432},
    {"db", "db", 53},
    {"[::1]:80", "::1", 80},
    {"[::1]", "::1", 53},
    {"::1", "::1", 53},
    {"db:"},
    {"db:0"},
    {"db:65536"},
    {"db:http"},
    {":80"},
    {"[::1"},
    {"[::1]80"},
    {""},
};

TEST_LOOP(splits_endpoints, ELEMENTSOF(endpoints))
{
    _cleanup_free_ char *host = NULL;
    uint16_t port = 53;

    ck_assert_int_eq(endpoint_split(endpoints[_i].text, &host, &port),
                     endpoints[_i].host ? 0 : -EINVAL);
    ck_assert_pstr_eq(host, endpoints[_i].host);
    ck_assert_int_eq(port, endpoints[_i].port ?: 53);
}

TEST(follows_json_pointers)
{
    json_auto_t *document = json_loads("{\"a\": [4, 5], \"\": 6, \"m~/n\": 7, \"~1\": 8}", 0, NULL);

    ck_assert_ptr_eq(json_pointer_get(document, ""), document);
    ck_assert_int_eq(json_integer_value(json_pointer_get(document, "/a/1")), 5);
    ck_assert_int_eq(json_integer_value(json_pointer_get(document, "/")), 6);
    ck_assert_int_eq(json_integer_value(json_pointer_get(document, "/m~0~1n")), 7);
    ck_assert_int_eq(json_integer_value(json_pointer_get(document, "/~01")), 8);
    STRV_FOREACH(pointer, STRV("a", "/a/2", "/a/-", "/a/1/b", "/b/c", "/~"))
        ck_assert_ptr_null(json_pointer_get(document, *pointer));
}

/* "a MX": an alias, which is passed over, then the record "10 m.a". */
static const uint8_t answer[] = "\0\1\x81\x80\0\1\0\2\0\0\0\0"
                                "\1a\0\0\x0f\0\1"
                                "\xc0\x0c\0\5\0\1\0\0\0\0\0\2\xc0\x0c"
                                "\xc0\x0c\0\x0f\0\1\0\0\0\0\0\6\0\x0a\1m\xc0\x0c";

TEST_LOOP(reads_only_a_whole_answer, sizeof answer)
{
    _cleanup_free_ uint8_t *message = xmemdup(answer, _i);
    _cleanup_strv_ char **list = NULL;
    bool whole = _i == sizeof answer - 1;

    ck_assert_int_eq(records_parse(message, _i, record_type_find("mx"), &list),
                     whole ? 0 : -EBADMSG);
    ck_assert(!whole || strv_equal(list, STRV("10 m.a")));
}

TEST_LOOP(a_damaged_answer_yields_lines_or_an_error, 20)
{
    Random random = {_i};

    for (int round = 0; round < 500; round++) {
        _cleanup_free_ uint8_t *message = xmemdup(answer, sizeof answer - 1);
        _cleanup_strv_ char **list = NULL;

        for (int i = 0; i < 3; i++)
            message[random_below(&random, sizeof answer - 1)] = random_below(&random, 256);

        int r = records_parse(message, sizeof answer - 1, record_type_find("MX"), &list);
        ck_assert(r == 0 || r == -EBADMSG);
        STRV_FOREACH(line, list)
            ck_assert_ptr_null(strchr(*line, '\n'));
    }
}
