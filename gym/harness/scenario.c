#include "gym/harness/scenario.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;

    printf("%s:%d: ", strrchr(file, '/') + 1, line);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    _exit(EXIT_FAILURE);
}

void skip(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    _exit(EXIT_SKIPPED);
}

void check_text(const char *file, int line, const char *actual, const char *wanted, bool whole)
{
    if (!actual || (whole ? !streq(actual, wanted) : !strstr(actual, wanted)))
        fail_at(file, line, "expected %s\"%s\", got \"%s\"", whole ? "" : "to find ", wanted,
                actual ? actual : "(nothing)");
}

void sleep_ms(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

const char *gym_home(void)
{
    return getenv("PLANARIAN_HOME");
}

const char *gym_source(void)
{
    return getenv("PLANARIAN_SOURCE");
}

const char *gym_build(void)
{
    return getenv("PLANARIAN_BUILD");
}

const char *gym_cache(void)
{
    return getenv("PLANARIAN_CACHE");
}
