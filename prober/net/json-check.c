#include "prober/net/json-check.h"

#include "base/alloc.h"
#include "base/parse.h"
#include "base/text.h"

static json_t *member_get(json_t *parent, const char *token, size_t length)
{
    _cleanup_free_ char *key = xcalloc(length + 1, 1);
    uint64_t index;

    for (size_t in = 0, out = 0; in < length; in++)
        if (token[in] == '~' && (token[in + 1] == '0' || token[in + 1] == '1'))
            key[out++] = token[++in] == '0' ? '~' : '/';
        else
            key[out++] = token[in];

    if (json_is_array(parent))
        return parse_u64(key, &index) == 0 ? json_array_get(parent, index) : NULL;
    return json_object_get(parent, key);
}

json_t *json_pointer_get(json_t *document, const char *pointer)
{
    while (document && *pointer == '/') {
        size_t length = strcspn(++pointer, "/");

        document = member_get(document, pointer, length);
        pointer += length;
    }
    return *pointer ? NULL : document;
}

/* With every number a real, 1 equals 1.0 and a 64-bit counter elsewhere is no syntax error. */
static json_t *parse(const char *text, size_t size, json_error_t *error)
{
    const char *after_mark = text_skip_bom(text);

    return json_loadb(after_mark, size - (after_mark - text),
                      JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, error);
}

static void check_value(Attempt *attempt, json_t *document, const char *pointer, const char *text)
{
    json_auto_t *wanted = parse(text, strlen(text), NULL);
    json_t *found = json_pointer_get(document, pointer);

    if (!found) {
        attempt_finish(attempt, OUTCOME_FAIL, "the JSON has no %s", pointer);
    } else if (!json_equal(found, wanted)) {
        _cleanup_free_ char *shown = json_is_number(found)
                                         ? xasprintf("%.15g", json_number_value(found))
                                         : json_dumps(found, JSON_ENCODE_ANY);

        attempt_finish(attempt, OUTCOME_FAIL, "wanted %s at %s, found %s", text, pointer, shown);
    }
}

bool json_check_output(Attempt *attempt)
{
    json_error_t error;

    if (!attempt->spec->json)
        return true;

    json_auto_t *document = parse(buffer_text(&attempt->output), attempt->output.size, &error);
    /* Half a document says nothing about the service. */
    if (!document && attempt->result.truncated)
        attempt_finish(attempt, OUTCOME_ERROR, "the JSON is longer than %s; raise bytes_max",
                       FORMAT_SIZE(attempt->spec->bytes_max));
    else if (!document)
        attempt_finish(attempt, OUTCOME_FAIL, "the body is not JSON (line %d, column %d)",
                       error.line, error.column);

    for (char **pair = attempt->spec->json; pair[0] && pair[1] && !attempt_is_finished(attempt);
         pair += 2)
        check_value(attempt, document, pair[0], pair[1]);
    return !attempt_is_finished(attempt);
}
