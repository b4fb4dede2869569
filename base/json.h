/* base/json.h: jansson with scope-bound references, and strings that may hold any bytes. */
#pragma once
#include <jansson.h>

#include "base/macro.h"

/* Never fails on invalid UTF-8, as json_string() does. NULL becomes null. */
json_t *json_text(const char *text);
json_t *json_textf(const char *format, ...) _printf_(1, 2);
json_t *json_strv(char *const *list);

/* A member's value, or NULL, 0 or false where it is missing or of another type. */
static inline const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline json_int_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool json_get_boolean(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
