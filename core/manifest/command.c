/* core/manifest/command.c: commands: their two forms, and what must hold of their programs. */
#include <sys/stat.h>

#include "base/strv.h"
#include "base/trust.h"
#include "core/manifest/keys.h"
#include "sandbox/sandbox.h"

static bool is_program(const char *path)
{
    struct stat st;

    /* What is hidden from whoever runs the check may be open to the daemon. */
    if (stat(path, &st) < 0)
        return errno == EACCES;
    return S_ISREG(st.st_mode) && (st.st_mode & 0111);
}

static bool is_on_path(const char *name, const char *search)
{
    _cleanup_strv_ char **folders = strv_split(search, ":");

    STRV_FOREACH(folder, folders) {
        _cleanup_free_ char *path = xasprintf("%s/%s", *folder, name);
        if (is_program(path))
            return true;
    }
    return false;
}

static const char *search_path(const Value *value)
{
    const Node *environment = node_get(value->mapping, "env");

    if (environment)
        NODE_FOREACH_PAIR(pair, environment)
            if (streq(pair[0]->text, "PATH") && pair[1]->text)
                return pair[1]->text;
    return SANDBOX_PATH;
}

static void check_program(const Value *value, const char *program)
{
    struct stat st;

    if (!value->loader->checking || value->loader->portable ||
        (*program == '/' && is_program(program)))
        return;

    if (*program == '/' && stat(program, &st) == 0)
        value_mistake(value,
                      "runs %s, which is not executable; chmod +x it, or name its interpreter",
                      program);
    else if (*program != '/' && strchr(program, '/'))
        value_mistake(value, "runs %.*s, which will not be found; give its absolute path",
                      (int)strcspn(program, " "), program);
    else if (*program == '/' || !is_on_path(program, search_path(value)))
        value_mistake(value, "runs %.*s%s, which does not exist; %s", (int)strcspn(program, " "),
                      program, strchr(program, ' ') ? " …" : "",
                      strchr(program, ' ') ? "make each argument an item of the list"
                                           : "install it, or give its absolute path");
}

static bool read_shell_command(const Value *value)
{
    const char *script = value->text;
    _cleanup_free_ char *first = xmemdup(script, strcspn(script, " \t\n"));

    if (node_is_null(value->node) || !*script)
        return false;
    /* Other first words may be the shell's own, and a longer script may expect the absence. */
    if (*first == '/' && !strpbrk(first, "$`'\"\\*?[<>(") && !strpbrk(script, ";|&"))
        check_program(value, first);
    if (value_fits_length(value, script))
        *(char ***)value->field = strv_copy(STRV("/bin/sh", "-c", script));
    return true;
}

static bool read_command(const Value *value)
{
    const Node *node = value->node;

    if (node->text)
        return read_shell_command(value);
    if (node->type != NODE_LIST || node->items.n == 0 || isempty(node->items.items[0]->text))
        return false;

    VECTOR_FOREACH(argument, node->items) {
        if (!(*argument)->text)
            return false;
        if (value_fits_length(value, (*argument)->text))
            value_append(value, (*argument)->text);
    }
    check_program(value, node->items.items[0]->text);
    return true;
}

void command_check_trust(Loader *loader, const Node *at, char *const *argv)
{
    _cleanup_free_ char *fault =
        loader->checking && !loader->portable ? trust_command_fault(argv) : NULL;

    if (fault)
        loader_mistake(loader, at, "this will not be run: %s", fault);
}

static bool read_root_command(const Value *value)
{
    if (!read_command(value))
        return false;
    command_check_trust(value->loader, value->node, *(char ***)value->field);
    return true;
}

#define COMMAND_WANTED                                                                           \
    "a list such as [program, argument], or a line for the shell; quote an argument that holds " \
    "\": \""
#define COMMAND_SCHEMA \
    "{'type':['string','boolean','array'],'minItems':1,'items':" SCHEMA_SCALAR "}"

const Type type_command = {COMMAND_WANTED, COMMAND_SCHEMA, read_command, .structured = true};
const Type type_root_command = {COMMAND_WANTED, COMMAND_SCHEMA, read_root_command,
                                .structured = true};
