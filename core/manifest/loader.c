/* core/manifest/loader.c: collects mistakes, and bounds what a load may cost. */
#include "core/manifest/loader.h"

#include <ctype.h>

#include "base/parse.h"

#define MISTAKES_MAX 10000
#define EXPANDED_MAX (512 * MIB)
#define SUGGESTED_LENGTH_MAX 128

static void add_mistake(Loader *loader, const Node *at, bool warning, char *message)
{
    VECTOR_PUSH(*loader->mistakes,
                (Mistake){xstrdup(at->file), at->line, at->column, message, warning});
    loader->errors += !warning;
}

void loader_mistake(Loader *loader, const Node *at, const char *format, ...)
{
    va_list arguments;

    if (loader->stopped)
        return;
    va_start(arguments, format);
    add_mistake(loader, at, false, xvasprintf(format, arguments));
    va_end(arguments);

    if (loader->errors == MISTAKES_MAX) {
        add_mistake(loader, at, false, xstrdup("too many mistakes to go on; mend these first"));
        loader->stopped = true;
    }
}

void loader_warn(Loader *loader, const Node *at, const char *format, ...)
{
    va_list arguments;

    if (!loader->checking || loader->mistakes->n >= MISTAKES_MAX)
        return;
    va_start(arguments, format);
    add_mistake(loader, at, true, xvasprintf(format, arguments));
    va_end(arguments);
}

bool loader_charge(Loader *loader, const Node *at, size_t size)
{
    loader->expanded += size;
    if (loader->expanded > EXPANDED_MAX) {
        loader_mistake(loader, at,
                       "the configuration is too large: with its aliases expanded it passes the "
                       "limit of %s; repeat less",
                       FORMAT_SIZE(EXPANDED_MAX));
        loader->stopped = true;
    }
    return !loader->stopped;
}

/* Insertions, deletions, replacements and swaps of neighbours; anything above limit is too far. */
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
    size_t rows[3][SUGGESTED_LENGTH_MAX + 1];

    while (*a && *a == *b)
        a++, b++;

    size_t m = strlen(a), n = strlen(b);
    if (n > SUGGESTED_LENGTH_MAX || MAX(m, n) - MIN(m, n) > limit)
        return SIZE_MAX;

    for (size_t j = 0; j <= n; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= m; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        size_t least = row[0] = i;

        for (size_t j = 1; j <= n; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);

            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > limit)
            return SIZE_MAX;
    }
    return rows[m % 3][n];
}

void suggestion_offer(Suggestion *suggestion, const char *name)
{
    size_t length = strlen(suggestion->written), limit = MIN(MAX(length / 3, 1), 3);
    size_t distance = edit_distance(suggestion->written, name, limit);

    /* A part of a name is a likely slip too: "db" for "service:db", "user" for "username". */
    if (distance > limit && length >= 2 &&
        (startswith(name, suggestion->written) || endswith(name, suggestion->written)))
        distance = limit = 4;
    if (distance <= limit && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
