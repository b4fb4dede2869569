#include "core/model/approval.h"

#include <inttypes.h>

static void request(Sink *sink, Record *record)
{
    record->id = sink_next_id(sink);
    record->approver = "administrator";
    sink_record(sink, record);

    _cleanup_free_ char *summary =
        xasprintf("%s. To allow it: planarian approve %" PRIu64, record->detail, record->id);
    sink_notify(sink, "approval", 0, record->topic, summary);
}

static const Approval *find_topic(const State *state, const char *topic)
{
    VECTOR_FOREACH(approval, state->changes.approvals)
        if (approval->transaction == 0 && streq(approval->topic, topic))
            return approval;
    return NULL;
}

void approval_cancel(Sink *sink, const char *topic)
{
    const Approval *approval = find_topic(sink->state, topic);

    if (approval)
        approval_withdraw(sink, NULL, approval->id, "no longer wanted");
}

void approval_ask(Sink *sink, const char *topic, const char *value, const char *summary)
{
    const Approval *approval = find_topic(sink->state, topic);

    if (approval && streq(approval->value, value))
        return;
    approval_cancel(sink, topic);
    request(sink, &(Record){RECORD_APPROVAL_REQUESTED, .topic = topic, .value = value,
                            .detail = summary});
}

void approval_ask_for_transaction(Sink *sink, uint64_t transaction, const char *summary)
{
    request(sink, &(Record){RECORD_APPROVAL_REQUESTED, .topic = "generation",
                            .subject = transaction, .detail = summary});
}

const char *approval_granted(const State *state, const char *topic)
{
    const Grant *grant = change_state_grant(&state->changes, topic);

    return grant ? grant->value : NULL;
}

void approval_set(Sink *sink, const char *topic, const char *value)
{
    approval_cancel(sink, topic);
    if (!streq(approval_granted(sink->state, topic), value))
        RECORD(sink, RECORD_GRANTED, .topic = topic, .value = value);
}

static const Token *find_token(const Sink *sink, const Tokens *tokens, uint64_t request)
{
    VECTOR_FOREACH(token, *tokens)
        if (token->request == request && token->until > sink->now.clock)
            return token;
    return NULL;
}

const Token *approval_token(const Sink *sink, Tokens *tokens, uint64_t request, const char *nonce)
{
    for (size_t i = tokens->n; i-- > 0;)
        if (tokens->items[i].until <= sink->now.clock) {
            free(tokens->items[i].nonce);
            VECTOR_REMOVE(*tokens, &tokens->items[i]);
        }
    return find_token(sink, tokens, request)
               ?: VECTOR_PUSH(*tokens,
                              (Token){request, xstrdup(nonce), sink->now.clock + TOKEN_VALIDITY});
}

int approval_grant(Sink *sink, const Tokens *tokens, const Actor *actor, uint64_t request,
                   const char *nonce)
{
    const Token *token = find_token(sink, tokens, request);

    if (!actor->administrator)
        return -EPERM;
    VECTOR_FOREACH(spent, sink->state->changes.nonces)
        if (streq(spent->text, nonce))
            return -EALREADY;
    if (!change_state_approval(&sink->state->changes, request))
        return -ENOENT;
    if (!token || !streq(token->nonce, nonce))
        return -EKEYEXPIRED;

    RECORD_BY(sink, actor, RECORD_APPROVED, .id = request, .nonce = nonce, .until = token->until);
    return 0;
}

int approval_withdraw(Sink *sink, const Actor *actor, uint64_t request, const char *reason)
{
    if (actor && !actor->administrator)
        return -EPERM;
    if (!change_state_approval(&sink->state->changes, request))
        return -ENOENT;
    RECORD_BY(sink, actor, RECORD_WITHDRAWAL, .withdraws = request, .reason = reason);
    return 0;
}

void tokens_done(Tokens *tokens)
{
    VECTOR_FOREACH(token, *tokens)
        free(token->nonce);
    VECTOR_CLEAR(*tokens);
}
