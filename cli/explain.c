/* planarian explain */
#include <stdio.h>

#include "cli/client.h"
#include "cli/units.h"

static void show(const Invocation *invocation, const json_t *story)
{
    static const char *const sections[][2] = {
        {"evidence", "Evidence"},      {"cause", "Cause"},
        {"affected", "Also affected"}, {"tried", "What was tried"},
        {"next", "What happens next"}, {"commands", "What you can type"},
    };
    const json_t *unit = json_object_get(story, "unit"), *line;
    const char *status = json_get_string(unit, "status"),
               *description = json_get_string(story, "description");
    ShortText age = units_format_age(unit, "for_ms");
    size_t i;

    render_text(STYLE_STRONG, "%s", json_get_string(unit, "id"));
    if (description)
        render_text(STYLE_PLAIN, " (%s)", description);
    fputs(" is ", stdout);
    render_text(style_of(status), "%s", status);
    render_line(STYLE_PLAIN, "%s%s.", *age.text ? ", and has been for " : "", age.text);

    for (size_t section = 0; section < ELEMENTSOF(sections); section++)
        json_array_foreach(json_object_get(story, sections[section][0]), i, line) {
            if (i == 0) {
                putchar('\n');
                render_line(STYLE_STRONG, "%s", sections[section][1]);
            }
            render_line(STYLE_PLAIN, "  %s", json_string_value(line));
        }
}

static ExitStatus run(const Invocation *invocation)
{
    return client_show(invocation, "explain",
                       json_pack("{s:o}", "unit", json_text(invocation->arguments[0])), show);
}

const Command command_explain = {
    .name = "explain",
    .arguments = "UNIT",
    .summary = "Say what is wrong with a unit, what was tried, and what happens next",
    .group = GROUP_LOOK,
    .arguments_min = 1,
    .arguments_max = 1,
    .run = run,
};
