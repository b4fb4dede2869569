/* planarian history */
#include "base/parse.h"
#include "cli/client.h"
#include "cli/journal.h"
#include "cli/render.h"

static void show(const Invocation *invocation, const json_t *result)
{
    const json_t *records = json_object_get(result, "records"), *record;
    const char *unit = invocation->arguments[0];
    json_int_t omitted = json_get_integer(result, "omitted");
    bool compacted = json_get_integer(result, "checkpoint_seq") > 0;
    size_t i;

    if (omitted > 0)
        render_line(STYLE_FAINT, "%lld earlier; --limit shows more.", omitted);
    json_array_foreach(records, i, record)
        render_record(record, false);
    if (json_array_size(records) == 0)
        render_line(STYLE_PLAIN, "Nothing is recorded%s%s%s.", unit ? " of " : "", unit ?: "",
                    compacted ? " since the journal was last compacted" : "");
    if (json_get_string(result, "problem"))
        journal_report(invocation, -EBADMSG, json_get_string(result, "problem"));
}

static ExitStatus run(const Invocation *invocation)
{
    _cleanup_(json_decrefp) json_t *result = NULL;
    _cleanup_free_ char *unit = recorded_unit_name(invocation, invocation->arguments[0]);
    RecordFilter filter = {unit};
    const char *limit = option_value(invocation, "limit") ?: "1000";
    uint64_t n;

    if (!option_times(invocation, &filter))
        return EXIT_USAGE;
    if (parse_u64(limit, &n) < 0 || n == 0 || n > INT32_MAX)
        return command_fail(invocation, EXIT_USAGE, "--limit takes a number above 0, not \"%s\"",
                            limit);

    int r = history_read(&invocation->places, &filter, n, &result);
    if (r == -EACCES)
        return client_show(invocation, "history",
                           json_pack("{s:o, s:I, s:I, s:I}", "unit", json_text(filter.unit),
                                     "since", (json_int_t)filter.since, "until",
                                     (json_int_t)filter.until, "limit", (json_int_t)n),
                           show);
    if (!result)
        return journal_report(invocation, r, NULL);

    if (invocation->json)
        render_json(result);
    else
        show(invocation, result);
    return r < 0 ? EXIT_INTEGRITY : EXIT_OK;
}

const Command command_history = {
    .name = "history",
    .arguments = "[UNIT]",
    .summary = "Tell what happened: changes of status, incidents, repairs and who asked for what",
    .group = GROUP_LOOK,
    .arguments_max = 1,
    .options = OPTIONS(TIME_OPTIONS, {"limit", "N", "Only the last N (1000)"}),
    .run = run,
};
