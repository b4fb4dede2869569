#include "cli/command.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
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

ExitStatus path_argument(const Invocation *invocation, const char *given, json_t **ret)
{
    _cleanup_free_ char *path = realpath(given, NULL);

    if (!path)
        return command_fail(invocation, EXIT_USAGE, "Cannot find %s: %s", given, strerror(errno));
    *ret = json_string(path);
    return *ret ? EXIT_OK : command_fail(invocation, EXIT_USAGE, "%s is not valid UTF-8", path);
}

ExitStatus id_argument(const Invocation *invocation, const char *given, json_int_t *ret)
{
    uint64_t id;

    if (parse_u64(given, &id) < 0 || id == 0 || id > INT64_MAX)
        return command_fail(invocation, EXIT_USAGE, "\"%s\" is not an id", given);
    *ret = (json_int_t)id;
    return EXIT_OK;
}

int file_argument_read(const char *given, size_t size_max, Buffer *buffer)
{
    /* /dev/stdin cannot be opened if it is a socket, or another user's pipe. */
    return streq(given, "-") ? fd_read_all(STDIN_FILENO, size_max, buffer)
                             : file_read(given, size_max, buffer);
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
