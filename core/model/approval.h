/* core/model/approval.h: AskFirst. A request waits until an administrator grants it with a token.
 *
 * Tokens live only in memory, so a restart invalidates them. The journal keeps the nonce of each
 * one that was used, for as long as it would have been valid. */
#pragma once
#include "core/model/sink.h"

#define TOKEN_VALIDITY (15 * USEC_PER_MINUTE)

typedef struct Token {
    uint64_t request;
    char *nonce;
    usec_t until;
} Token;

typedef VECTOR(Token) Tokens;

/* Asks leave to give the topic a value, in place of any other that was asked for it. */
void approval_ask(Sink *sink, const char *topic, const char *value, const char *summary);
/* Withdraws the topic's request, if it has one. */
void approval_cancel(Sink *sink, const char *topic);
/* Gives the topic a value that needs nobody's leave. */
void approval_set(Sink *sink, const char *topic, const char *value);
/* The topic's value, or NULL if it never had one. */
const char *approval_granted(const State *state, const char *topic);

void approval_ask_for_transaction(Sink *sink, uint64_t transaction, const char *summary);

/* The request's token. If it has no valid one, the random nonce becomes that. */
const Token *approval_token(const Sink *sink, Tokens *tokens, uint64_t request, const char *nonce);

/* -EALREADY: the token was used. -ENOENT: no such request waits. -EPERM: the actor is no
 * administrator. -EKEYEXPIRED: the token is not the request's, or no longer. */
int approval_grant(Sink *sink, const Tokens *tokens, const Actor *actor, uint64_t request,
                   const char *nonce);
/* -ENOENT or -EPERM, as above. actor is NULL if the daemon itself withdraws the request. */
int approval_withdraw(Sink *sink, const Actor *actor, uint64_t request, const char *reason);

void tokens_done(Tokens *tokens);
