/* planarian metrics */
#include <stdio.h>

#include "cli/client.h"

static void show(const Invocation *invocation, const json_t *result)
{
    fputs(json_get_string(result, "metrics"), stdout);
}

static ExitStatus run(const Invocation *invocation)
{
    return client_show(invocation, "metrics", NULL, show);
}

const Command command_metrics = {
    .name = "metrics",
    .summary = "Print statuses, durations and counts for Prometheus",
    .details = "The daemon also keeps them in metrics.prom, beside its socket.",
    .group = GROUP_RECORDS,
    .run = run,
};
