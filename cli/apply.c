/* planarian apply and rollback. The daemon owns the change; these only begin and follow it. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/client.h"
#include "cli/render.h"
#include "cli/transactions.h"

#define POLL_INTERVAL (100 * USEC_PER_MSEC)
/* Long enough for the watchdog to take over and move the transaction. */
#define ABANDONED_AFTER (2 * USEC_PER_MINUTE)

static const char *describe_progress(const json_t *transaction)
{
    static const struct {
        const char *state, *step, *text;
    } rows[] = {
        {"Prepared", "stage", "staging"},
        {"Staged", "build", "building and inspecting the generation"},
        {"Built", NULL, "noting which units are healthy beforehand"},
        {"Built", "publish", "publishing a boot entry"},
        {"Activating", "activate", "activating"},
        {"Checking", NULL, "probing the canonical units"},
        {"Checking", "promote", "they stayed healthy; promoting"},
        {"Promoted", "commit", "committing"},
        {"Reverting", "revert", "going back"},
        {"Reverting", NULL, "probing the units again"},
    };

    for (size_t i = 0; i < ELEMENTSOF(rows); i++)
        if (streq(rows[i].state, json_get_string(transaction, "state")) &&
            streq(rows[i].step, json_get_string(transaction, "step")))
            return rows[i].text;
    return NULL;
}

static void show_progress(const json_t *transaction)
{
    const char *state = json_get_string(transaction, "state");

    render_text(transaction_style(state), "%-11s", state);
    render_line(STYLE_PLAIN, " %s", describe_progress(transaction));
    if (streq(state, "Activating")) {
        const json_t *unit;
        size_t i;

        json_array_foreach(json_object_get(transaction, "excused"), i, unit)
            render_line(STYLE_FAINT, "%-11s %s was not healthy before, and does not count", "",
                        json_string_value(unit));
    }
    fflush(stdout);
}

static void show_outcome(const json_t *transaction)
{
    const char *state = json_get_string(transaction, "state");
    const char *generation = json_get_string(transaction, "generation");
    const char *diff = json_get_string(transaction, "boot_diff");
    const char *blocked = json_get_string(transaction, "blocked_because");
    json_int_t approval = json_get_integer(transaction, "approval");

    if (blocked) {
        render_line(STYLE_BAD, "%-11s cannot go on: %s", state, blocked);
        render_line(STYLE_PLAIN, "Once that is mended, the change ends as after a crash.");
    } else if (approval != 0) {
        render_line(STYLE_WARN, "Waiting for approval: %s.", json_get_string(transaction, "asks"));
        render_line(STYLE_PLAIN, "To allow it: planarian approve %lld", approval);
    } else if (streq(state, "Committed")) {
        render_line(STYLE_GOOD, "%-11s %s is live_tested", state, generation);
        if (!isempty(diff))
            render_line(STYLE_WARN,
                        "It changes the %s, which only a reboot can test. It will not be "
                        "known_good until then.",
                        diff);
    } else if (streq(state, "AwaitingBoot")) {
        render_line(STYLE_WARN, "%s: reboot to try %s once.", state, generation);
        render_line(STYLE_PLAIN, "The present default stays until it passes its probes.");
    } else {
        transaction_show_failure(transaction);
    }
}

static ExitStatus exit_status_of(const json_t *transaction)
{
    const char *state = json_get_string(transaction, "state");

    if (json_get_integer(transaction, "approval") != 0)
        return EXIT_AWAITING_APPROVAL;
    return streq(state, "Committed") || streq(state, "AwaitingBoot") ? EXIT_OK : EXIT_FAILED;
}

/* Returns the transaction once it has ended, waits for someone or cannot go on; NULL if it has no
 * owner. */
static json_t *follow(const Invocation *invocation, uint64_t id)
{
    usec_t heard_at = clock_now(CLOCK_MONOTONIC);
    const char *shown = NULL;
    bool was_served = true;

    while (clock_now(CLOCK_MONOTONIC) < heard_at + ABANDONED_AFTER) {
        json_auto_t *result = NULL;
        bool served = transactions_fetch(invocation, id, &result);
        json_t *transaction = json_array_get(json_object_get(result, "transactions"), 0);
        const char *progress = describe_progress(transaction);
        const char *blocked = json_get_string(result, "blocked_because");

        if (transaction &&
            (json_get_boolean(transaction, "waiting") || json_get_boolean(transaction, "finished")))
            return json_incref(transaction);
        if (transaction && blocked) {
            json_object_set_new(transaction, "blocked_because", json_text(blocked));
            return json_incref(transaction);
        }
        if (was_served && !served)
            render_error("planariad does not answer. Waiting for it, or for the watchdog.");
        if (progress && progress != shown && !invocation->json)
            show_progress(transaction);
        if (served || (progress && progress != shown))
            heard_at = clock_now(CLOCK_MONOTONIC);
        shown = progress ?: shown;
        was_served = served;
        usleep(served ? POLL_INTERVAL : 5 * POLL_INTERVAL);
    }
    return NULL;
}

static ExitStatus change(const Invocation *invocation, const char *method, json_t *params)
{
    json_auto_t *begun = NULL;
    ExitStatus status = client_call(invocation, method, params, &begun);
    uint64_t id = json_get_integer(begun, "id");

    if (!begun)
        return status;
    if (!invocation->json) {
        render_line(STYLE_FAINT, "%s", json_get_string(begun, "message"));
        fflush(stdout);
    }

    json_auto_t *transaction =
        option_value(invocation, "no-wait") ? json_incref(begun) : follow(invocation, id);
    if (!transaction)
        return command_fail(invocation, EXIT_NO_DAEMON,
                            "Nobody is seeing to transaction %" PRIu64 ". Start planariad", id);
    if (invocation->json)
        render_json(transaction);
    if (transaction == begun)
        return EXIT_OK;
    if (!invocation->json)
        show_outcome(transaction);

    if (json_get_string(transaction, "blocked_because"))
        return EXIT_FAILED;
    /* Whoever ends a change under way has got what they asked for. */
    if (json_get_boolean(begun, "aborted"))
        return json_get_boolean(transaction, "unresolved") ? EXIT_FAILED : EXIT_OK;
    return exit_status_of(transaction);
}

static ExitStatus apply(const Invocation *invocation)
{
    const char *override = option_value(invocation, "override");
    const char *given = override ?: invocation->arguments[0];

    if ((invocation->n_arguments == 1) == (override != NULL))
        return command_fail(invocation, EXIT_USAGE, "Give either a generation or --override FILE");

    json_t *path;
    ExitStatus status = path_argument(invocation, given, &path);
    if (status != EXIT_OK)
        return status;
    return change(invocation, "apply",
                  json_pack("{s:o, s:b}", override ? "override" : "generation", path, "boot",
                            option_value(invocation, "boot") != NULL));
}

static ExitStatus rollback(const Invocation *invocation)
{
    return change(invocation, "rollback",
                  json_pack("{s:o, s:b}", "to", json_text(option_value(invocation, "to")), "boot",
                            option_value(invocation, "boot") != NULL));
}

#define OPTION_BOOT                                                                 \
    {                                                                               \
        "boot", NULL, "try it at the next boot, and leave the running system alone" \
    }
#define OPTION_NO_WAIT                                      \
    {                                                       \
        "no-wait", NULL, "return once the change has begun" \
    }

const Command command_apply = {
    .name = "apply",
    .arguments = "[GENERATION]",
    .summary = "Change to a generation, and go back unless the probes pass",
    .details =
        "The change goes on if this command is interrupted. The exit status is 0 once it is\n"
        "committed or awaits its boot, 2 if it is rejected or reverted, and 75 if it needs\n"
        "approval.",
    .group = GROUP_CHANGE,
    .arguments_max = 1,
    .options = OPTIONS({"override", "FILE", "build the generation from this file"}, OPTION_BOOT,
                       OPTION_NO_WAIT),
    .run = apply,
};

const Command command_rollback = {
    .name = "rollback",
    .summary = "End the change under way, or else go back to the previous generation",
    .group = GROUP_CHANGE,
    .options = OPTIONS({"to", "MARK", "previous, known_good or accepted_baseline"}, OPTION_BOOT,
                       OPTION_NO_WAIT),
    .run = rollback,
};
