/* planarian reload */
#include "cli/client.h"
#include "cli/render.h"

static void show(const Invocation *invocation, const json_t *result)
{
    const json_t *mistake;
    size_t i;

    json_array_foreach(json_object_get(result, "errors"), i, mistake)
        render_error("%s", json_string_value(mistake));
    render_line(STYLE_PLAIN, "%s", json_get_string(result, "message"));
}

static ExitStatus run(const Invocation *invocation)
{
    return client_show(invocation, "reload", NULL, show);
}

const Command command_reload = {
    .name = "reload",
    .summary = "Load the configuration again; one with mistakes changes nothing",
    .group = GROUP_ACT,
    .run = run,
};
