#include "core/store/kinds.h"

#include "base/alloc.h"
#include "base/strv.h"

char *kinds_export(void)
{
    Buffer text = {0};

    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++) {
        const RecordKindInfo *info = record_kind_info(kind);
        if (!info)
            continue;

        _cleanup_strv_ char **fields = strv_split(info->decisive_fields, " ");
        buffer_printf(&text, "%s", info->name);
        STRV_FOREACH(field, fields)
            buffer_printf(&text, " %s.%s", info->name, *field);
        buffer_printf(&text, "\n");
    }
    return buffer_take(&text);
}

void kind_set_add(KindSet *set, const Record *record)
{
    if (!record_kind_info(record->kind)->decisive)
        return;

    setbit(set->kinds, record->kind);
#define AS_CHECK(number, name, type) \
    if (record->name)                \
        setbit(set->fields[record->kind], number);
    RECORD_FIELDS(AS_CHECK)
#undef AS_CHECK
}

char **kind_set_words(const KindSet *set)
{
    char **words = NULL;

    for (unsigned kind = 0; kind < RECORD_NUMBERS; kind++) {
        if (isclr(set->kinds, kind))
            continue;

        const char *name = record_kind_info(kind)->name;
        strv_add(&words, name);
        for (unsigned field = 0; field < RECORD_NUMBERS; field++)
            if (isset(set->fields[kind], field) && record_field_is_decisive(kind, field)) {
                _cleanup_free_ char *word = xasprintf("%s.%s", name, record_field(field)->name);
                strv_add(&words, word);
            }
    }
    return words;
}
