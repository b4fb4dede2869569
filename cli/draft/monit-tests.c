/* cli/draft/monit-tests.c: Monit's tests of files, processes and the machine, as probes. */
#include <ctype.h>
#include <mntent.h>
#include <stdio.h>

#include "base/strv.h"
#include "cli/draft/monit-programs.h"
#include "cli/draft/monit.h"

json_t *monit_duration(Statement *statement)
{
    const char *unit;
    double number = statement_number(statement, &unit);
    const char *shown = strncasecmp(unit, "mo", 2) == 0 ? "month"
                        : strncasecmp(unit, "ms", 2) == 0 || strncasecmp(unit, "mil", 3) == 0 ? "ms"
                        : tolower(*unit) == 'm' ? "min"
                        : tolower(*unit) == 'h' ? "h"
                        : tolower(*unit) == 'd' ? "d"
                                                : "s";

    return json_textf("%.10g%s", number, shown);
}

static bool is_percent(const char *unit)
{
    return *unit == '%' || tolower(*unit) == 'p';
}

/* Monit counts sizes in 1024s. */
static json_t *amount(double number, const char *unit)
{
    if (is_percent(unit))
        return json_textf("%.10g%%", number);
    if (*unit && strchr("kmg", tolower(*unit)))
        return json_textf("%.10g%ciB", number, toupper(*unit));
    return json_textf("%.10g", number);
}

static bool take_amount(Statement *test, char wanted, json_t *probe, const char *key)
{
    const char *unit;

    if (statement_operator(test) != wanted)
        return false;

    double number = statement_number(test, &unit);
    return json_object_set_new(probe, key, amount(number, unit)) == 0;
}

bool monit_content(Statement *statement, json_t *probe, char passes_on)
{
    char comparison = statement_operator(statement);
    const char *key = comparison == passes_on ? "expect" : "reject";

    return (comparison == '=' || comparison == '!') && !json_object_get(probe, key) &&
           json_object_set_new(probe, key, json_text(statement_take(statement))) == 0;
}

static const char *file_test(Statement *test, json_t *probe)
{
    if (statement_accept(test, "size"))
        return take_amount(test, '<', probe, "min_size") ? "size" : NULL;

    statement_accept(test, "modification modify");
    if (!statement_accept(test, "timestamp time mtime") || statement_operator(test) != '>')
        return NULL;
    json_object_set_new(probe, "max_age", monit_duration(test));
    return "age";
}

static const char *filesystem_test(Statement *test, json_t *probe)
{
    bool inodes = statement_accept(test, "inode inodes");
    const char *key = inodes ? "min_free_inodes" : "min_free", *name = inodes ? "inodes" : "space",
               *unit;

    if (!inodes && !statement_accept(test, "space"))
        return NULL;
    if (statement_accept(test, "free"))
        return take_amount(test, '<', probe, key) ? name : NULL;
    if (statement_operator(test) != '>')
        return NULL;

    double used = statement_number(test, &unit);
    json_object_set_new(probe, key, amount(100 - used, unit));
    return is_percent(unit) ? name : NULL;
}

static const char *load_test(Statement *test, json_t *probe)
{
    const char *unit;

    /* planarian reads the one-minute average only. */
    if (test->at == test->end || *test->at->text != '1' || test->at->text[1] == '5')
        return NULL;
    statement_take(test);

    bool per_core = statement_accept(test, "per") && statement_accept(test, "core");
    if (statement_operator(test) != '>')
        return NULL;

    double load = statement_number(test, &unit);
    json_object_set_new(probe, "max", per_core ? amount(100 * load, "%") : amount(load, ""));
    return "load";
}

static const char *system_test(Statement *test, json_t *probe)
{
    const char *resource = statement_accept(test, "memory mem") ? "memory"
                           : statement_accept(test, "swap")     ? "swap"
                           : statement_accept(test, "loadavg")  ? "load"
                                                                : NULL;

    json_object_set_new(probe, "resource", json_text(resource));
    if (streq(resource, "load"))
        return load_test(test, probe);
    return resource && take_amount(test, '>', probe, "max") ? resource : NULL;
}

static const char *program_test(Statement *test, json_t *probe)
{
    const char *unit;

    if (statement_accept(test, "content"))
        return monit_content(test, probe, '!') ? "content" : NULL;
    if (!statement_accept(test, "status"))
        return NULL;

    char comparison = statement_operator(test);
    return (comparison == '!' || comparison == '>') && statement_number(test, &unit) == 0 ? "exists"
                                                                                          : NULL;
}

static const char *local_test(CheckType type, Statement *test, json_t *probe)
{
    statement_accept(test, "does");
    if (statement_accept(test, "not"))
        return statement_accept(test, "exist exists") ? "exists" : NULL;

    switch (type) {
    case CHECK_PROCESS:
        return json_object_get(probe, "process") && statement_accept(test, "memory mem") &&
                       take_amount(test, '>', probe, "max_memory")
                   ? "memory"
                   : NULL;
    case CHECK_PROGRAM:
        return program_test(test, probe);
    case CHECK_FILESYSTEM:
        return filesystem_test(test, probe);
    case CHECK_NETWORK:
        return (statement_accept(test, "failed") && statement_accept(test, "link")) ||
                       (statement_accept(test, "link") && statement_accept(test, "down"))
                   ? "exists"
                   : NULL;
    case CHECK_SYSTEM:
        return system_test(test, probe);
    default:
        return file_test(test, probe);
    }
}

json_t *monit_test_probe(const Subject *subject, Statement *test, const char **ret_name)
{
    if (!subject->probe && subject->type != CHECK_SYSTEM)
        return NULL;

    json_auto_t *probe = json_copy(subject->probe) ?: json_object();
    *ret_name = local_test(subject->type, test, probe);
    return *ret_name && test->at == test->end ? TAKE_PTR(probe) : NULL;
}

bool monit_test_is_inverse(Statement test)
{
    const char *unit;

    statement_accept(&test, "does");
    if (!statement_accept(&test, "status"))
        return statement_sees(&test, "exist exists");

    char comparison = statement_operator(&test);
    double status = statement_number(&test, &unit);
    return comparison == '<' || (comparison == '!' ? status > 0 : comparison != '>' && status == 0);
}

static json_t *mount_point_of(const char *path)
{
    _cleanup_free_ char *device = realpath(path, NULL);
    json_t *found = NULL;

    if (!startswith(path, "/dev/") || streq(path, "/dev/shm"))
        return json_text(path);

    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (struct mntent *mount; mounts && device && !found && (mount = getmntent(mounts));) {
        _cleanup_free_ char *source = realpath(mount->mnt_fsname, NULL);

        if (streq(source, device))
            found = json_text(mount->mnt_dir);
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

static json_t *program_probe(const Subject *subject, Statement *statement)
{
    json_t *timeout = json_string("5min");
    Program program = {0};

    monit_program_take(statement, &program, &timeout, subject->draft);
    _cleanup_strv_ char **argv = program.argv;
    if (argv && !program.as_user)
        return json_pack("{ss so so sb}", "#",
                         "Monit ran this as root. Here it has no privileges and cannot write.",
                         "command", json_strv(argv), "timeout", timeout, "network", true);
    json_decref(timeout);
    return NULL;
}

json_t *monit_existence_probe(const Subject *subject, Statement *statement)
{
    CheckType type = subject->type;

    if (type == CHECK_PROGRAM)
        return program_probe(subject, statement);
    if (statement_accept(statement, "matching match"))
        return json_pack("{s[ssso]}", "command", "pgrep", "-f", "--",
                         json_text(statement_take(statement)));
    if (statement_accept(statement, "interface"))
        return json_pack("{so}", "link", json_text(statement_take(statement)));
    if (!statement_accept(statement, "path pidfile"))
        return NULL;

    statement_operator(statement);
    const char *path = statement_take(statement);
    if (type == CHECK_FILESYSTEM) /* Space is judged only where a test asks. */
        return json_pack("{so si}", "filesystem", mount_point_of(path), "min_free", 0);
    return json_pack("{so}", type == CHECK_PROCESS ? "process" : "file", json_text(path));
}

json_t *monit_cycles(Statement *test)
{
    Statement tail = *test;
    const char *unit;

    if (test->end - test->at < 3 ||
        (tail.at = test->end - 1, !statement_sees(&tail, "cycle cycles")))
        return NULL;
    tail.at = test->end -= 2;

    double window = statement_number(&tail, &unit);
    tail.at = test->end - 1;
    if (test->end - test->at < 3 || !statement_sees(&tail, "time times"))
        return json_textf("%.0f", window);
    tail.at = test->end -= 2;
    return json_textf("%.0f/%.0f", statement_number(&tail, &unit), window);
}
