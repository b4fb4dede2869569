/* prober/worker/pattern.c: PCRE2, on bytes, with ^ and $ matching at each line. */
#include "prober/worker/pattern.h"

#include <pcre2.h>

#include "base/alloc.h"
#include "base/time-util.h"

#define SEARCH_CPU_MAX (100 * USEC_PER_MSEC)
#define SEARCH_HEAP_MAX_KIB 32768
#define STEPS_PER_CHECK 1024

typedef struct Pattern {
    char *text;
    pcre2_code *code;
} Pattern;

typedef struct Effort {
    unsigned steps;
    usec_t limit;
} Effort;

/* PCRE2's own match limit starts again at each position, so it does not bound a whole search. */
static int on_step(pcre2_callout_block *block, void *userdata)
{
    Effort *effort = userdata;

    if (++effort->steps % STEPS_PER_CHECK != 0)
        return 0;

    usec_t now = clock_now(CLOCK_THREAD_CPUTIME_ID);
    effort->limit = effort->limit ?: now + SEARCH_CPU_MAX;
    return now > effort->limit ? PCRE2_ERROR_CALLOUT : 0;
}

static pcre2_code *compile(const char *text, uint32_t options)
{
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    PCRE2_SIZE offset;
    int error;

    pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                                     PCRE2_MULTILINE | options, &error, &offset, context);
    pcre2_compile_context_free(context);
    return code;
}

static const pcre2_code *lookup(Patterns *patterns, const char *text)
{
    Pattern *pattern = map_get(patterns, text);

    if (!pattern) {
        pattern = new0(Pattern, 1);
        pattern->text = xstrdup(text);
        /* Callouts can make a very long pattern too large. The match limit still holds for it. */
        pattern->code = compile(text, PCRE2_AUTO_CALLOUT) ?: compile(text, 0);
        map_put(patterns, pattern);
    }
    return pattern->code;
}

int patterns_search(Patterns *patterns, const char *pattern, const char *data, size_t size,
                    size_t *ret_end)
{
    const pcre2_code *code = lookup(patterns, pattern);
    if (!code)
        return -EINVAL;

    pcre2_match_context *context = pcre2_match_context_create(NULL);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    Effort effort = {0};

    pcre2_set_callout(context, on_step, &effort);
    pcre2_set_heap_limit(context, SEARCH_HEAP_MAX_KIB);
    int r = pcre2_match(code, (PCRE2_SPTR)data, size, 0, 0, match, context);
    if (r >= 0)
        *ret_end = pcre2_get_ovector_pointer(match)[1];
    pcre2_match_data_free(match);
    pcre2_match_context_free(context);
    return r >= 0 ? 1 : r == PCRE2_ERROR_NOMATCH ? 0 : -E2BIG;
}

static void pattern_free(void *entry)
{
    Pattern *pattern = entry;

    pcre2_code_free(pattern->code);
    free(pattern->text);
    free(pattern);
}

void patterns_done(Patterns *patterns)
{
    map_clear(patterns, pattern_free);
}
