/* cli/draft/yaml.c: writes a draft as YAML. libyaml's emitter cannot write comments. */
#include <ctype.h>

#include "base/buffer.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"
#include "cli/draft/draft.h"

/* Without quotes it reads back as the same text, also inside brackets. */
static bool is_plain(const char *text)
{
    bool ignored;

    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("/._-", *c) &&
            (c == text || !strchr(":@%=+ ", *c)))
            return false;
    return *text && !streq(text, "-") && !startswith(text, "- ") && !strstr(text, ": ") &&
           !endswith(text, ":") && !endswith(text, " ") && strcasecmp(text, "null") != 0 &&
           parse_boolean(text, &ignored) < 0;
}

static void write_double_quoted(Buffer *out, const char *text)
{
    static const char special[] = "\"\\\r\n\t", escapes[] = "\"\\rnt";
    _cleanup_(buffer_done) Buffer inner = {0};

    for (const char *c = text; *c; c++) {
        const char *found = strchr(special, *c);

        buffer_printf(&inner, "%s%c", found ? "\\" : "", found ? escapes[found - special] : *c);
    }
    _cleanup_free_ char *escaped = text_escape(buffer_text(&inner));
    buffer_printf(out, "\"%s\"", escaped);
}

static void write_text(Buffer *out, const char *text)
{
    _cleanup_free_ char *escaped = text_escape(text);

    if (is_plain(text))
        buffer_printf(out, "%s", text);
    else if (streq(escaped, text) && !strchr(text, '\''))
        buffer_printf(out, "'%s'", text);
    else
        write_double_quoted(out, text);
}

static void write_inline(Buffer *out, const json_t *value)
{
    const char *key, *separator = "";
    const json_t *item;
    size_t i;

    if (json_is_string(value)) {
        write_text(out, json_string_value(value));
    } else if (json_is_array(value)) {
        buffer_printf(out, "[");
        json_array_foreach(value, i, item) {
            buffer_printf(out, "%s", TAKE(separator, ", "));
            write_inline(out, item);
        }
        buffer_printf(out, "]");
    } else if (json_is_object(value)) {
        buffer_printf(out, "{");
        json_object_foreach((json_t *)value, key, item) {
            buffer_printf(out, "%s", TAKE(separator, ", "));
            write_text(out, key);
            buffer_printf(out, ": ");
            write_inline(out, item);
        }
        buffer_printf(out, "}");
    } else {
        _cleanup_free_ char *text = json_dumps(value, JSON_ENCODE_ANY);
        buffer_printf(out, "%s", text);
    }
}

static void write_comment(Buffer *out, const json_t *object, int indent)
{
    _cleanup_strv_ char **lines = strv_split(json_get_string(object, "#") ?: "", "\n");

    STRV_FOREACH(line, lines) {
        _cleanup_free_ char *escaped = text_escape(*line);
        buffer_printf(out, "%*s# %s\n", indent, "", escaped);
    }
}

static bool is_key(const char *member)
{
    return !streq(member, "#") && !streq(member, "&");
}

static bool has_keys(const json_t *value)
{
    return json_object_size(value) >
           (size_t) !!json_object_get(value, "#") + !!json_object_get(value, "&");
}

static void write_block(Buffer *out, const json_t *object, int indent);

static void write_value(Buffer *out, const json_t *value, int indent)
{
    const json_t *item;
    size_t i;

    if (json_get_string(value, "&"))
        buffer_printf(out, " &%s", json_get_string(value, "&"));

    if (has_keys(value)) {
        buffer_printf(out, "\n");
        write_block(out, value, indent);
    } else if (json_is_object(value)) {
        buffer_printf(out, " {}\n");
    } else if (json_is_object(json_array_get(value, 0))) {
        json_array_foreach(value, i, item) {
            buffer_printf(out, "\n%*s- ", indent, "");
            write_inline(out, item);
        }
        buffer_printf(out, "\n");
    } else {
        buffer_printf(out, " ");
        write_inline(out, value);
        buffer_printf(out, "\n");
    }
}

static void write_block(Buffer *out, const json_t *object, int indent)
{
    const char *key, *gap = "";
    const json_t *value;

    json_object_foreach((json_t *)object, key, value) {
        if (!is_key(key))
            continue;
        buffer_printf(out, "%s", TAKE(gap, indent <= 2 ? "\n" : ""));
        write_comment(out, value, indent);
        buffer_printf(out, "%*s", indent, "");
        if (streq(key, "<<") && json_is_string(value)) {
            buffer_printf(out, "<<: *%s\n", json_string_value(value));
            continue;
        }
        write_text(out, key);
        buffer_printf(out, ":");
        write_value(out, value, indent + 2);
    }
}

char *draft_to_yaml(const json_t *root)
{
    Buffer out = {0};

    write_comment(&out, root, 0);
    write_block(&out, root, 0);
    return buffer_take(&out);
}
