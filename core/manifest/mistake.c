#include "core/manifest/mistake.h"

#include "base/text.h"

char *mistake_format(const Mistake *mistake)
{
    _cleanup_free_ char *line =
        xasprintf("%s:%u:%u: %s%s", mistake->file, mistake->line, mistake->column,
                  mistake->warning ? "warning: " : "", mistake->message);

    return text_escape(line);
}

json_t *mistakes_to_json(const Mistakes *mistakes)
{
    json_t *list = json_array();

    VECTOR_FOREACH(mistake, *mistakes)
        json_array_append_new(
            list, json_pack("{so si si so sb}", "file", json_text(mistake->file), "line",
                            (int)mistake->line, "column", (int)mistake->column, "message",
                            json_text(mistake->message), "warning", mistake->warning));
    return list;
}

static void mistake_done(Mistake *mistake)
{
    free(mistake->file);
    free(mistake->message);
}

static int compare_mistakes(const void *first, const void *second)
{
    const Mistake *a = first, *b = second;

    return strcmp(a->file, b->file)      ?: (int)a->line - (int)b->line
           ?: (int)a->column - (int)b->column ?: strcmp(a->message, b->message);
}

void mistakes_sort(Mistakes *all)
{
    size_t kept = 0;

    if (all->n == 0)
        return;
    qsort(all->items, all->n, sizeof(Mistake), compare_mistakes);
    VECTOR_FOREACH(mistake, *all)
        if (kept > 0 && compare_mistakes(&all->items[kept - 1], mistake) == 0)
            mistake_done(mistake);
        else
            all->items[kept++] = *mistake;
    all->n = kept;
}

void mistakes_done(Mistakes *mistakes)
{
    VECTOR_FOREACH(mistake, *mistakes)
        mistake_done(mistake);
    VECTOR_CLEAR(*mistakes);
}
