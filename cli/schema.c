/* planarian schema */
#include "core/manifest/schema.h"

#include "cli/command.h"
#include "cli/render.h"

static ExitStatus run(const Invocation *invocation)
{
    json_auto_t *schema = config_schema(option_value(invocation, "settings"));

    render_json(schema);
    return EXIT_OK;
}

const Command command_schema = {
    .name = "schema",
    .summary = "Print the JSON Schema of a manifest, for an editor",
    .group = GROUP_START,
    .options = OPTIONS({"settings", NULL, "The schema of planarian.yaml instead"}),
    .run = run,
};
