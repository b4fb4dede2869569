#include "core/report/early.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"

/* Where systemd and udev look, in their order of precedence. */
#define SEARCHED "{run,etc,usr/local/lib,usr/lib}"

static void add_finding(json_t *findings, const char *kind, const char *name, json_t *sentence)
{
    _cleanup_free_ char *printable = text_escape(name);
    _cleanup_free_ char *item = xasprintf("%s:%s", kind, printable);

    if (json_object_get(findings, item))
        json_decref(sentence);
    else
        json_object_set_new(findings, item, sentence);
}

usec_t early_boot_end(const StartedUnit *units, size_t n)
{
    usec_t end = USEC_INFINITY;

    for (const StartedUnit *unit = units; unit < units + n; unit++)
        if (unit->active_at > 0 && (streq(unit->name, "planarian-ready.target") ||
                                    streq(unit->name, "systemd-user-sessions.service")))
            end = MIN(end, unit->active_at);
    return end;
}

void early_check_units(const Closure *closure, const StartedUnit *units, size_t n, usec_t end,
                       json_t *findings)
{
    for (const StartedUnit *unit = units; unit < units + n; unit++)
        if (unit->started_at < end && !closure_has_unit(closure, unit))
            add_finding(findings, "unit", unit->name,
                        json_textf("%s started early in the boot, from %s, outside the closure",
                                   unit->name,
                                   isempty(unit->fragment_path) ? "no file" : unit->fragment_path));
}

/* The kernel counts in ticks, so this is the latest that the process can have started. */
static usec_t process_started_by(const char *folder)
{
    _cleanup_free_ char *path = xasprintf("%s/stat", folder);
    _cleanup_(buffer_done) Buffer text = {0};
    uint64_t ticks;

    file_read(path, 64 * KIB, &text);
    /* starttime is the 20th field after the name, which may hold anything. */
    _cleanup_strv_ char **fields = strv_split(strrchr(buffer_text(&text), ')') ?: "", " ");
    if (strv_length(fields) <= 20 || parse_u64(fields[20], &ticks) < 0)
        return USEC_INFINITY;
    return (ticks + 1) * USEC_PER_SEC / sysconf(_SC_CLK_TCK);
}

void early_check_processes(const Closure *closure, const char *root, usec_t end, json_t *findings)
{
    _cleanup_free_ char *pattern = xasprintf("%s/proc/[0-9]*", root);
    _cleanup_(globfree) glob_t found = {0};

    glob(pattern, GLOB_NOSORT, NULL, &found);
    STRV_FOREACH(folder, found.gl_pathv) {
        _cleanup_free_ char *link = xasprintf("%s/exe", *folder);
        char program[PATH_MAX] = "";

        /* A kernel thread has no executable. */
        if (process_started_by(*folder) >= end || readlink(link, program, sizeof program - 1) <= 0)
            continue;
        if (endswith(program, " (deleted)"))
            program[strlen(program) - strlen(" (deleted)")] = '\0';
        if (!closure_has_path(closure, program))
            add_finding(
                findings, "process", program,
                json_textf("%s has run since early in the boot, outside the closure", program));
    }
}

/* The files in force: one hides, or masks, those of its name in later folders. */
static char **files_in_force(const char *root, const char *relative)
{
    _cleanup_free_ char *pattern = xasprintf("%s/" SEARCHED "/%s", root, relative);
    _cleanup_(globfree) glob_t found = {0};
    _cleanup_strv_ char **names = NULL;
    char **paths = NULL;
    struct stat st;

    glob(pattern, GLOB_BRACE, NULL, &found);
    STRV_FOREACH(path, found.gl_pathv) {
        const char *name = strrchr(*path, '/');

        if (!strv_contains(names, name) && stat(*path, &st) == 0 && S_ISREG(st.st_mode))
            strv_add(&paths, *path);
        strv_add(&names, name);
    }
    return paths;
}

/* A helper that is not named by its path is one of udev's own. */
static void check_udev_rule(const Closure *closure, const char *file, const char *rule,
                            json_t *findings)
{
    for (const char *key = rule; (key = strstr(key, "RUN"));) {
        key += strlen("RUN");
        key = startswith(key, "{program}") ?: key;
        key += strspn(key, " +:=");
        if (!startswith(key, "\"/"))
            continue;

        _cleanup_free_ char *program = xmemdup(key + 1, strcspn(key + 1, " \""));
        if (access(program, X_OK) == 0 && !closure_has_path(closure, program))
            add_finding(findings, "process", program,
                        json_textf("udev runs %s for %s, outside the closure", program, file));
    }
}

void early_check_helpers(const Closure *closure, const char *root, json_t *findings)
{
    _cleanup_strv_ char **generators = files_in_force(root, "systemd/system-generators/*");
    _cleanup_strv_ char **rule_files = files_in_force(root, "udev/rules.d/*.rules");

    STRV_FOREACH(program, generators)
        if (access(*program, X_OK) == 0 && !closure_has_path(closure, *program))
            add_finding(findings, "process", *program,
                        json_textf("systemd runs the generator %s, outside the closure", *program));

    STRV_FOREACH(file, rule_files) {
        _cleanup_(buffer_done) Buffer text = {0};

        file_read(*file, 16 * MIB, &text);
        for (char *rest = text.data, *rule; (rule = strsep(&rest, "\n"));)
            if (rule[strspn(rule, " \t")] != '#')
                check_udev_rule(closure, *file, rule, findings);
    }
}
