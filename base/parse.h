/* base/parse.h: numbers, sizes and booleans as people write them. Errors are -EINVAL or -ERANGE. */
#pragma once
#include "base/time-util.h"

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* Decimal digits and nothing else. */
int parse_u64(const char *text, uint64_t *ret);
/* true/false, yes/no or on/off, in any case. */
int parse_boolean(const char *text, bool *ret);
/* "512", "64KiB", "1.5 GB". KB is 1000 bytes; KiB and a bare K are 1024. */
int parse_size(const char *text, uint64_t *ret);

ShortText format_size(uint64_t bytes);
#define FORMAT_SIZE(bytes) (format_size(bytes).text)

typedef struct Multiplier {
    const char *names; /* Spellings, separated by spaces. */
    uint64_t factor;
} Multiplier;

/* Reads one number with its unit and moves *text past it. The table ends in a zeroed row. */
int parse_quantity(const char **text, const Multiplier *units, uint64_t bare_factor, uint64_t *ret);
