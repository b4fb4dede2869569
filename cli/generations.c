/* planarian generations and gc */
#include <sys/stat.h>

#include "base/buffer.h"
#include "cli/client.h"
#include "cli/transactions.h"

static void show(const Invocation *invocation, const json_t *result)
{
    const json_t *list = json_object_get(result, "generations"), *generation, *mark;
    size_t i, j;

    if (json_array_size(list) == 0) {
        render_line(STYLE_PLAIN, "No generations are known yet.");
        return;
    }

    Table *table = TABLE("GENERATION", "MARKS");
    json_array_foreach(list, i, generation) {
        _cleanup_(buffer_done) Buffer marks = {0};

        json_array_foreach(json_object_get(generation, "marks"), j, mark)
            buffer_printf(&marks, "%s%s", j > 0 ? ", " : "", json_string_value(mark));
        table_text(table, STYLE_PLAIN, json_get_string(generation, "generation"));
        table_text(table, STYLE_PLAIN, buffer_text(&marks));
    }
    table_print(table);
    if (json_get_integer(result, "security_floor") > 0)
        render_line(STYLE_PLAIN, "Security floor: %lld",
                    json_get_integer(result, "security_floor"));
}

static ExitStatus list(const Invocation *invocation)
{
    return client_show(invocation, "generations", NULL, show);
}

static ExitStatus accept_baseline(const Invocation *invocation)
{
    json_t *path = NULL;
    struct stat st;

    if (invocation->n_arguments > 0 && stat(invocation->arguments[0], &st) == 0 &&
        !S_ISDIR(st.st_mode))
        return command_fail(invocation, EXIT_USAGE, "%s is not a folder, so it is no generation",
                            invocation->arguments[0]);

    ExitStatus status = invocation->n_arguments > 0
                            ? path_argument(invocation, invocation->arguments[0], &path)
                            : EXIT_OK;
    return status
               ?: client_show(invocation, "accept-baseline",
                              json_pack("{s:o*}", "generation", path), NULL);
}

static ExitStatus collect(const Invocation *invocation)
{
    return client_show(invocation, "gc", NULL, NULL);
}

const Command command_generations = {
    .name = "generations",
    .summary = "List the generations that matter, and what is known of each",
    .group = GROUP_CHANGE,
    .run = list,
};

const Command command_generations_accept = {
    .name = "generations accept",
    .arguments = "[GENERATION]",
    .summary = "Take the running generation as the baseline",
    .details = "Name it if it was put in place without planarian. Nothing is activated.",
    .group = GROUP_CHANGE,
    .arguments_max = 1,
    .run = accept_baseline,
};

const Command command_gc = {
    .name = "gc",
    .summary = "Collect garbage now",
    .details = "It runs the commands under \"gc\" in the settings, and the backend's collector.",
    .group = GROUP_CHANGE,
    .run = collect,
};
