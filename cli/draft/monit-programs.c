#include "cli/draft/monit-programs.h"

#include <ctype.h>
#include <systemd/sd-daemon.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "cli/draft/monit.h"

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:@+,"

/* Monit uses no shell. It splits at spaces, outside quotes. */
static char **split_command(const char *line)
{
    VECTOR(char *) words = {0};

    while (*(line += strspn(line, " \t\r\n"))) {
        bool quoted = *line == '\'' || *line == '"';
        const char *end = quoted ? strchrnul(line + 1, *line) : line + strcspn(line, " \t\r\n");

        VECTOR_PUSH(words, xmemdup(line + quoted, end - line - quoted));
        line = end + (quoted && *end);
    }
    if (words.n > 0)
        VECTOR_PUSH(words, NULL);
    return words.items;
}

static void run_as(Program *program, const char *user, const char *group)
{
    _cleanup_strv_ char **argv = TAKE_PTR(program->argv);

    program->argv = strv_copy(group ? STRV("runuser", "-u", user, "-g", group, "--")
                                    : STRV("runuser", "-u", user, "--"));
    STRV_FOREACH(word, argv)
        strv_add(&program->argv, *word);
}

void monit_program_take(Statement *statement, Program *program, json_t **ret_timeout, Draft *draft)
{
    const char *user = NULL, *group = NULL;

    statement_accept(statement, "program path");
    statement_operator(statement);
    strv_free(program->argv);
    *program = (Program){split_command(statement_take(statement)), statement->origin};

    for (;;) {
        if (statement_accept(statement, "uid")) {
            user = statement_take(statement);
        } else if (statement_accept(statement, "gid")) {
            group = statement_take(statement);
        } else if (statement_accept(statement, "timeout")) {
            json_decref(*ret_timeout);
            *ret_timeout = monit_duration(statement);
        } else {
            break;
        }
    }

    program->as_user = user || group;
    if ((user && isdigit((unsigned char)*user)) || (group && isdigit((unsigned char)*group))) {
        draft_omit(draft, statement->origin, "a program with a numeric uid or gid: name the user");
        program->argv = strv_free(program->argv);
    } else if (program->as_user && program->argv) {
        run_as(program, user ?: "root", group);
    }
}

const char *monit_program_unit(const Program *program)
{
    char **argv = program->argv;
    size_t n = strv_length(argv);
    char **verbs = STRV("start", "restart");

    if (n == 3 && streq(basename(argv[0]), "systemctl") && strv_contains(verbs, argv[1]))
        return argv[2];
    /* Where systemd runs, these two hand over to it. */
    if (n < 2 || !strv_contains(verbs, argv[n - 1]) || sd_booted() <= 0)
        return NULL;
    if (n == 3 && streq(basename(argv[0]), "service"))
        return argv[1];
    return n == 2 ? startswith(argv[0], "/etc/init.d/") : NULL;
}

static void append_quoted(Buffer *script, char **argv)
{
    STRV_FOREACH(word, argv) {
        const char *quote = **word && !(*word)[strspn(*word, SHELL_SAFE)] ? "" : "'";

        buffer_printf(script, "%s%s", word == argv ? "" : " ", quote);
        for (const char *c = *word; *c; c++)
            buffer_printf(script, *c == '\'' ? "'\\%c'" : "%c", *c);
        buffer_printf(script, "%s", quote);
    }
}

json_t *monit_programs_command(const Program *first, const Program *second)
{
    _cleanup_(buffer_done) Buffer script = {0};

    if (!first->argv)
        return json_strv(second->argv);
    append_quoted(&script, first->argv);
    buffer_printf(&script, "; ");
    append_quoted(&script, second->argv);
    return json_text(buffer_text(&script));
}
