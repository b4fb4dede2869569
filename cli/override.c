/* planarian suppress, lift, hold and release: each command's name is its method's. */
#include "cli/client.h"

#define OPTION_REASON                                                       \
    {                                                                       \
        "reason", "TEXT", "Why, for the journal and for whoever looks next" \
    }
#define OPTION_FOR                                         \
    {                                                      \
        "for", "DURATION", "End by itself after this long" \
    }

static ExitStatus run(const Invocation *invocation)
{
    bool until_boot = option_value(invocation, "until-boot");
    usec_t duration = 0;

    if (!option_duration(invocation, "for", &duration))
        return EXIT_USAGE;
    if (until_boot && duration > 0)
        return command_fail(invocation, EXIT_USAGE, "Give --for or --until-boot, not both");
    return client_show(invocation, invocation->command->name,
                       json_pack("{s:o, s:o, s:I, s:b}", "unit",
                                 json_text(invocation->arguments[0]), "reason",
                                 json_text(option_value(invocation, "reason")), "duration_us",
                                 (json_int_t)duration, "until_boot", until_boot),
                       NULL);
}

const Command command_suppress = {
    .name = "suppress",
    .arguments = "UNIT",
    .summary = "Stop a unit and keep it stopped",
    .group = GROUP_ACT,
    .arguments_min = 1,
    .arguments_max = 1,
    .options = OPTIONS(OPTION_FOR, {"until-boot", NULL, "End at the next boot"}, OPTION_REASON),
    .run = run,
};

const Command command_lift = {
    .name = "lift",
    .arguments = "UNIT",
    .summary = "End a suppression and start the unit",
    .group = GROUP_ACT,
    .arguments_min = 1,
    .arguments_max = 1,
    .options = OPTIONS(OPTION_REASON),
    .run = run,
};

const Command command_hold = {
    .name = "hold",
    .arguments = "[UNIT]",
    .summary = "Keep watching a unit, or the machine, but change nothing unasked",
    .group = GROUP_ACT,
    .arguments_max = 1,
    .options = OPTIONS(OPTION_FOR, OPTION_REASON),
    .run = run,
};

const Command command_release = {
    .name = "release",
    .arguments = "[UNIT]",
    .summary = "End a hold",
    .group = GROUP_ACT,
    .arguments_max = 1,
    .options = OPTIONS(OPTION_REASON),
    .run = run,
};
