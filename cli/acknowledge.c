/* planarian acknowledge */
#include "cli/client.h"

static ExitStatus run(const Invocation *invocation)
{
    json_int_t id;

    return id_argument(invocation, invocation->arguments[0], &id)
               ?: client_show(invocation, "acknowledge", json_pack("{s:I}", "incident", id), NULL);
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
