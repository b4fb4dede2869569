/* core/manifest/record.c: reads a mapping into a struct, as a table of keys directs. */
#include "base/buffer.h"
#include "base/strv.h"
#include "core/manifest/keys.h"

#define KEYS_MAX 128
#define CHOICES_SHOWN_MAX 12

static bool applies(const Key *key, unsigned kinds)
{
    return !kinds || !key->kinds || (key->kinds & kinds);
}

const Key *key_find(const Key *keys, const char *name, unsigned kinds)
{
    for (const Key *key = keys; key->name; key++)
        if (applies(key, kinds) && strcasecmp(key->name, name) == 0)
            return key;
    return NULL;
}

void value_mistake(const Value *value, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *message = xvasprintf(format, arguments);
    va_end(arguments);
    loader_mistake(value->loader, value->node, "\"%s\" %s", value->key->name, message);
}

bool value_set(const Value *value, const char *text)
{
    string_assign(value->field, text);
    return true;
}

bool value_append(const Value *value, const char *text)
{
    strv_add(value->field, text);
    return true;
}

int value_choose(const Value *value, const char *text)
{
    const char *const *choices = value->key->choices;
    int index = name_lookup(choices, strv_length((char *const *)choices), text);
    Suggestion suggestion = {text};

    if (index >= 0)
        return index;
    STRV_FOREACH(choice, choices)
        suggestion_offer(&suggestion, *choice);

    _cleanup_free_ char *all = strv_join((char *const *)choices, ", ");
    if (suggestion.best)
        value_mistake(value, "cannot be \"%.64s\"; did you mean \"%s\"?", text, suggestion.best);
    else
        value_mistake(value, "cannot be \"%.64s\"; choose from %s", text, all);
    return index;
}

static bool has_alias(const Key *key, const char *name)
{
    _cleanup_strv_ char **aliases = strv_split(key->aliases ?: "", " ");

    return name_lookup((const char *const *)aliases, strv_length(aliases), name) >= 0;
}

/* The key below which a name is valid, searching the whole table. */
static const Key *find_parent(const Key *keys, const char *name)
{
    for (const Key *key = keys; key->name; key++)
        if (key->keys) {
            const Key *parent = key_find(key->keys, name, 0) ? key : find_parent(key->keys, name);
            if (parent)
                return parent;
        }
    return NULL;
}

static char *unknown_key_mend(const Key *keys, unsigned kinds, const char *name)
{
    const Key *parent = find_parent(keys, name) ?: find_parent(manifest_keys, name);
    Suggestion suggestion = {name};
    _cleanup_strv_ char **valid = NULL;

    if (key_find(keys, name, 0))
        return xasprintf("it does not apply to %s probes", probe_kinds[ffs((int)kinds) - 1].name);

    for (const Key *key = keys; key->name; key++) {
        if (!applies(key, kinds))
            continue;
        if (has_alias(key, name))
            return xasprintf("did you mean \"%s\"?", key->name);
        suggestion_offer(&suggestion, key->name);
        strv_add(&valid, key->name);
    }

    if (suggestion.best && (suggestion.distance <= 2 || !parent))
        return xasprintf("did you mean \"%s\"?", suggestion.best);
    if (keys == manifest_keys && key_find(settings_keys, name, 0))
        return xstrdup("it is a setting, and belongs in planarian.yaml");
    if (keys == settings_keys && key_find(manifest_keys, name, 0))
        return xstrdup("it belongs in a file in units.d");
    if (parent)
        return xasprintf("it belongs %s \"%s\", so check the indentation",
                         parent->form == FORM_ONE ? "under" : "in an entry of", parent->name);
    if (strv_length(valid) > CHOICES_SHOWN_MAX)
        return xstrdup("planarian.yaml(5) lists the keys");

    _cleanup_free_ char *all = strv_join(valid, ", ");
    return xasprintf("the keys here are %s", all);
}

static void report_unknown_key(Loader *loader, const Key *keys, unsigned kinds, const Node *name)
{
    /* Without the space, "{password:x}" is a key, and what follows the colon may be secret. */
    int length = (int)MIN(strcspn(name->text, ":"), 64);
    bool joined = name->text[length] == ':' && keys != manifest_keys;
    _cleanup_free_ char *mend =
        joined ? xstrdup("put a space after the colon, or check the indentation")
               : unknown_key_mend(keys, kinds, name->text);

    loader_mistake(loader, name, "unknown key \"%.*s\"; %s", joined ? length + 1 : 64, name->text,
                   mend);
}

static void read_one(Value *value, const Node *node)
{
    const Type *type = value->key->type;

    if (value->loader->stopped)
        return;
    value->node = node;
    value->text = node->text;
    if (!type->structured && node_is_null(node))
        loader_mistake(value->loader, value->name, "\"%s\" has no value; give it %s",
                       value->key->name, type->wanted);
    else if ((!type->structured && !node->text) || !type->read(value))
        value_mistake(value, "must be %s", type->wanted);
}

static void read_key(Loader *loader, const Key *key, const Node *mapping, const Node *name,
                     const Node *node, void *record)
{
    Value value = {loader, key, name, node, NULL, record, (char *)record + key->offset, mapping};
    size_t entries = node->type == NODE_MAPPING ? node->items.n / 2 : node->items.n;

    if (key->form != FORM_ONE && node_is_null(node))
        return;

    if (!key->unbounded && entries > LIST_LENGTH_MAX) {
        value_mistake(&value, "has %zu entries; the limit is %d", entries, LIST_LENGTH_MAX);
    } else if (key->form == FORM_LIST && node->type == NODE_LIST) {
        VECTOR_FOREACH(item, node->items)
            read_one(&value, *item);
    } else if (key->form != FORM_NAMED) {
        read_one(&value, node);
    } else if (node->type != NODE_MAPPING) {
        value_mistake(&value, "must be a mapping; write each entry as \"NAME: …\", with no dash");
    } else {
        NODE_FOREACH_PAIR(pair, node) {
            value.name = pair[0];
            read_one(&value, pair[1]);
        }
    }
}

/* A place for anchors, and for what editors add. */
static bool is_ignored(const Key *keys, const char *name)
{
    return (keys == manifest_keys || keys == settings_keys) &&
           (strncasecmp(name, "x-", 2) == 0 || streq(name, "$schema"));
}

void record_read(Loader *loader, const Key *keys, unsigned kinds, const Node *mapping, void *record)
{
    static const Node nothing = {.text = "", .file = "(default)"};
    const Node *given[KEYS_MAX] = {0};

    if (!mapping)
        mapping = &nothing;
    if (mapping->type != NODE_MAPPING && !node_is_null(mapping))
        loader_mistake(loader, mapping, "expected keys here, such as \"%s:\"", keys->name);

    NODE_FOREACH_PAIR(pair, mapping) {
        const Key *key = key_find(keys, pair[0]->text, kinds);

        if (loader->stopped)
            return;
        if (!key) {
            if (!is_ignored(keys, pair[0]->text))
                report_unknown_key(loader, keys, kinds, pair[0]);
        } else if (given[key - keys]) {
            loader_mistake(loader, pair[0],
                           "duplicate key \"%s\", first given at line %u; remove one", key->name,
                           given[key - keys]->line);
        } else {
            given[key - keys] = pair[0];
            read_key(loader, key, mapping, pair[0], pair[1], record);
        }
    }

    for (const Key *key = keys; key->name; key++) {
        assert(key - keys < KEYS_MAX);
        if (given[key - keys] || !applies(key, kinds))
            continue;

        Node fallback = {.text = key->fallback ?: "", .file = nothing.file};
        if (key->required)
            loader_mistake(loader, mapping, "\"%s\" is missing; give it %s", key->name,
                           key->type->wanted);
        else if (key->fallback || key->type == &type_section)
            read_key(loader, key, mapping, &fallback, &fallback, record);
    }
}

bool value_read_record(const Value *value, void *record)
{
    if (value->node->type != NODE_MAPPING && !node_is_null(value->node))
        return false;
    record_read(value->loader, value->key->keys, 0, value->node, record);
    return true;
}
