#include "base/parse.h"
#include "tests/test.h"

static const struct {
    int (*parse)(const char *, uint64_t *);
    const char *text;
    int result;
    uint64_t value;
} rows[] = {
    {parse_duration, "500ms", 0, 500000},
    {parse_duration, "2", 0, 2000000},
    {parse_duration, "1min 30s", 0, 90000000},
    {parse_duration, "1h30m", 0, 5400000000},
    {parse_duration, " 0.1 S ", 0, 100000},
    {parse_duration, "14 days", 0, 14 * USEC_PER_DAY},
    {parse_duration, "5M", -EINVAL},
    {parse_duration, "", -EINVAL},
    {parse_duration, "-1s", -EINVAL},
    {parse_duration, "1,5s", -EINVAL},
    {parse_duration, "1e3", -EINVAL},
    {parse_duration, "101y", -ERANGE},
    {parse_size, "64KiB", 0, 65536},
    {parse_size, "1.5 gb", 0, 1500000000},
    {parse_size, "1 2", -EINVAL},
    {parse_size, "99999999T", -ERANGE},
    {parse_u64, "+1", -EINVAL},
    {parse_u64, "18446744073709551616", -ERANGE},
};

TEST_LOOP(reads_quantities, ELEMENTSOF(rows))
{
    uint64_t value = 0;

    ck_assert_int_eq(rows[_i].parse(rows[_i].text, &value), rows[_i].result);
    if (rows[_i].result == 0)
        ck_assert_uint_eq(value, rows[_i].value);
}

TEST(writes_quantities)
{
    ck_assert(streq(FORMAT_DURATION(0), "0s"));
    ck_assert(streq(FORMAT_DURATION(250000), "250ms"));
    ck_assert(streq(FORMAT_DURATION(999900), "1s"));
    ck_assert(streq(FORMAT_DURATION(1500000), "1.5s"));
    ck_assert(streq(FORMAT_DURATION(90000000), "1min 30s"));
    ck_assert(streq(FORMAT_SIZE(1536), "1.5 KiB"));
    ck_assert(streq(FORMAT_SIZE(64 * MIB), "64 MiB"));
}
