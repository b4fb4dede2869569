/* planarian status, and planarian incidents */
#include <stdio.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/units.h"
#include "core/api/protocol.h"

/* Of more units than this, a terminal gets one screen, so that the worst stay in sight. */
enum {
    UNITS_AT_A_GLANCE = 100,
    LINES_BELOW_TABLE = 6,
};

static void show_status(const Invocation *invocation, const json_t *status)
{
    const json_t *units = json_object_get(status, "units"), *first = json_array_get(units, 0);
    const json_t *probes = json_array_get(first, ROW_PROBES);
    const char *name;
    json_int_t total = 0;
    json_t *count;

    json_object_foreach(json_object_get(status, "counts"), name, count)
        total += json_integer_value(count);

    if (first) {
        size_t lines = total > (json_int_t)json_array_size(units)
                           ? usec_sub(render_height(), LINES_BELOW_TABLE)
                           : SIZE_MAX;
        json_int_t left = total - (json_int_t)table_print_within(units_table(units), &lines);

        if (left > 0)
            render_line(STYLE_FAINT, "and %lld more; --all lists them", left);
        putchar('\n');
    }
    if (total == 1 && json_array_size(probes) > 0) {
        units_show_probes(probes);
        putchar('\n');
    }
    units_show_summary(status);
}

static ExitStatus run_status(const Invocation *invocation)
{
    bool all = invocation->json || option_value(invocation, "all") || !isatty(STDOUT_FILENO);

    return client_show(invocation, "status",
                       json_pack("{s:o, s:i, s:b}", "unit", json_text(invocation->arguments[0]),
                                 "limit", all ? 0 : UNITS_AT_A_GLANCE, "rows", !invocation->json),
                       show_status);
}

const Command command_status = {
    .name = "status",
    .arguments = "[UNIT]",
    .summary = "Show every unit, worst first, or one unit's probes",
    .details =
        "The exit status is 0 if all is well, 1 for a warning or a degraded unit, 2 for a failed\n"
        "one, and 3 if one is unknown or starting.",
    .group = GROUP_LOOK,
    .arguments_max = 1,
    .options = OPTIONS({"all", NULL, "List every unit on a terminal, even if there are over 100"}),
    .run = run_status,
};

static void show_incidents(const Invocation *invocation, const json_t *result)
{
    const json_t *incidents = json_object_get(result, "incidents");

    if (json_array_size(incidents) > 0)
        table_print(units_incident_table(incidents));
    else
        puts("No incidents.");
}

static ExitStatus run_incidents(const Invocation *invocation)
{
    return client_show(invocation, "incidents",
                       json_pack("{s:b}", "all", option_value(invocation, "all") != NULL),
                       show_incidents);
}

const Command command_incidents = {
    .name = "incidents",
    .summary = "List the open and cooling incidents",
    .group = GROUP_LOOK,
    .options = OPTIONS({"all", NULL, "Also the last 200 that were closed"}),
    .run = run_incidents,
};
