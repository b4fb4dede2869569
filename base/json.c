#include "base/json.h"

#include "base/alloc.h"
#include "base/strv.h"
#include "base/text.h"

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();

    _cleanup_free_ char *valid = text_from_bytes(text, strlen(text));
    return json_string_nocheck(valid);
}

json_t *json_textf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return json_text(text);
}

json_t *json_strv(char *const *list)
{
    json_t *array = json_array();

    STRV_FOREACH(item, list)
        json_array_append_new(array, json_text(*item));
    return array;
}
