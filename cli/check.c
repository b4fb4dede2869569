/* planarian check */
#include "cli/check.h"

#include "cli/command.h"
#include "cli/render.h"
#include "core/manifest/load.h"

static size_t count_probes(const Config *config)
{
    size_t probes = 0;

    VECTOR_FOREACH(unit, config->units)
        probes += unit->probes.n;
    return probes;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void show_mistakes(const Mistakes *mistakes)
{
    VECTOR_FOREACH(mistake, *mistakes) {
        _cleanup_free_ char *line = mistake_format(mistake);
        render_error("%s", line);
    }
}

static void show(const Config *config, const Mistakes *mistakes)
{
    show_mistakes(mistakes);
    if (!config)
        return;

    size_t units = config->units.n, probes = count_probes(config);
    render_line(STYLE_GOOD, "The configuration is valid: %zu unit%s, %zu probe%s.", units,
                plural(units), probes, plural(probes));
}

static ExitStatus run(const Invocation *invocation)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(config_freep) Config *config =
        config_check(&invocation->places, invocation->arguments,
                     option_value(invocation, "portable"), &mistakes);

    if (invocation->json) {
        json_auto_t *result = json_pack("{sb sI sI so}", "valid", config != NULL, "units",
                                        (json_int_t)(config ? config->units.n : 0), "probes",
                                        (json_int_t)(config ? count_probes(config) : 0), "mistakes",
                                        mistakes_to_json(&mistakes));
        render_json(result);
    } else {
        show(config, &mistakes);
    }
    return config ? EXIT_OK : EXIT_BAD_CONFIG;
}

const Command command_check = {
    .name = "check",
    .arguments = "[FILE…]",
    .summary = "Validate the configuration, or those manifests",
    .details =
        "Lists every mistake as FILE:LINE:COLUMN, with the likely mend. A folder stands for\n"
        "the manifests in it, and a file named planarian.yaml is read as settings.",
    .group = GROUP_START,
    .arguments_max = ARGUMENTS_ANY,
    .options = OPTIONS(
        {"portable", NULL, "For another machine: seek no program, secret file or time zone here"}),
    .run = run,
};
