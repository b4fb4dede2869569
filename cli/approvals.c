/* planarian approvals, approve and deny */
#include "cli/client.h"
#include "cli/transactions.h"

static void show(const Invocation *invocation, const json_t *result)
{
    const json_t *list = json_object_get(result, "approvals"), *approval;
    size_t i;

    if (json_array_size(list) == 0)
        render_line(STYLE_PLAIN, "Nothing waits for approval.");
    json_array_foreach(list, i, approval) {
        render_text(STYLE_STRONG, "%lld", json_get_integer(approval, "id"));
        render_line(STYLE_PLAIN, "  %s", json_get_string(approval, "summary"));
    }
}

static ExitStatus list(const Invocation *invocation)
{
    return client_show(invocation, "approvals", NULL, show);
}

static ExitStatus approve(const Invocation *invocation)
{
    const char *token = option_value(invocation, "token");
    const json_t *approval;
    json_auto_t *waiting = NULL;
    json_int_t id;
    size_t i;

    ExitStatus status = id_argument(invocation, invocation->arguments[0], &id);
    if (status == EXIT_OK && !token)
        status = client_call(invocation, "approvals", NULL, &waiting);
    if (status != EXIT_OK)
        return status;

    json_array_foreach(json_object_get(waiting, "approvals"), i, approval)
        if (json_get_integer(approval, "id") == id)
            token = json_get_string(approval, "token");
    return client_show(invocation, "approve",
                       json_pack("{s:I, s:o}", "id", id, "token", json_text(token)), NULL);
}

static ExitStatus deny(const Invocation *invocation)
{
    json_int_t id;

    return id_argument(invocation, invocation->arguments[0], &id)
               ?: client_show(invocation, "deny",
                              json_pack("{s:I, s:o}", "id", id, "reason",
                                        json_text(option_value(invocation, "reason"))),
                              NULL);
}

const Command command_approvals = {
    .name = "approvals",
    .summary = "List what waits for an administrator's approval",
    .details = "With --json, each request comes with its single-use token.",
    .group = GROUP_CHANGE,
    .run = list,
};

const Command command_approve = {
    .name = "approve",
    .arguments = "ID",
    .summary = "Let a waiting request go ahead, once",
    .group = GROUP_CHANGE,
    .arguments_min = 1,
    .arguments_max = 1,
    .options = OPTIONS({"token", "TOKEN", "use this token, rather than fetching the current one"}),
    .run = approve,
};

const Command command_deny = {
    .name = "deny",
    .arguments = "ID",
    .summary = "Refuse a waiting request",
    .group = GROUP_CHANGE,
    .arguments_min = 1,
    .arguments_max = 1,
    .options = OPTIONS({"reason", "TEXT", "why, for the journal"}),
    .run = deny,
};
