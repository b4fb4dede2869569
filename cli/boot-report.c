/* planarian boot-report */
#include "cli/client.h"
#include "cli/render.h"

static void show(const Invocation *invocation, const json_t *report)
{
    Table *table = TABLE("CHECK", "RESULT", "~DETAIL");
    const json_t *row;
    size_t i;

    json_array_foreach(json_object_get(report, "checks"), i, row) {
        const char *result = json_get_string(row, "result");

        table_text(table, STYLE_PLAIN, json_get_string(row, "name"));
        table_text(table, style_of(result), result);
        table_text(table, STYLE_FAINT, json_get_string(row, "detail"));
    }
    table_print(table);

    json_array_foreach(json_object_get(report, "findings"), i, row) {
        json_int_t incident = json_get_integer(row, "incident");

        render_text(incident ? STYLE_BAD : STYLE_PLAIN, "%s", json_get_string(row, "summary"));
        if (incident)
            render_line(STYLE_FAINT, " (incident %" JSON_INTEGER_FORMAT ")", incident);
        else
            render_line(STYLE_FAINT, " (acknowledged)");
    }
}

static ExitStatus run(const Invocation *invocation)
{
    return client_show(invocation, "boot-report", NULL, show);
}

const Command command_boot_report = {
    .name = "boot-report",
    .summary = "Show what was found about this boot's integrity",
    .details = "Each finding has an incident, which 'planarian acknowledge' accepts.",
    .group = GROUP_RECORDS,
    .run = run,
};
