/* planarian probe run */
#include <signal.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "cli/check.h"
#include "cli/client.h"
#include "cli/render.h"
#include "core/api/results.h"
#include "core/local-pool.h"
#include "core/manifest/load.h"
#include "core/manifest/target.h"
#include "prober/pool.h"
#include "prober/secrets.h"
#include "sandbox/sandbox.h"

/* A run without the daemon. */
typedef struct LocalRun {
    sd_event *event;
    ProbePool *pool;
    Config *config;
    VECTOR(PooledProbe *) probes;
    Results *results;
    json_t *answer;
    ExitStatus status;
} LocalRun;

static char *describe_phases(const json_t *result)
{
    const json_t *phases = json_object_get(result, "phases_ms");
    Buffer text = {0};

    for (size_t phase = 0; phase < PHASE_RUN; phase++)
        if (json_object_get(phases, phase_names[phase]))
            buffer_printf(&text, "%s%s %s", text.size > 0 ? ", " : "", phase_names[phase],
                          FORMAT_DURATION((usec_t)(json_get_number(phases, phase_names[phase]) *
                                                   USEC_PER_MSEC)));
    return buffer_take(&text);
}

static void show_output(const json_t *result)
{
    _cleanup_strv_ char **lines = strv_split(json_get_string(result, "output"), "\r\n");

    if (!*lines)
        return;
    render_line(STYLE_STRONG, "%s/%s%s", json_get_string(result, "unit"),
                json_get_string(result, "probe"),
                json_get_boolean(result, "truncated") ? " (truncated)" : "");
    STRV_FOREACH(line, lines)
        render_line(STYLE_PLAIN, "  %s", *line);
}

static void show(const Invocation *invocation, const json_t *answer)
{
    const json_t *results = json_object_get(answer, "results"), *result;
    Table *table = TABLE("UNIT", "PROBE", "OUTCOME", ">TIME", "~PHASES", "~DETAIL");
    size_t i;

    json_array_foreach(results, i, result) {
        const char *outcome = json_get_string(result, "outcome");
        _cleanup_free_ char *phases = describe_phases(result);

        table_text(table, STYLE_PLAIN, json_get_string(result, "unit"));
        table_text(table, STYLE_PLAIN, json_get_string(result, "probe"));
        table_text(table, style_of(outcome), outcome);
        table_text(
            table, STYLE_PLAIN,
            FORMAT_DURATION((usec_t)(json_get_number(result, "duration_ms") * USEC_PER_MSEC)));
        table_text(table, STYLE_FAINT, phases);
        table_text(table, STYLE_PLAIN, json_get_string(result, "detail"));
    }
    table_print(table);
    if (option_value(invocation, "output"))
        json_array_foreach(results, i, result)
            show_output(result);
}

static void on_all_done(ExitStatus status, json_t *answer, void *userdata)
{
    LocalRun *run = userdata;

    run->status = status;
    run->answer = answer;
    sd_event_exit(run->event, 0);
}

static void submit(LocalRun *run, const char *unit, const char *name, ProbeSpec *spec)
{
    PooledProbe *probe = pooled_probe_new(run->pool, spec, results_collect,
                                          results_expect(run->results, unit, name));

    VECTOR_PUSH(run->probes, probe);
    pooled_probe_want_output(probe, true);
    pooled_probe_submit(probe);
}

/* Counts the manifests' probes that the argument names, or all of them, and perhaps submits them.
 */
static size_t visit_probes(LocalRun *run, const char *argument, bool submitting)
{
    const char *slash = argument ? strchr(argument, '/') : NULL;
    _cleanup_free_ char *name = argument ? xmemdup(argument, strcspn(argument, "/")) : NULL;
    const UnitConfig *named = name && run->config ? config_unit_named(run->config, name) : NULL;
    size_t n = 0;

    for (size_t i = 0; run->config && i < run->config->units.n; i++) {
        const UnitConfig *unit = &run->config->units.items[i];

        VECTOR_FOREACH(probe, unit->probes)
            if (!argument || (unit == named && (!slash || streq(slash + 1, probe->name)))) {
                n++;
                if (submitting)
                    submit(run, unit->id, probe->name, probe->spec);
            }
    }
    return n;
}

/* Without the login, and with any credential in its query blanked. */
static char *target_shown(const char *target, const ProbeSpec *spec)
{
    const char *host = strstr(target, "//") + 2, *at = memrchr(host, '@', strcspn(host, "/?#"));
    const char *start = at ? at + 1 : host, *query = strchrnul(start, '?');
    _cleanup_strv_ char **secrets = secrets_collect(spec);
    _cleanup_(buffer_done) Buffer blanked = {0};

    buffer_printf(&blanked, "%s", query);
    secrets_blank(secrets, &blanked, false);
    return xasprintf("%.*s%.*s%s", (int)(host - target), target, (int)(query - start), start,
                     buffer_text(&blanked));
}

static ExitStatus visit_arguments(const Invocation *invocation, LocalRun *run, usec_t timeout,
                                  bool submitting)
{
    if (invocation->n_arguments == 0)
        visit_probes(run, NULL, submitting);

    STRV_FOREACH(argument, invocation->arguments) {
        _cleanup_free_ char *why = NULL;

        if (!config_is_target(*argument)) {
            if (visit_probes(run, *argument, submitting) == 0)
                return command_fail(invocation, EXIT_USAGE,
                                    "\"%s\" is neither a target nor in a manifest that was given",
                                    *argument);
            continue;
        }

        _cleanup_(probe_spec_unrefp) ProbeSpec *spec =
            config_probe_for_target(*argument, timeout, &why);
        if (!spec)
            return command_fail(invocation, EXIT_USAGE, "%s", why);

        _cleanup_free_ char *shown = target_shown(*argument, spec);
        if (submitting)
            submit(run, shown, probe_kinds[spec->kind].name, spec);
    }
    return EXIT_OK;
}

static ExitStatus load_manifests(const Invocation *invocation, LocalRun *run)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_strv_ char **paths = NULL;

    VECTOR_FOREACH(option, invocation->options)
        if (streq(option->name, "manifest"))
            strv_add(&paths, option->value);
    if (!paths || (run->config = config_load_files(paths, &mistakes)))
        return EXIT_OK;

    show_mistakes(&mistakes);
    return command_fail(invocation, EXIT_BAD_CONFIG, "No probe was run");
}

static void local_run_done(LocalRun *run)
{
    VECTOR_FOREACH(probe, run->probes)
        pooled_probe_free(*probe);
    VECTOR_CLEAR(run->probes);
    probe_pool_free(run->pool);
    sd_event_unref(run->event);
    config_free(run->config);
    json_decref(run->answer);
}

static ExitStatus run_locally(const Invocation *invocation)
{
    _cleanup_(local_run_done) LocalRun run = {0};
    usec_t timeout = 0;

    if (!option_duration(invocation, "timeout", &timeout))
        return EXIT_USAGE;

    /* The first visit only checks, so that a mistyped name runs nothing. */
    ExitStatus status =
        load_manifests(invocation, &run) ?: visit_arguments(invocation, &run, timeout, false);
    if (status != EXIT_OK)
        return status;
    if (local_pool_open(option_value(invocation, "sandbox-user"), &run.event, &run.pool) < 0)
        return command_fail(invocation, EXIT_BAD_CONFIG, "No probe was run");

    run.results = results_new(on_all_done, &run);
    visit_arguments(invocation, &run, timeout, true);
    results_close(run.results);
    if (sd_event_loop(run.event) < 0)
        return command_fail(invocation, EXIT_UNKNOWN, "The event loop failed");

    if (invocation->json)
        render_json(run.answer);
    else
        show(invocation, run.answer);
    return run.status;
}

static ExitStatus run(const Invocation *invocation)
{
    const char *first = invocation->arguments[0];
    bool local = option_value(invocation, "manifest");

    STRV_FOREACH(argument, invocation->arguments)
        local |= config_is_target(*argument);
    if (local)
        return run_locally(invocation);
    if (option_value(invocation, "timeout"))
        return command_fail(invocation, EXIT_USAGE,
                            "--timeout is for targets; a unit's probes have their own");

    /* A user is let in by the first unit, and the daemon checks the rest. */
    _cleanup_free_ char *unit = first ? xmemdup(first, strcspn(first, "/")) : NULL;
    return client_show(invocation, "probe-run",
                       json_pack("{s:o, s:o}", "unit", json_text(unit), "probes",
                                 json_strv(invocation->arguments)),
                       show);
}

const Command command_probe_run = {
    .name = "probe run",
    .arguments = "[UNIT[/PROBE]... | TARGET...]",
    .summary = "Run probes now, and show each phase's time",
    .details =
        "Units are probed through the daemon; without one named, all probes that have no side\n"
        "effects run. A manifest, or an http://, https:// or tcp:// target, needs no daemon and\n"
        "gets the same sandbox.",
    .group = GROUP_LOOK,
    .arguments_max = ARGUMENTS_ANY,
    .options = OPTIONS({"manifest", "FILE", "Run the probes in this file, without the daemon"},
                       {"timeout", "DURATION", "The deadline of each target (2s)"},
                       {"output", NULL, "Also print what each probe read"},
                       {"sandbox-user", "USER",
                        "Whom root's probes run as, without the daemon (" SANDBOX_USER ")"}),
    .run = run,
};
