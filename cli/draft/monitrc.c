#include "cli/draft/monitrc.h"

#include <ctype.h>
#include <glob.h>
#include <libgen.h>

#include "base/file.h"
#include "base/strv.h"
#include "base/text.h"
#include "core/manifest/load.h"

#define INCLUDE_DEPTH_MAX 16
#define INCLUDES_MAX 100000
#define SPACE " \t\r\n\v\f,;"
#define NOISE "and are as for has is of on only sum than the usage use using was with within"

/* One file being read. */
typedef struct Source {
    Monitrc *monitrc;
    Draft *draft;
    const struct Source *includer;
    char *real_path;
    unsigned depth;
    const char *at;
    Origin origin;
} Source;

static bool is_one_of(const Token *token, const char *words)
{
    size_t length = strlen(token->text);

    for (; !token->quote && *words; words += strspn(words, " ")) {
        size_t word = strcspn(words, " ");

        if (word == length && strncasecmp(words, token->text, length) == 0)
            return true;
        words += word;
    }
    return false;
}

static void advance(Source *source, size_t length)
{
    for (; length > 0 && *source->at; length--, source->at++) {
        source->origin.line += *source->at == '\n';
        source->origin.column = *source->at == '\n' ? 1 : source->origin.column + 1;
    }
}

/* A word ends at a comparison only while it is a keyword: a path or a URL may hold one. */
static size_t word_length(const char *text)
{
    size_t letters = 0;

    if (strchr("<>=!", *text))
        return strspn(text, "<>=!");
    while (isalpha((unsigned char)text[letters]))
        letters++;
    return text[letters] && strchr("<>=!(", text[letters]) ? letters : strcspn(text, SPACE "\"{");
}

static bool next_token(Source *source, Token *token)
{
    static const char openers[] = "\"'{[(", closers[] = "\"'}])";

    for (advance(source, strspn(source->at, SPACE)); *source->at == '#';
         advance(source, strspn(source->at, SPACE)))
        advance(source, strcspn(source->at, "\r\n"));
    if (!*source->at)
        return false;

    const char *opener = strchr(openers, *source->at), *start = source->at + !!opener;
    size_t length =
        opener ? (size_t)(strchrnul(start, closers[opener - openers]) - start) : word_length(start);

    if (opener && !start[length])
        draft_omit(source->draft, source->origin, "the rest of the file: this %c is never closed",
                   *opener);
    *token = (Token){xmemdup(start, length), opener ? *opener : 0, source->origin};
    advance(source, length + (opener ? 2 : 0));
    return true;
}

static int read_source(Source *source, const char *path);

static void include(Source *source, const Token *pattern)
{
    _cleanup_free_ char *copy = xstrdup(source->origin.file);
    _cleanup_free_ char *full = *pattern->text == '/'
                                    ? xstrdup(pattern->text)
                                    : xasprintf("%s/%s", dirname(copy), pattern->text);
    glob_t found;

    glob(full, GLOB_MARK | GLOB_NOMAGIC, NULL, &found);
    STRV_FOREACH(path, found.gl_pathv) {
        Source inner = {source->monitrc, source->draft, source, .depth = source->depth + 1};
        int r = endswith(*path, "/") || endswith(*path, "~") ? 0 : read_source(&inner, *path);

        if (r < 0)
            draft_omit(source->draft, pattern->origin, "include %s: %s", *path,
                       r == -ELOOP ? "the includes form a loop, or nest too deeply" : strerror(-r));
    }
    globfree(&found);
}

static int read_source(Source *source, const char *path)
{
    Monitrc *monitrc = source->monitrc;
    _cleanup_free_ char *real_path = source->real_path = realpath(path, NULL);
    _cleanup_(buffer_done) Buffer text = {0};
    bool including = false;

    for (const Source *outer = source->includer; outer; outer = outer->includer)
        if (source->depth > INCLUDE_DEPTH_MAX || (real_path && streq(outer->real_path, real_path)))
            return -ELOOP;
    if (monitrc->size > MANIFEST_SIZE_MAX || monitrc->paths.n > INCLUDES_MAX)
        return -EFBIG;

    int r = file_read(path, MANIFEST_SIZE_MAX - monitrc->size, &text);
    monitrc->size += text.size;
    if (r < 0)
        return r;
    if (strlen(buffer_text(&text)) != text.size)
        return -EILSEQ;

    source->at = text_skip_bom(buffer_text(&text));
    source->origin = (Origin){*VECTOR_PUSH(monitrc->paths, xstrdup(path)), 1, 1};
    for (Token token; next_token(source, &token);) {
        if (TAKE(including, false))
            include(source, &token);
        else if (!(including = is_one_of(&token, "include")) && !is_one_of(&token, NOISE))
            VECTOR_PUSH(monitrc->tokens, (Token){TAKE_PTR(token.text), token.quote, token.origin});
        free(token.text);
    }
    return 0;
}

int monitrc_read(Monitrc *monitrc, const char *path, Draft *draft)
{
    return read_source(&(Source){monitrc, draft}, path);
}

void monitrc_done(Monitrc *monitrc)
{
    VECTOR_FOREACH(token, monitrc->tokens)
        free(token->text);
    VECTOR_FOREACH(path, monitrc->paths)
        free(*path);
    VECTOR_CLEAR(monitrc->tokens);
    VECTOR_CLEAR(monitrc->paths);
}

/* Statements have no ending, so each runs up to the keyword of the next. */
static bool starts_statement(const Token *first, const Token *token, const Token *end, bool in_test)
{
    bool last = token + 1 == end;

    if (is_one_of(token - 1, "then else group set") ||
        (is_one_of(first, "check") && token == first + 2 && !is_one_of(token - 1, "system")))
        return false;
    if (is_one_of(token, "check set if"))
        return true;
    if (in_test || is_one_of(token - 1, "onreboot not"))
        return false;
    if (is_one_of(token, "start"))
        return last || !is_one_of(token + 1, "delay");
    if (is_one_of(token, "not"))
        return !last && is_one_of(token + 1, "every");
    return is_one_of(token,
                     "stop restart group depend depends mode every alert noalert onreboot ignore");
}

bool monitrc_next(const Monitrc *monitrc, Statement *statement)
{
    if (monitrc->tokens.n == 0)
        return false;

    const Token *first = statement->end ?: monitrc->tokens.items, *token = first + 1;
    const Token *end = monitrc->tokens.items + monitrc->tokens.n;
    if (first == end)
        return false;

    for (bool in_test = is_one_of(first, "if");
         token < end && !starts_statement(first, token, end, in_test); token++)
        in_test &= !is_one_of(token, "then");
    *statement = (Statement){first, token, first->origin};
    return true;
}

bool statement_sees(const Statement *statement, const char *words)
{
    return statement->at < statement->end && is_one_of(statement->at, words);
}

bool statement_accept(Statement *statement, const char *words)
{
    return statement_sees(statement, words) && statement->at++;
}

const char *statement_take(Statement *statement)
{
    return statement->at < statement->end ? statement->at++->text : "";
}

char statement_operator(Statement *statement)
{
    static const char *const spellings[] = {"< <= lt le less newer", "> >= gt ge greater older",
                                            "= == eq equal equals", "!= ne notequal"};

    for (size_t i = 0; i < ELEMENTSOF(spellings); i++)
        if (statement_accept(statement, spellings[i]))
            return *spellings[i];
    return 0;
}

double statement_number(Statement *statement, const char **ret_unit)
{
    char *unit;

    *ret_unit = "";
    if (statement->at == statement->end || !isdigit((unsigned char)*statement->at->text))
        return -1;

    double number = strtod(statement_take(statement), &unit);
    *ret_unit = unit;
    if (!*unit &&
        statement_sees(statement, "% percent b byte bytes k kb kilobyte kilobytes mb megabyte "
                                  "megabytes gb gigabyte gigabytes ms millisecond "
                                  "milliseconds s second seconds m minute minutes h hour "
                                  "hours d day days month months"))
        *ret_unit = statement_take(statement);
    return MIN(number, 1e9);
}
