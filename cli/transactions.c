/* planarian transactions and resolve */
#include "cli/transactions.h"

#include "cli/client.h"
#include "core/api/change-views.h"
#include "core/model/state.h"
#include "core/store/store.h"

static json_t *read_from_journal(const Places *places, uint64_t id)
{
    _cleanup_(state_done) State state = {0};
    _cleanup_(journal_image_done) JournalImage image = {0};

    return store_load(places, &state, &image) < 0 ? NULL
                                                  : transactions_to_json(&state.changes, id, true);
}

bool transactions_fetch(const Invocation *invocation, uint64_t id, json_t **ret)
{
    client_try(invocation, "transactions", json_pack("{s:I}", "id", (json_int_t)id), ret);
    if (*ret)
        return true;
    *ret = read_from_journal(&invocation->places, id);
    return false;
}

Style transaction_style(const char *state)
{
    if (streq(state, "Committed"))
        return STYLE_GOOD;
    if (startswith(state, "Re"))
        return STYLE_BAD; /* Rejected, Reverting, Reverted and RecoveryFailed. */
    return STYLE_STRONG;
}

static void show_fact(const json_t *transaction, const char *label, const char *key)
{
    const char *fact = json_get_string(transaction, key);

    if (!isempty(fact))
        render_line(STYLE_PLAIN, "  %-19s %s", label, fact);
}

void transaction_show_failure(const json_t *transaction)
{
    const char *state = json_get_string(transaction, "state");

    render_text(STYLE_BAD, "%-11s", state);
    render_line(STYLE_PLAIN, " %s", json_get_string(transaction, "reason") ?: "");
    if (!json_get_boolean(transaction, "unresolved")) {
        if (streq(state, "Reverted") && json_get_string(transaction, "observed"))
            render_line(STYLE_PLAIN, "%-11s back on %s, where %s", "",
                        json_get_string(transaction, "base"),
                        json_get_string(transaction, "observed"));
        return;
    }

    show_fact(transaction, "candidate", "generation");
    show_fact(transaction, "revert target", "base");
    show_fact(transaction, "failed step", "failed_step");
    show_fact(transaction, "observed", "observed");
    show_fact(transaction, "base override", "base_override_hash");
    show_fact(transaction, "candidate override", "override_hash");
    render_line(STYLE_PLAIN, "Nothing is repaired until you have put the machine right and run");
    render_line(STYLE_PLAIN,
                "  planarian resolve %lld --as-committed|--as-reverted|--manual-repaired",
                json_get_integer(transaction, "id"));
}

static void show(const json_t *result)
{
    const json_t *list = json_object_get(result, "transactions"), *transaction;
    size_t i;

    if (json_array_size(list) == 0) {
        render_line(STYLE_PLAIN, "No transactions.");
        return;
    }

    Table *table = TABLE(">ID", "BEGUN", "STATE", "GENERATION", "~NOTE");
    json_array_foreach(list, i, transaction) {
        const char *state = json_get_string(transaction, "state");
        const char *resolution = json_get_string(transaction, "resolution");
        const char *asks = json_get_string(transaction, "asks");

        table_cell(table, STYLE_PLAIN, "%lld", json_get_integer(transaction, "id"));
        table_text(table, STYLE_FAINT,
                   FORMAT_LOCAL_TIME(json_get_integer(transaction, "opened_usec")));
        table_text(table, transaction_style(state), state);
        table_text(table, STYLE_PLAIN,
                   json_get_string(transaction, "generation")
                       ?: json_get_string(transaction, "override"));
        if (resolution || asks)
            table_cell(table, STYLE_PLAIN, "%s%s", asks ? "awaits approval: " : "resolved ",
                       asks ?: resolution);
        else
            table_text(table, STYLE_PLAIN, json_get_string(transaction, "reason"));
    }
    table_print(table);

    json_array_foreach(list, i, transaction)
        if (json_get_boolean(transaction, "unresolved")) {
            render_line(STYLE_PLAIN, "%s", "");
            transaction_show_failure(transaction);
        }
}

static ExitStatus list(const Invocation *invocation)
{
    json_auto_t *result = NULL;

    transactions_fetch(invocation, 0, &result);
    if (!result)
        return client_show(invocation, "transactions", NULL, NULL);
    if (invocation->json)
        render_json(result);
    else
        show(result);
    return EXIT_OK;
}

static ExitStatus resolve(const Invocation *invocation)
{
    const char *resolution = NULL;
    size_t given = 0;

    for (Resolution each = 0; each < RESOLUTION_COUNT; each++)
        if (option_value(invocation, resolution_names[each])) {
            resolution = resolution_names[each];
            given++;
        }
    if (given != 1)
        return command_fail(invocation, EXIT_USAGE,
                            "Give one of --as-committed, --as-reverted and --manual-repaired");
    return client_show(invocation, "resolve",
                       json_pack("{s:o, s:s}", "id", json_text(invocation->arguments[0]),
                                 "resolution", resolution),
                       NULL);
}

const Command command_transactions = {
    .name = "transactions",
    .summary = "List the recent system changes",
    .details = "If planariad is not running, they are read from the journal.",
    .group = GROUP_CHANGE,
    .run = list,
};

const Command command_resolve = {
    .name = "resolve",
    .arguments = "TXN",
    .summary = "Clear the interlock that a failed revert has set",
    .details = "It records what you found or did, and changes nothing else. After the journal has\n"
               "run out of space, TXN is \"" STORE_SENTINEL_ID "\".",
    .group = GROUP_CHANGE,
    .arguments_min = 1,
    .arguments_max = 1,
    .options = OPTIONS({"as-committed", NULL, "the candidate is in place, and stays"},
                       {"as-reverted", NULL, "the base is back in place"},
                       {"manual-repaired", NULL, "the machine was put right in another way"}),
    .run = resolve,
};
