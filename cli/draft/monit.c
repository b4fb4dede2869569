#include "cli/draft/monit.h"

#include <ctype.h>

#include "base/strv.h"
#include "cli/draft/monit-dependencies.h"
#include "cli/draft/monit-programs.h"

/* The cycle that budgets are counted in if there is no "set daemon". */
#define CYCLE_SECONDS_USUAL 30

static const struct {
    const char *word;
    const char *id_prefix;
    const char *probe_name;
} check_types[] = {
    {"process", "service", "process"}, {"program", "service", "program"},
    {"host", "service", NULL},         {"file", "file", "exists"},
    {"directory", "file", "exists"},   {"fifo", "file", "exists"},
    {"filesystem", "device", "space"}, {"network", "device", "link"},
    {"system", "system", NULL},
};

/* A probe, until the whole check is known. */
typedef struct Test {
    const char *name;
    json_t *probe;
    bool repairs;
} Test;

typedef struct Check {
    const char *name;
    Origin origin;
    Subject subject;
    json_t *unit;
    VECTOR(Test) tests;
    Program start, stop, restart;
    json_t *program_timeout;
    double every;
    bool passive;
    bool inverse;
} Check;

typedef struct Import {
    Draft *draft;
    double cycle; /* In seconds; 0 if it is not set. */
    bool verify_tls;
    Check check; /* The one being read, if it has a name. */
    json_t *ids; /* By the name of the check. */
    Dependencies dependencies;
} Import;

/* Names a statement by its first keywords. The rest may hold a password. */
static void omit_statement(Import *import, Statement statement, const char *hint)
{
    _cleanup_strv_ char **words = NULL;
    size_t words_max =
        statement_sees(&statement, "if") ? 4 : statement_sees(&statement, "set check") + 1;

    for (; statement.at < statement.end && strv_length(words) < words_max; statement.at++) {
        if (statement.at->quote || statement_sees(&statement, "then") ||
            strpbrk(statement.at->text, "/:@<>=!") || isdigit((unsigned char)*statement.at->text))
            break;
        strv_add(&words, statement.at->text);
    }

    _cleanup_free_ char *head = strv_join(words, " ");
    draft_omit(import->draft, statement.origin, "%.80s%s…: %s", head, *head ? " " : "", hint);
}

static void read_setting(Import *import, Statement statement)
{
    const Statement whole = statement;
    const char *unit, *hint = "it is about Monit itself";

    statement_take(&statement);
    if (statement_accept(&statement, "daemon")) {
        double seconds = statement_number(&statement, &unit);

        import->cycle = MAX(seconds, 0);
        if (statement.at == statement.end)
            return;
        hint = "the start delay; set \"grace\" on a unit that starts slowly";
    } else if (statement_accept(&statement, "ssl tls")) {
        statement_accept(&statement, "options");
        if (monit_read_tls_options(statement_take(&statement), &import->verify_tls) &&
            statement.at == statement.end)
            return;
        hint = "options other than verify";
    } else if (statement_sees(&statement, "alert mailserver mail-format mmonit")) {
        hint = "set \"notify\" in planarian.yaml";
    } else if (statement_sees(&statement, "httpd")) {
        hint = "there is no web interface; use planarian status, or its metrics";
    }
    omit_statement(import, whole, hint);
}

/* Takes the probe. One that a check would refuse is an omission. */
static bool add_test(Import *import, Statement statement, Test test)
{
    _cleanup_free_ char *fault = test.probe ? draft_probe_fault(test.probe) : NULL;

    if (test.probe && !fault)
        return VECTOR_PUSH(import->check.tests, test);
    bool orphan = import->check.tests.n == 0 && check_types[import->check.subject.type].probe_name;
    omit_statement(import, statement,
                   fault
                       ?: orphan ? "what it checks cannot be found or probed here"
                                 : "no probe does this; a command can");
    json_decref(test.probe);
    return false;
}

static void begin_check(Import *import, Statement statement)
{
    const Statement whole = statement;
    Check *check = &import->check;
    size_t type = 0;

    statement_take(&statement);
    while (type < ELEMENTSOF(check_types) && !statement_accept(&statement, check_types[type].word))
        type++;

    const char *name = statement_take(&statement);
    if (type == ELEMENTSOF(check_types) || json_object_get(import->ids, name)) {
        omit_statement(import, whole,
                       type == ELEMENTSOF(check_types) ? "no such type"
                                                       : "an earlier check has its name");
        return;
    }

    *check = (Check){name,
                     whole.origin,
                     {type, "localhost", NULL, import->verify_tls, import->draft},
                     json_object(),
                     .every = 1};
    if (type == CHECK_HOST && statement_accept(&statement, "address"))
        check->subject.host = statement_take(&statement);
    if (check_types[type].probe_name) {
        json_t *probe = monit_existence_probe(&check->subject, &statement);

        if (add_test(import, whole,
                     (Test){check_types[type].probe_name, probe, type != CHECK_PROGRAM}))
            check->subject.probe = json_copy(probe);
    }
    if (statement.at < statement.end)
        omit_statement(import, (Statement){statement.at, statement.end, statement.at->origin},
                       "not understood");
}

static bool read_budget(Import *import, Statement test)
{
    const char *unit;
    double repairs = statement_number(&test, &unit);

    if (repairs < 0 || !statement_accept(&test, "restart restarts"))
        return false;

    double seconds = statement_number(&test, &unit) * (import->cycle ?: CYCLE_SECONDS_USUAL);
    json_object_set_new(import->check.unit, "budget",
                        json_pack("{sI so}", "repairs", (json_int_t)MIN(repairs, 1000), "window",
                                  json_textf("%.0fs", MIN(MAX(seconds, 1), 1e9))));
    return true;
}

static bool add_condition(Import *import, Statement whole, Statement test, bool repairs)
{
    Check *check = &import->check;
    json_auto_t *cycles = monit_cycles(&test);
    Statement connection = test;
    Test made = {.repairs = repairs};

    if (statement_accept(&connection, "failed") && !statement_sees(&connection, "link"))
        made.probe = statement_sees(&connection, "host port unixsocket unix url")
                         ? monit_connection_probe(&check->subject, &connection, &made.name)
                         : NULL;
    else
        made.probe = monit_test_probe(&check->subject, &test, &made.name);
    if (cycles)
        json_object_set(made.probe, "fail_after", cycles);
    if (!add_test(import, whole, made))
        return false;

    /* Such a test says more about the probe that every check starts with. */
    if (streq(made.name, "exists")) {
        json_decref(check->tests.items[0].probe);
        made.name = check->tests.items[0].name;
        check->tests.items[0] = made;
        check->tests.n--;
    }
    return true;
}

static void read_test(Import *import, Statement whole)
{
    Statement action = whole;

    while (action.at < action.end && !statement_sees(&action, "then"))
        action.at++;

    Statement test = {whole.at + 1, action.at, whole.origin};
    if (!statement_accept(&action, "then")) {
        omit_statement(import, whole, "it has no \"then\"");
        return;
    }

    bool repairs = statement_sees(&action, "restart start");
    import->check.inverse |= monit_test_is_inverse(test);
    if (read_budget(import, test))
        statement_accept(&action, "timeout unmonitor alert");
    else if (add_condition(import, whole, test, repairs))
        statement_accept(&action, "restart start alert");
    else
        return;
    if (action.at < action.end)
        omit_statement(import, (Statement){action.at, action.end, action.at->origin},
                       "this action; a failure is notified");
}

static void read_check_statement(Import *import, Statement statement)
{
    const Statement whole = statement;
    Check *check = &import->check;
    const char *unit, *hint = "not understood";

    if (statement_sees(&statement, "if")) {
        read_test(import, statement);
        return;
    }

    Program *program = statement_accept(&statement, "start")     ? &check->start
                       : statement_accept(&statement, "stop")    ? &check->stop
                       : statement_accept(&statement, "restart") ? &check->restart
                                                                 : NULL;
    if (program) {
        monit_program_take(&statement, program, &check->program_timeout, import->draft);
    } else if (statement_accept(&statement, "depend depends")) {
        for (; statement.at < statement.end; statement.at++)
            VECTOR_PUSH(import->dependencies, (Dependency){check->name, statement.at});
    } else if (statement_accept(&statement, "mode")) {
        check->passive = statement_accept(&statement, "passive manual");
        statement_accept(&statement, "active");
    } else if (statement_accept(&statement, "group")) {
        const char *groups = json_get_string(check->unit, "#") ?: "Monit's groups:";
        json_object_set_new(check->unit, "#",
                            json_textf("%.1000s %s", groups, statement_take(&statement)));
    } else if (statement_accept(&statement, "every") || statement_sees(&statement, "not")) {
        double cycles = statement.at < statement.end && !statement.at->quote
                            ? statement_number(&statement, &unit)
                            : 1;
        check->every = MIN(MAX(cycles, 1), 10000);
        statement_accept(&statement, "cycle cycles");
        hint = "a schedule; use \"per\", or \"maintenance\" in planarian.yaml";
    } else if (statement_sees(&statement, "alert noalert")) {
        hint = "set \"notify\" in planarian.yaml";
    }
    if (statement.at < statement.end)
        omit_statement(import, whole, hint);
}

/* Whether the unit has a repair. */
static bool add_repair(Import *import)
{
    Check *check = &import->check;
    const Program *program = check->restart.argv ? &check->restart : &check->start;
    const char *systemd = monit_program_unit(program);

    if (!program->argv || (check->passive && !systemd)) {
        if (program->argv || check->stop.argv)
            draft_omit(import->draft, program->argv ? program->origin : check->stop.origin,
                       "a program that no repair would run");
        return false;
    }

    const Program *stop = program == &check->start ? &check->stop : &(Program){0};
    json_auto_t *keys = systemd ? json_pack("{so ss*}", "systemd", json_text(systemd), "repair",
                                            check->passive ? "none" : NULL)
                                : json_pack("{s[{so}]}", "repair", "command",
                                            monit_programs_command(stop, program));
    if (check->program_timeout)
        json_object_set(keys, "repair_timeout", check->program_timeout);

    json_auto_t *trial = json_pack("{ss}", "systemd", "any");
    json_object_update(trial, keys);
    _cleanup_free_ char *fault = draft_unit_fault(trial);
    if (fault)
        draft_omit(import->draft, program->origin, "the repair: %s", fault);
    else
        json_object_update(check->unit, keys);
    return !fault && !check->passive;
}

static void finish_check(Import *import)
{
    Check *check = &import->check;
    bool repaired = add_repair(import);
    double cycle = import->cycle ?: check->every > 1 ? CYCLE_SECONDS_USUAL : 0;

    VECTOR_FOREACH(test, check->tests) {
        if (cycle > 0) {
            json_object_set_new(test->probe, "per",
                                json_textf("%.0fs", MIN(MAX(cycle * check->every, 1), 1e9)));
            if (!json_object_get(test->probe, "fail_after"))
                json_object_set_new(test->probe, "fail_after", json_integer(1));
        }
        if (repaired && !test->repairs)
            json_object_set_new(test->probe, "warn_only", json_true());
        draft_add_probe(check->unit, test->name, test->probe);
    }

    if (check->inverse) {
        draft_omit(import->draft, check->origin,
                   "check %s: a probe would fail where it passes; use a command", check->name);
    } else if (check->tests.n > 0 || json_object_get(check->unit, "systemd")) {
        bool external = !repaired && !draft_is_local(check->subject.host);
        const char *place = external                               ? "external:"
                            : startswith(check->name, "external:") ? "local:"
                                                                   : "";
        _cleanup_free_ char *id = draft_name(
            import->draft->units, "%s:%s%s", check_types[check->subject.type].id_prefix, place,
            streq(check->name, "$HOST") || !*check->name ? "machine" : check->name);

        json_object_set(import->draft->units, id, check->unit);
        json_object_set_new(import->ids, check->name, json_string(id));
    } else {
        draft_omit(import->draft, check->origin, "check %s: none of its tests remains",
                   check->name);
    }

    VECTOR_CLEAR(check->tests);
    json_decref(check->unit);
    json_decref(check->subject.probe);
    json_decref(check->program_timeout);
    strv_free(check->start.argv);
    strv_free(check->stop.argv);
    strv_free(check->restart.argv);
    *check = (Check){0};
}

int monit_import(const char *path, Draft *draft)
{
    _cleanup_(monitrc_done) Monitrc monitrc = {0};
    int r = monitrc_read(&monitrc, path, draft);

    if (r < 0)
        return r;

    json_auto_t *ids = json_object();
    Import import = {draft, .ids = ids};

    /* Settings hold for every check, wherever they stand. */
    for (Statement statement = {0}; monitrc_next(&monitrc, &statement);)
        if (statement_sees(&statement, "set"))
            read_setting(&import, statement);

    for (Statement statement = {0}; monitrc_next(&monitrc, &statement);)
        if (statement_sees(&statement, "check")) {
            if (import.check.name)
                finish_check(&import);
            begin_check(&import, statement);
        } else if (!statement_sees(&statement, "set")) {
            if (import.check.name)
                read_check_statement(&import, statement);
            else
                omit_statement(&import, statement, "it is in no check that was carried over");
        }
    if (import.check.name)
        finish_check(&import);

    monit_add_dependencies(draft, ids, &import.dependencies);
    VECTOR_CLEAR(import.dependencies);
    return 0;
}
