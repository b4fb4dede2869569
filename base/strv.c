#include "base/strv.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/vector.h"

size_t strv_length(char *const *list)
{
    size_t n = 0;

    while (list && list[n])
        n++;
    return n;
}

bool strv_contains(char *const *list, const char *text)
{
    STRV_FOREACH(item, list)
        if (streq(*item, text))
            return true;
    return false;
}

bool strv_equal(char *const *a, char *const *b)
{
    size_t n = strv_length(a);

    if (n != strv_length(b))
        return false;
    for (size_t i = 0; i < n; i++)
        if (!streq(a[i], b[i]))
            return false;
    return true;
}

void strv_add(char ***list, const char *text)
{
    size_t n = strv_length(*list);

    *list = xreallocarray(*list, n + 2, sizeof(char *));
    (*list)[n] = xstrdup(text);
    (*list)[n + 1] = NULL;
}

char **strv_copy(char *const *list)
{
    size_t n = strv_length(list);
    char **copy = n > 0 ? new0(char *, n + 1) : NULL;

    for (size_t i = 0; i < n; i++)
        copy[i] = xstrdup(list[i]);
    return copy;
}

char *strv_join(char *const *list, const char *separator)
{
    Buffer joined = {0};

    STRV_FOREACH(item, list)
        buffer_printf(&joined, "%s%s", item == list ? "" : separator, *item);
    return buffer_take(&joined);
}

char **strv_split(const char *text, const char *separators)
{
    VECTOR(char *) pieces = {0};

    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);

        VECTOR_PUSH(pieces, xmemdup(text, length));
        text += length;
    }
    VECTOR_PUSH(pieces, NULL);
    return pieces.items;
}

char **strv_free(char **list)
{
    STRV_FOREACH(item, list)
        free(*item);
    free(list);
    return NULL;
}

int name_lookup(const char *const *names, size_t n, const char *name)
{
    for (size_t i = 0; name && i < n; i++)
        if (names[i] && strcasecmp(names[i], name) == 0)
            return (int)i;
    return -ENOENT;
}
