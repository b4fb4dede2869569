/* tests/prober/test-secrets.c: what is blanked, and what is left alone. */
#include "base/alloc.h"
#include "base/strv.h"
#include "prober/secrets.h"
#include "tests/test.h"

static const struct {
    const char *name;
    ProbeSpec spec;
    const char *text, *wanted;
    bool cut_short;
} rows[] = {
    {"nothing secret",
     {.target = "http://me@host:80/a:b@c?page=1234"},
     "me 80 b 1234",
     "me 80 b 1234"},
    {"a token", {.token = "s3cret"}, "s3cret, s3cret and czNjcmV0", "***, *** and ***"},
    {"a login", {.username = "bob", .password = "hunter2"}, "Basic Ym9iOmh1bnRlcjI=", "Basic ***="},
    {"a URL's password",
     {.target = "https://bob:p%40ss@host/"},
     "p%40ss p@ss Ym9iOnBAc3M",
     "*** *** ***"},
    {"a proxy's password", {.proxy = "http://a:word@proxy:3128"}, "a:word@proxy", "a:***@proxy"},
    {"a query", {.target = "http://h/?a=bcde&api_key=abcd1234"}, "bcde abcd1234", "bcde ***"},
    {"headers",
     {.headers = STRV("Accept: text/html", "Authorization: Bearer abcdef")},
     "text/html abcdef",
     "text/html ***"},
    {"a Basic header",
     {.headers = STRV("authorization: basic Ym9iOmh1bnRlcjI=")},
     "hunter2",
     "***"},
    {"the environment",
     {.env = STRV("PGPASSWORD=swordfish", "PGUSER=postgres", "USE_AUTH=1")},
     "swordfish postgres 1",
     "*** postgres 1"},
    {"a command's URL",
     {.argv = STRV("sh", "-c", "curl ftp://a:first@x http://b:second@y")},
     "first second",
     "*** ***"},
    {"overlapping", {.password = "abcd", .token = "cdef"}, "xabcdefx", "x***x"},
    {"cut in the middle", {.token = "s3cret"}, "token s3cr", "token ***", true},
    {"only its first line", {.env = STRV("KEY=first\nsecond")}, "got first", "got ***"},
    {"not cut", {.token = "s3cret"}, "all is", "all is"},
};

TEST_LOOP(blanks_secrets, ELEMENTSOF(rows))
{
    _cleanup_strv_ char **secrets = secrets_collect(&rows[_i].spec);
    _cleanup_(buffer_done) Buffer text = {0};

    buffer_printf(&text, "%s", rows[_i].text);
    secrets_blank(secrets, &text, rows[_i].cut_short);
    ck_assert_msg(streq(text.data, rows[_i].wanted), "%s: got %s", rows[_i].name, text.data);
}
