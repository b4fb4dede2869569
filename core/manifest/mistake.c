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

void mistake_done(Mistake *mistake)
{
    free(mistake->file);
    free(mistake->message);
}

void mistakes_done(Mistakes *mistakes)
{
    VECTOR_FOREACH(mistake, *mistakes)
        mistake_done(mistake);
    VECTOR_CLEAR(*mistakes);
}
