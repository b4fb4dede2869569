/* planarian reload, and planarian desired accept */
#include "base/parse.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/render.h"
#include "core/manifest/load.h"

static void show(const Invocation *invocation, const json_t *result)
{
    const json_t *mistake;
    size_t i;

    json_array_foreach(json_object_get(result, "errors"), i, mistake)
        render_error("%s", json_string_value(mistake));
    render_line(STYLE_PLAIN, "%s", json_get_string(result, "message"));
}

static ExitStatus run_reload(const Invocation *invocation)
{
    return client_show(invocation, "reload", NULL, show);
}

const Command command_reload = {
    .name = "reload",
    .summary = "Load the configuration again; one with mistakes changes nothing",
    .group = GROUP_ACT,
    .run = run_reload,
};

static ExitStatus run_accept(const Invocation *invocation)
{
    const char *path = invocation->arguments[0];
    _cleanup_(buffer_done) Buffer text = {0};
    uint64_t sequence;

    if (parse_u64(option_value(invocation, "sequence"), &sequence) < 0 || sequence == 0 ||
        sequence > INT64_MAX)
        return command_fail(invocation, EXIT_USAGE, "--sequence needs a whole number from 1 up");

    int r = file_argument_read(path, MANIFEST_SIZE_MAX, &text);
    if (r == -EFBIG)
        return command_fail(invocation, EXIT_BAD_CONFIG, "%s is larger than %s", path,
                            FORMAT_SIZE(MANIFEST_SIZE_MAX));
    if (r < 0)
        return command_fail(invocation, EXIT_BAD_CONFIG, "Cannot read %s: %s", path, strerror(-r));

    /* In hexadecimal, so that the daemon gets the very bytes, in whichever encoding YAML allows. */
    _cleanup_free_ char *hex = text_hex(text.data, text.size);
    return client_show(invocation, "desired-accept",
                       json_pack("{s:o, s:s, s:I}", "name", json_text(path), "manifest", hex,
                                 "sequence", (json_int_t)sequence),
                       show);
}

const Command command_desired_accept = {
    .name = "desired accept",
    .arguments = "FILE --sequence N",
    .summary = "Take a manifest from an outside source, in place of the last one",
    .details = "Its units stand beside those in units.d. A sequence number that is not above the "
               "last one\n"
               "accepted is refused, so an old manifest cannot come back. FILE may be - for "
               "standard input.",
    .group = GROUP_ACT,
    .arguments_min = 1,
    .arguments_max = 1,
    .options = OPTIONS({"sequence", "N", "This manifest's number"}),
    .run = run_accept,
};
