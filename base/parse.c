#include "base/parse.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/strv.h"

#define DIGITS "0123456789"
#define BLANKS " \t"

int parse_u64(const char *text, uint64_t *ret)
{
    if (isempty(text) || text[strspn(text, DIGITS)])
        return -EINVAL;

    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    if (errno)
        return -ERANGE;
    *ret = value;
    return 0;
}

int parse_boolean(const char *text, bool *ret)
{
    static const char *const names[] = {"false", "true", "no", "yes", "off", "on"};
    int index = name_lookup(names, ELEMENTSOF(names), text);

    if (index < 0)
        return -EINVAL;
    *ret = index % 2 == 1;
    return 0;
}

static uint64_t find_factor(const Multiplier *units, const char *name, size_t length)
{
    for (; units->names; units++)
        for (const char *word = units->names; *word; word += strspn(word, " ")) {
            size_t word_length = strcspn(word, " ");

            if (word_length == length && strncasecmp(word, name, length) == 0)
                return units->factor;
            word += word_length;
        }
    return 0;
}

int parse_quantity(const char **text, const Multiplier *units, uint64_t bare_factor, uint64_t *ret)
{
    const char *number = *text + strspn(*text, BLANKS);
    size_t digits = strspn(number, DIGITS ".");
    _cleanup_free_ char *decimal = xmemdup(number, digits);
    char *end;

    long double value = strtold(decimal, &end);
    if (end == decimal || *end)
        return -EINVAL;

    const char *unit = number + digits + strspn(number + digits, BLANKS);
    size_t length = strcspn(unit, DIGITS BLANKS);
    uint64_t factor = length > 0 ? find_factor(units, unit, length) : bare_factor;
    if (factor == 0)
        return -EINVAL;

    value = value * factor + 0.5L;
    if (value >= 0x1p63L)
        return -ERANGE;
    *ret = (uint64_t)value;
    *text = unit + length + strspn(unit + length, BLANKS);
    return 0;
}

int parse_size(const char *text, uint64_t *ret)
{
    static const Multiplier units[] = {
        {"B byte bytes", 1},   {"K KiB", KIB},
        {"M MiB", MIB},        {"G GiB", GIB},
        {"T TiB", GIB * KIB},  {"KB", 1000},
        {"MB", 1000000},       {"GB", 1000000000},
        {"TB", 1000000000000}, {0},
    };
    int r = parse_quantity(&text, units, 1, ret);

    return r == 0 && *text ? -EINVAL : r;
}

ShortText format_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    ShortText out;

    for (; value >= 1024; unit++)
        value /= 1024;
    snprintf(out.text, sizeof out.text, "%.*f %s", value != (unsigned)value, value, units[unit]);
    return out;
}
