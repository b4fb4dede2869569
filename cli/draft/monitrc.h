/* cli/draft/monitrc.h: Monit's control file as statements, with includes followed. */
#pragma once
#include "cli/draft/draft.h"

/* Noise words ("with", "and", "for") and commas are already gone. */
typedef struct Token {
    char *text;
    char quote; /* What opened it: a quote, '{', '[' or '('. 0 for a bare word. */
    Origin origin;
} Token;

typedef struct Monitrc {
    VECTOR(Token) tokens;
    VECTOR(char *) paths;
    size_t size;
} Monitrc;

/* The tokens of one statement that have not been taken yet. */
typedef struct Statement {
    const Token *at;
    const Token *end;
    Origin origin;
} Statement;

/* Negative errno if that file cannot be read. An include that cannot is an omission. */
int monitrc_read(Monitrc *monitrc, const char *path, Draft *draft);
void monitrc_done(Monitrc *monitrc);

/* Moves to the next statement, or from a zeroed one to the first. False at the end. */
bool monitrc_next(const Monitrc *monitrc, Statement *statement);

/* words are alternatives, separated by spaces. A quoted token is never one. */
bool statement_sees(const Statement *statement, const char *words);
bool statement_accept(Statement *statement, const char *words);
/* "" at the end. */
const char *statement_take(Statement *statement);
/* Takes a comparison, and returns '<', '>', '=' or '!', or takes nothing and returns 0. */
char statement_operator(Statement *statement);
/* Takes a number, and a unit after it, which is then in *ret_unit. Negative if there is none. */
double statement_number(Statement *statement, const char **ret_unit);
