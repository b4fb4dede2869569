/* planarian acknowledge */
#include "base/parse.h"
#include "cli/client.h"

static ExitStatus run(const Invocation *invocation)
{
    uint64_t id;

    if (parse_u64(invocation->arguments[0], &id) < 0)
        return command_fail(
            invocation, EXIT_USAGE,
            "An incident is named by its number, which \"planarian incidents\" shows");
    return client_show(invocation, "acknowledge", json_pack("{s:I}", "incident", (json_int_t)id),
                       NULL);
}

const Command command_acknowledge = {
    .name = "acknowledge",
    .arguments = "INCIDENT",
    .summary = "Accept a finding of the boot report",
    .group = GROUP_ACT,
    .arguments_min = 1,
    .arguments_max = 1,
    .run = run,
};
