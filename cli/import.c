/* planarian import monit, planarian import blackbox */
#include <libgen.h>
#include <unistd.h>

#include "cli/check.h"
#include "cli/draft/blackbox.h"
#include "cli/draft/monit.h"

static ExitStatus run_monit(const Invocation *invocation)
{
    const char *path = invocation->arguments[0];
    _cleanup_free_ char *comment = xasprintf("Imported from Monit's %s.", path);
    _cleanup_(draft_done) Draft draft;

    draft_init(&draft, comment);
    int r = monit_import(path, &draft);
    if (r < 0)
        return command_fail(invocation, EXIT_BAD_CONFIG, "cannot read %s: %s", path,
                            r == -EILSEQ ? "it is not text; save it as UTF-8" : strerror(-r));
    return draft_print(invocation, &draft);
}

const Command command_import_monit = {
    .name = "import monit",
    .arguments = "FILE",
    .summary = "Print a manifest for a Monit control file and its includes",
    .details = "Whatever cannot be carried over is listed by file and line, on standard error and\n"
               "at the end of the manifest. Run it on the machine that the manifest is for.",
    .group = GROUP_START,
    .arguments_min = 1,
    .arguments_max = 1,
    .run = run_monit,
};

static void read_targets(const Invocation *invocation, Blackbox *blackbox)
{
    _cleanup_free_ char *copy = xstrdup(invocation->arguments[0]);
    _cleanup_free_ char *beside = xasprintf("%s/prometheus.yml", dirname(copy));
    const char *prometheus = option_value(invocation, "prometheus");

    for (unsigned i = 1; i < invocation->n_arguments; i++) {
        _cleanup_free_ char *module = xstrdup(invocation->arguments[i]);
        char *target = strchr(module, '=');

        *target++ = '\0';
        blackbox_add_target(blackbox, (Origin){"(arguments)", 1, i}, module, target, NULL);
    }
    if (prometheus || (invocation->n_arguments == 1 && access(beside, F_OK) == 0))
        blackbox_read_prometheus(blackbox, prometheus ?: beside);
}

static ExitStatus run_blackbox(const Invocation *invocation)
{
    const char *path = invocation->arguments[0];
    _cleanup_free_ char *comment = xasprintf("Imported from blackbox_exporter's %s.", path);

    for (size_t i = 1; i < invocation->n_arguments; i++)
        if (!strchr(invocation->arguments[i], '='))
            return command_fail(invocation, EXIT_USAGE, "write each target as MODULE=TARGET");

    _cleanup_(draft_done) Draft draft;
    _cleanup_(blackbox_done) Blackbox blackbox;
    draft_init(&draft, comment);
    blackbox_init(&blackbox, &draft);
    blackbox_read_modules(&blackbox, path);
    read_targets(invocation, &blackbox);

    if (blackbox.mistakes.n > 0) {
        show_mistakes(&blackbox.mistakes);
        return command_fail(invocation, EXIT_BAD_CONFIG, "nothing was imported");
    }
    if (json_object_size(draft.units) == 0)
        draft_omit(&draft, (Origin){path, 1, 1},
                   "targets: none was found; give them as MODULE=TARGET, or with --prometheus");
    return draft_print(invocation, &draft);
}

const Command command_import_blackbox = {
    .name = "import blackbox",
    .arguments = "FILE [MODULE=TARGET…]",
    .summary = "Print a manifest for blackbox_exporter's modules and their targets",
    .details =
        "The targets come from the arguments or from Prometheus's configuration, by default\n"
        "the prometheus.yml beside FILE. Whatever cannot be carried over is listed by file\n"
        "and line, on standard error and at the end of the manifest.",
    .group = GROUP_START,
    .arguments_min = 1,
    .arguments_max = ARGUMENTS_ANY,
    .options = OPTIONS({"prometheus", "FILE", "Take the targets from the jobs that scrape /probe"}),
    .run = run_blackbox,
};
