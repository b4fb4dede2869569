/* planarian repair, and planarian clear */
#include <unistd.h>

#include "cli/client.h"
#include "cli/render.h"

#define POLL_INTERVAL (50 * USEC_PER_MSEC)

static ExitStatus show_outcome(const Invocation *invocation, const char *unit, json_t *repair)
{
    bool succeeded = json_get_boolean(repair, "succeeded");

    json_object_set_new(repair, "unit", json_string(unit));
    if (invocation->json)
        render_json(repair);
    else if (succeeded)
        render_line(STYLE_PLAIN,
                    "The repair (%s) of %s has run. Its probes will show whether it helped.",
                    json_get_string(repair, "action"), unit);
    else
        render_line(STYLE_BAD, "The repair (%s) of %s failed: %s",
                    json_get_string(repair, "action"), unit,
                    json_get_string(repair, "detail") ?: "");
    return succeeded ? EXIT_OK : EXIT_FAILED;
}

static ExitStatus run_repair(const Invocation *invocation)
{
    _cleanup_(json_decrefp) json_t *started = NULL;
    ExitStatus status =
        client_call(invocation, "repair",
                    json_pack("{s:o}", "unit", json_text(invocation->arguments[0])), &started);
    const char *unit = json_get_string(started, "unit");

    while (unit) {
        _cleanup_(json_decrefp) json_t *story = NULL;

        status = client_call(invocation, "explain", json_pack("{s:s}", "unit", unit), &story);
        if (!story)
            break;

        json_t *repair = json_object_get(story, "repair");
        if (json_get_integer(repair, "id") != json_get_integer(started, "id"))
            return command_fail(invocation, EXIT_UNKNOWN,
                                "Another repair has followed; see \"planarian history %s\"", unit);
        if (!json_get_boolean(repair, "running"))
            return show_outcome(invocation, unit, repair);
        usleep(POLL_INTERVAL);
    }
    return status;
}

const Command command_repair = {
    .name = "repair",
    .arguments = "UNIT",
    .summary = "Run a unit's next repair step now, and wait for it",
    .details =
        "It runs whatever the diagnosis, the budget or a hold would say, and is not charged.",
    .group = GROUP_ACT,
    .arguments_min = 1,
    .arguments_max = 1,
    .run = run_repair,
};

static ExitStatus run_clear(const Invocation *invocation)
{
    return client_show(invocation, "clear",
                       json_pack("{s:o}", "unit", json_text(invocation->arguments[0])), NULL);
}

const Command command_clear = {
    .name = "clear",
    .arguments = "UNIT",
    .summary = "Refill a unit's repair budget",
    .group = GROUP_ACT,
    .arguments_min = 1,
    .arguments_max = 1,
    .run = run_clear,
};
