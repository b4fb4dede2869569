/* The socket's methods for generations, transactions, approvals and garbage collection. */
#include <inttypes.h>
#include <sys/random.h>

#include "base/parse.h"
#include "base/text.h"
#include "core/api/change-views.h"
#include "core/api/describe.h"
#include "core/api/methods.h"
#include "core/daemon/changes-private.h"
#include "core/daemon/changes.h"
#include "core/daemon/journaling.h"

static const ChangeState *state_of(const Request *request)
{
    return &request->daemon->state.changes;
}

/* A caller may act on what it reads here, so that should survive a crash. */
static void reply_with_state(Request *request, json_t *result)
{
    if (store_status(request->daemon->store)->health == STORE_OK)
        request_reply_durably(request, EXIT_OK, result);
    else
        request_reply(request, EXIT_OK, result);
}

/* Takes the refusal, which is NULL if the request was carried out, and the result. */
static void conclude(Request *request, char *refusal, json_t *result)
{
    if (refusal) {
        request_fail(request, EXIT_FAILED, "%s", refusal);
        json_decref(result);
        free(refusal);
    } else {
        request_reply_durably(request, EXIT_OK, result);
    }
}

/* Returns false once the request has been answered. */
static bool may_change(Request *request)
{
    const Daemon *daemon = request->daemon;
    const char *blocked = daemon->model->circumstances.blocked;

    if (blocked)
        request_fail(request, daemon->distrusted ? EXIT_INTEGRITY : EXIT_FAILED,
                     "Nothing can be changed: %s", blocked);
    else if (daemon->config->settings.observe_only)
        request_fail(request, EXIT_FAILED, "Nothing is changed while the mode is \"observe\"");
    return !blocked && !daemon->config->settings.observe_only;
}

static bool is_usable_path(const char *path)
{
    return path && *path == '/' && strlen(path) < PATH_MAX;
}

static void begin(Request *request, const char *generation, const char *override, bool rollback)
{
    Daemon *daemon = request->daemon;
    const GenerationSettings *settings = &daemon->config->settings.changes.generations;
    _cleanup_free_ char *site = runner_describe_site(&daemon->config->settings, rollback);
    ChangeRequest change = {generation, override, site, json_get_boolean(request->params, "boot")};
    uint64_t id = 0;

    if (!may_change(request))
        return;
    if (settings->backend == BACKEND_NONE)
        return request_fail(request, EXIT_BAD_CONFIG, "Set generations.backend in %s first",
                            daemon->places->settings);
    if (override && !settings->build)
        return request_fail(request, EXIT_BAD_CONFIG,
                            "To build an override, set generations.build in %s",
                            daemon->places->settings);
    if (strlen(site) > RECORD_TEXT_MAX)
        return request_fail(request, EXIT_BAD_CONFIG,
                            "The paths under \"generations\" are too long");

    bool first = settings->backend == BACKEND_DIRECTORY && !settings->baseline && !change.boot &&
                 !state_of(request)->marks[MARK_CURRENT];
    Changer *changer = changes_changer(daemon);
    ChangeView view = changes_view(daemon);
    char *refusal = changer_begin(changer, &view, &request->actor, &change, &id);
    conclude(request, refusal,
             json_pack("{s:I, s:o}", "id", (json_int_t)id, "message",
                       json_textf("Transaction %" PRIu64 ": %s%s", id, generation ?: override,
                                  first ? " (the first, so there is none to go back to)" : "")));
}

void method_apply(Request *request)
{
    const char *generation = json_get_string(request->params, "generation");
    const char *override = json_get_string(request->params, "override");

    if ((generation && override) || !is_usable_path(generation ?: override))
        request_fail(request, EXIT_USAGE, "Give the absolute path of a generation or an override");
    else
        begin(request, generation, override, false);
}

/* The base of a failed revert, unless a later change has been committed. */
static const char *unreached_base(const ChangeState *changes)
{
    const char *base = NULL;

    VECTOR_FOREACH(transaction, changes->transactions)
        if (transaction_is_unresolved(*transaction))
            base = (*transaction)->base;
        else if ((*transaction)->state == TXN_COMMITTED)
            base = NULL;
    return base;
}

static const char *rollback_target(const ChangeState *changes, const char *wanted)
{
    static const Mark order[] = {MARK_PREVIOUS, MARK_KNOWN_GOOD, MARK_ACCEPTED_BASELINE};
    const char *base = wanted ? NULL : unreached_base(changes);

    if (base)
        return base;
    for (size_t i = 0; i < ELEMENTSOF(order); i++) {
        const char *path = changes->marks[order[i]];

        if (wanted ? streq(wanted, mark_names[order[i]])
                   : path && !streq(path, changes->marks[MARK_CURRENT]))
            return path;
    }
    return NULL;
}

void method_rollback(Request *request)
{
    const Transaction *open = change_state_open(state_of(request));
    const char *wanted = json_get_string(request->params, "to");
    const char *target = rollback_target(state_of(request), wanted);

    if (open && !wanted) {
        if (may_change(request))
            conclude(request, changer_abort(changes_changer(request->daemon), &request->actor),
                     json_pack("{s:I, s:b, s:o}", "id", (json_int_t)open->id, "aborted", true,
                               "message", json_textf("Ending transaction %" PRIu64, open->id)));
    } else if (target) {
        begin(request, target, NULL, true);
    } else if (wanted) {
        request_fail(
            request, EXIT_USAGE,
            "No generation to go back to is marked \"%.100s\"; see \"planarian generations\"",
            wanted);
    } else {
        request_fail(request, EXIT_FAILED, "There is no earlier generation to go back to");
    }
}

void method_accept_baseline(Request *request)
{
    const char *generation =
        json_get_string(request->params, "generation") ?: state_of(request)->marks[MARK_CURRENT];

    if (!is_usable_path(generation))
        return request_fail(request, EXIT_USAGE, "Name the generation that is running");

    json_t *result = json_message("%s is the accepted baseline.", generation);
    conclude(request, changer_accept(changes_changer(request->daemon), &request->actor, generation),
             result);
}

void method_transactions(Request *request)
{
    json_t *result = transactions_to_json(
        state_of(request), json_get_integer(request->params, "id"), request->actor.administrator);

    json_object_set_new(result, "blocked_because",
                        describe_blocked(request, request->daemon->model->circumstances.blocked));
    reply_with_state(request, result);
}

void method_generations(Request *request)
{
    reply_with_state(request, generations_to_json(state_of(request)));
}

static void resolve_sentinel(Request *request, Resolution resolution)
{
    Daemon *daemon = request->daemon;

    if (!store_status(daemon->store)->sentinel.raised)
        return request_fail(request, EXIT_FAILED, "The journal has nothing to resolve");

    RECORD_BY(daemon_sink(daemon), &request->actor, RECORD_SENTINEL_RESOLVED,
              .resolution = resolution_names[resolution]);
    store_clear_sentinel(daemon->store);
    request_reply_durably(request, EXIT_OK, json_message("The journal is resolved."));
}

void method_resolve(Request *request)
{
    const char *name = json_get_string(request->params, "id") ?: "";
    int resolution = name_lookup(resolution_names, RESOLUTION_COUNT,
                                 json_get_string(request->params, "resolution"));
    uint64_t id;

    if (resolution < 0)
        return request_fail(request, EXIT_USAGE, "Say how it was resolved");
    if (streq(name, STORE_SENTINEL_ID))
        return resolve_sentinel(request, resolution);
    if (parse_u64(name, &id) < 0)
        return request_fail(request, EXIT_USAGE, "\"%.100s\" is not a transaction's id", name);

    conclude(
        request, changer_resolve(changes_changer(request->daemon), &request->actor, id, resolution),
        json_message("Transaction %" PRIu64 " is resolved %s.", id, resolution_names[resolution]));
}

void method_admission(Request *request)
{
    static const char *const words[] = {"none", "pending", "admitted", "rejected"};
    Changes *changes = request->daemon->changes;
    const char *detail;
    json_t *unit;
    size_t i;

    Admission admission = changer_admission(&changes->changer, &detail);
    if (request->actor.administrator && admission == ADMISSION_PENDING) {
        changes->admission_asked = true;
        changes->later = strv_free(changes->later);
        json_array_foreach(json_object_get(request->params, "later"), i, unit)
            strv_add(&changes->later, json_string_value(unit) ?: "");
    }

    json_t *result = json_pack("{s:s, s:o}", "verdict", words[admission], "detail",
                               json_text(request->actor.administrator ? detail : NULL));
    if (admission == ADMISSION_NONE || admission == ADMISSION_PENDING)
        request_reply(request, EXIT_OK, result);
    else
        request_reply_durably(request, EXIT_OK, result);
}

static void on_collected(const char *failure, void *userdata)
{
    if (failure)
        request_fail(userdata, EXIT_FAILED, "Garbage collection failed: %s", failure);
    else
        request_reply(userdata, EXIT_OK, json_message("Garbage is collected."));
}

void method_gc(Request *request)
{
    Daemon *daemon = request->daemon;

    if (!changes_can_collect(daemon))
        request_fail(request, EXIT_BAD_CONFIG,
                     "There is no collector: declare commands under \"gc\" in %s",
                     daemon->places->settings);
    else if (may_change(request))
        changes_collect_for(daemon, &request->actor, model_short_of_space(daemon->model),
                            (Collector){on_collected, request});
}

static json_t *describe_approval(Daemon *daemon, const Approval *approval)
{
    uint8_t random[16];

    if (getentropy(random, sizeof random) < 0)
        abort();

    _cleanup_free_ char *nonce = text_hex(random, sizeof random);
    const Token *token =
        approval_token(daemon_sink(daemon), &daemon->changes->tokens, approval->id, nonce);
    return json_pack("{s:I, s:o, s:o, s:o?, s:o, s:s, s:s, s:s}", "id", (json_int_t)approval->id,
                     "topic", json_text(approval->topic), "value", json_text(approval->value),
                     "transaction",
                     approval->transaction ? json_integer((json_int_t)approval->transaction) : NULL,
                     "summary", json_text(approval->summary), "approver", "administrator",
                     "requested", FORMAT_TIMESTAMP(approval->time), "token", token->nonce);
}

void method_approvals(Request *request)
{
    json_t *list = json_array();

    VECTOR_FOREACH(approval, state_of(request)->approvals)
        json_array_append_new(list, describe_approval(request->daemon, approval));
    reply_with_state(request, json_pack("{s:o}", "approvals", list));
}

static void answer_approver(Request *request, int result, const char *message)
{
    if (result == -EALREADY)
        request_fail(request, EXIT_DENIED, "That token has been used");
    else if (result == -EKEYEXPIRED)
        request_fail(request, EXIT_DENIED, "That token is not this request's, or has expired");
    else if (result < 0)
        request_fail(request, EXIT_USAGE,
                     "No such request waits; \"planarian approvals\" lists them");
    else
        request_reply_durably(request, EXIT_OK, json_message("%s", message));
}

void method_approve(Request *request)
{
    Daemon *daemon = request->daemon;
    uint64_t id = json_get_integer(request->params, "id");
    const Approval *approval = change_state_approval(state_of(request), id);
    const char *message = approval && approval->transaction
                              ? "Approved. \"planarian transactions\" shows how it goes on."
                              : "Approved.";

    if (approval && approval->transaction && !may_change(request))
        return;
    answer_approver(request,
                    approval_grant(changes_changer(daemon)->sink, &daemon->changes->tokens,
                                   &request->actor, id, json_get_string(request->params, "token")),
                    message);
    daemon_tick_soon(daemon);
}

void method_deny(Request *request)
{
    answer_approver(request,
                    approval_withdraw(changes_changer(request->daemon)->sink, &request->actor,
                                      json_get_integer(request->params, "id"),
                                      json_get_string(request->params, "reason") ?: "denied"),
                    "Denied.");
}
