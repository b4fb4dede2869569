#include "cli/command.h"

#include "base/log.h"
#include "cli/render.h"

const char *option_value(const Invocation *invocation, const char *name)
{
    const char *value = NULL;

    VECTOR_FOREACH(option, invocation->options)
        if (streq(option->name, name))
            value = option->value;
    return value;
}

bool option_duration(const Invocation *invocation, const char *name, usec_t *ret)
{
    const char *text = option_value(invocation, name);

    if (!text || (parse_duration(text, ret) == 0 && *ret > 0))
        return true;
    command_fail(invocation, EXIT_USAGE,
                 "--%s takes a duration such as 30s, 10min or 2h, not \"%s\"", name, text);
    return false;
}

ExitStatus command_fail(const Invocation *invocation, ExitStatus status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *message = xvasprintf(format, arguments);
    va_end(arguments);

    log_error("%s", message);
    if (invocation->json) {
        _cleanup_(json_decrefp) json_t *error = json_pack("{s:o}", "error", json_text(message));
        render_json(error);
    }
    return status;
}
