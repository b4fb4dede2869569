#include "core/store/describe.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/strv.h"

/* NULL if the field is not set. */
static json_t *field_to_json(const Record *record, const RecordField *field)
{
    if (field->type == FIELD_TEXT)
        return RECORD_TEXT(record, field) ? json_text(RECORD_TEXT(record, field)) : NULL;

    uint64_t value = RECORD_VALUE(record, field);
    if (value == 0)
        return NULL;
    switch (field->type) {
    case FIELD_FLAG:
        return json_true();
    case FIELD_USER:
        return json_integer(value - 1);
    case FIELD_TIME:
        return json_string(FORMAT_TIMESTAMP(value));
    case FIELD_DURATION:
        return json_string(FORMAT_DURATION(value));
    case FIELD_CLOCK:
        /* The steady clock means nothing outside; the record itself relates it to the wall's. */
        if (record->time == 0)
            return json_integer(value);
        return json_string(
            FORMAT_TIMESTAMP(usec_sub(usec_add(record->time, value), record->clock)));
    default:
        return json_integer(value);
    }
}

json_t *record_to_json(const Record *record)
{
    const RecordKindInfo *info = record_kind_info(record->kind);
    json_t *object = json_pack("{s:I, s:s, s:s}", "seq", (json_int_t)record->seq, "kind",
                               info->name, "class", info->decisive ? "decisive" : "informational");

    for (unsigned number = 0; number < RECORD_NUMBERS; number++) {
        const RecordField *field = record_field(number);
        json_t *value =
            field && field->offset != offsetof(Record, clock) ? field_to_json(record, field) : NULL;
        if (value)
            json_object_set_new(object, field->name, value);
    }
    return object;
}

char *record_value_text(const json_t *value)
{
    return json_is_string(value) ? xstrdup(json_string_value(value))
                                 : json_dumps(value, JSON_ENCODE_ANY);
}

char *record_json_details(const json_t *object)
{
    char **plumbing = STRV("seq", "kind", "class", "offset", "length", "time", "unit", "detail",
                           "clock_offset", "fingerprint", "invocation", "next_step");
    const char *name, *detail = json_get_string(object, "detail");
    Buffer text = {0};
    json_t *value;

    json_object_foreach((json_t *)object, name, value) {
        if (strv_contains(plumbing, name))
            continue;
        _cleanup_free_ char *shown = record_value_text(value);
        const char *quote = strchr(shown, ' ') ? "\"" : "";
        buffer_printf(&text, "%s%s=%s%s%s", text.size > 0 ? " " : "", name, quote, shown, quote);
    }
    if (detail)
        buffer_printf(&text, "%s%s", text.size > 0 ? ": " : "", detail);
    return buffer_take(&text);
}

bool record_is_bookkeeping(RecordKind kind)
{
    switch (kind) {
    case RECORD_BOOTED:
    case RECORD_PASSED:
    case RECORD_FORGOTTEN:
    case RECORD_BUDGET_CHARGED:
    case RECORD_AGENT_STARTED:
    case RECORD_AGENT_ENDED:
    case RECORD_NOTICE_QUEUED:
    case RECORD_NOTICE_DELIVERED:
    case RECORD_NOTICE_CLOSED:
    case RECORD_LEASE:
    case RECORD_EXCUSED:
        return true;
    default:
        return false;
    }
}

json_t *describe_compaction(uint64_t seq)
{
    return json_pack(
        "{s:I, s:o}", "checkpoint_seq", (json_int_t)seq, "message",
        json_textf("The checkpoint now holds the state as of record %" PRIu64 ".", seq));
}

json_t *describe_recovery(bool needed, char *const *lost)
{
    return json_pack("{s:b, s:o, s:s}", "recovered", needed, "lost", json_strv(lost), "message",
                     needed
                         ? "A new chain has begun, beside the damaged files. The machine is held "
                           "until 'planarian release'."
                         : "The journal is sound; nothing was changed.");
}
