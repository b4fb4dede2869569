/* core/manifest/values.c: the types of value that are not particular to one key. */
#include <inttypes.h>
#include <pcre2.h>
#include <stdio.h>

#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"
#include "core/manifest/keys.h"

#define TEXT_MAX (128 * KIB - 1) /* The most that the kernel passes as one argument. */

static bool read_section(const Value *value)
{
    return value_read_record(value, value->field);
}

const Type type_section = {"a mapping", NULL, read_section, .structured = true};

bool value_fits_length(const Value *value, const char *text)
{
    size_t length = strlen(text);

    if (length > TEXT_MAX)
        value_mistake(value, "is too long: the limit is %s", FORMAT_SIZE(TEXT_MAX + 1));
    return length <= TEXT_MAX;
}

static bool read_text(const Value *value)
{
    return !value_fits_length(value, value->text) || value_set(value, value->text);
}

const Type type_text = {"text, in quotes if it starts with a bracket", SCHEMA_SCALAR, read_text};

static bool is_word(const char *text)
{
    _cleanup_free_ char *escaped = text_escape(text);

    return *text && strlen(text) <= NAME_MAX && !strchr(text, ' ') && streq(escaped, text);
}

static bool read_word(const Value *value)
{
    return is_word(value->text) && value_set(value, value->text);
}

static bool read_words(const Value *value)
{
    return is_word(value->text) && value_append(value, value->text);
}

const Type type_word = {"a name without spaces", SCHEMA_SCALAR, read_word};
const Type type_words = {"a list of names without spaces", SCHEMA_SCALAR, read_words};

static bool read_flag(const Value *value)
{
    return parse_boolean(value->text, value->field) == 0;
}

const Type type_flag = {
    "true or false",
    "{'type':['boolean','string'],'pattern':'^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|"
    "[Oo]n|ON|[Oo]ff|OFF)$'}",
    read_flag};

static ShortText format_number(uint64_t number)
{
    ShortText out;

    snprintf(out.text, sizeof out.text, "%" PRIu64, number);
    return out;
}

static bool read_within_limits(const Value *value, int (*parse)(const char *, uint64_t *),
                               ShortText (*format)(uint64_t), uint64_t *field)
{
    const Key *key = value->key;
    uint64_t number;

    if (parse(value->text, &number) < 0)
        return false;
    if (number < key->min)
        value_mistake(value, "must be at least %s", format(key->min).text);
    else if (key->max && number > key->max)
        value_mistake(value, "must be at most %s", format(key->max).text);
    else
        *field = number;
    return true;
}

static bool read_count(const Value *value)
{
    uint64_t count = 0;
    bool valid = read_within_limits(value, parse_u64, format_number, &count);

    *(unsigned *)value->field = count;
    return valid;
}

static bool read_duration(const Value *value)
{
    return read_within_limits(value, parse_duration, format_duration, value->field);
}

static bool read_size(const Value *value)
{
    return read_within_limits(value, parse_size, format_size, value->field);
}

const Type type_count = {"a whole number", "{'type':'integer','minimum':0}", read_count};
const Type type_duration = {"a duration such as 500ms, 2s or 1min 30s",
                            "{'type':['string','number'],'pattern':'^[0-9.]'}", read_duration};
const Type type_size = {"a size such as 512, 64KiB or 2GB",
                        "{'type':['string','number'],'pattern':'^[0-9.]'}", read_size};

bool parse_decimal(const char *text, const char *suffix, double *ret)
{
    const char *after = text + strspn(text, "0123456789.");
    char *end;

    *ret = strtod(text, &end);
    return end > text && end == after && end - text < 32 && streq(end + strspn(end, " "), suffix);
}

static bool read_percentage(const Value *value)
{
    double *share = value->field;

    return parse_decimal(value->text, "%", share) && *share <= 100;
}

const Type type_percentage = {"a percentage from 0% to 100%",
                              "{'type':'string','pattern':'^[0-9.]+ *%$'}", read_percentage};

static bool read_choice(const Value *value)
{
    int index = value_choose(value, value->text);

    *(unsigned *)value->field = MAX(index, 0);
    return true;
}

static bool read_choice_flag(const Value *value)
{
    *(bool *)value->field = value_choose(value, value->text) > 0;
    return true;
}

static bool read_choice_text(const Value *value)
{
    int index = value_choose(value, value->text);

    return index < 0 || value_set(value, value->key->choices[index]);
}

const Type type_choice = {"a single word", NULL, read_choice};
const Type type_choice_flag = {"a single word", NULL, read_choice_flag};
const Type type_choice_text = {"a single word", NULL, read_choice_text};

static bool read_path(const Value *value)
{
    return *value->text == '/' && strlen(value->text) < PATH_MAX && value_set(value, value->text);
}

const Type type_path = {"an absolute path", "{'type':'string','pattern':'^/'}", read_path};

static bool read_pattern(const Value *value)
{
    PCRE2_UCHAR why[128];
    PCRE2_SIZE offset;
    int error;

    if (!value_fits_length(value, value->text))
        return true;

    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)value->text, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    if (!code) {
        pcre2_get_error_message(error, why, sizeof why);
        value_mistake(value,
                      "is not a valid regular expression: %s at offset %zu; put a backslash before "
                      "a character that is meant literally",
                      why, offset);
    }
    pcre2_code_free(code);
    return value_set(value, value->text);
}

const Type type_pattern = {"a regular expression, in quotes if it starts with a bracket",
                           SCHEMA_SCALAR, read_pattern};

static bool read_environment(const Value *value)
{
    _cleanup_free_ char *entry = xasprintf("%s=%s", value->name->text, value->text);

    if (!is_word(value->name->text) || strchr(value->name->text, '='))
        loader_mistake(value->loader, value->name,
                       "not a name for an environment variable; write NAME: value");
    return !value_fits_length(value, entry) || value_append(value, entry);
}

const Type type_environment = {"text for each variable", SCHEMA_SCALAR, read_environment};
