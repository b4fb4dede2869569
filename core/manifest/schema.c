#include "core/manifest/schema.h"

#include "core/manifest/keys.h"

static json_t *record_schema(const Key *keys);

static json_t *parse_schema(const char *text)
{
    _cleanup_free_ char *copy = xstrdup(text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json_loads(copy, 0, NULL);
}

/* Every key is described once. A condition for each kind then says which of them it takes. */
static json_t *probe_schema(const Key *keys)
{
    json_t *schema = record_schema(keys), *kinds = json_array();

    for (int kind = 0; kind < PROBE_KIND_COUNT; kind++) {
        json_t *names = json_array();

        for (const Key *key = keys; key->name; key++)
            if (key_find(keys, key->name, 1U << kind) == key)
                json_array_append_new(names, json_string(key->name));
        json_array_append_new(kinds, json_pack("{s[s] s{so}}", "required", probe_kinds[kind].name,
                                               "propertyNames", "enum", names));
    }
    json_object_set_new(schema, "oneOf", kinds);
    return schema;
}

static json_t *value_schema(const Key *key)
{
    json_t *choices =
        key->choices ? json_pack("{so}", "enum", json_strv((char **)key->choices)) : NULL;

    if (key->type == &type_probe)
        return probe_schema(key->keys);
    if (key->type->schema)
        return parse_schema(key->type->schema);
    if (choices && key->keys)
        return json_pack("{s[oo]}", "anyOf", choices, record_schema(key->keys));
    return choices ?: record_schema(key->keys);
}

static json_t *default_value(const Key *key)
{
    return json_loads(key->fallback, JSON_DECODE_ANY, NULL) ?: json_string(key->fallback);
}

static json_t *key_schema(const Key *key)
{
    json_t *schema = value_schema(key);

    if (key->form == FORM_LIST)
        schema = json_pack("{s[{s[ss] sO} o]}", "anyOf", "type", "array", "null", "items", schema,
                           schema);
    if (key->form == FORM_NAMED)
        schema = json_pack("{s[ss] so}", "type", "object", "null", "additionalProperties", schema);
    json_object_set_new(schema, "description", json_string(key->help));
    if (key->fallback)
        json_object_set_new(schema, "default", default_value(key));
    return schema;
}

static json_t *record_schema(const Key *keys)
{
    json_t *properties = json_object(), *required = json_array();

    for (const Key *key = keys; key->name; key++) {
        json_t *namesake = json_object_get(properties, key->name);

        if (namesake)
            json_object_set_new(
                namesake, "description",
                json_textf("%s Or: %s", json_get_string(namesake, "description"), key->help));
        else
            json_object_set_new(properties, key->name, key_schema(key));
        if (key->required)
            json_array_append_new(required, json_string(key->name));
    }
    return json_pack("{s[ss] so so sb}", "type", "object", "null", "properties", properties,
                     "required", required, "additionalProperties", false);
}

json_t *config_schema(bool settings)
{
    json_t *schema =
        json_pack("{ss ss s{s{}}}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                  settings ? "planarian settings" : "planarian manifest", "patternProperties",
                  "^(x-|\\$schema$)");

    json_object_update_new(schema, record_schema(settings ? settings_keys : manifest_keys));
    return schema;
}
