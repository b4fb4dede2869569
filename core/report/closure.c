#include "core/report/closure.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"

typedef struct Member {
    char *path;
} Member;

static char *resolve(const char *path)
{
    return realpath(path, NULL) ?: xstrdup(path);
}

static void member_free(void *member)
{
    free(((Member *)member)->path);
    free(member);
}

void closure_add(Closure *closure, const char *line)
{
    line = text_skip_bom(line);
    line += strspn(line, " \t");

    size_t length = strlen(line);
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    _cleanup_free_ char *item = xmemdup(line, length);

    if (*item == '/') {
        Member *member = new0(Member, 1);

        member->path = resolve(item);
        if (map_put(&closure->paths, member) != member)
            member_free(member);
    } else if (*item && *item != '#') {
        strv_add(&closure->unit_patterns, item);
    }
}

int closure_add_file(Closure *closure, const char *path)
{
    _cleanup_(buffer_done) Buffer text = {0};

    int r = file_read(path, 16 * MIB, &text);
    for (char *rest = r == 0 ? text.data : NULL; rest;)
        closure_add(closure, strsep(&rest, "\r\n"));
    return r;
}

void closure_done(Closure *closure)
{
    map_clear(&closure->paths, member_free);
    closure->unit_patterns = strv_free(closure->unit_patterns);
}

bool closure_has_path(const Closure *closure, const char *path)
{
    _cleanup_free_ char *real = resolve(path);

    for (char *slash; (slash = strrchr(real, '/')); *slash = '\0')
        if (map_get(&closure->paths, real))
            return true;
    return map_get(&closure->paths, "/");
}

bool closure_has_unit(const Closure *closure, const StartedUnit *unit)
{
    /* A scope only groups processes, and those are checked by their executables. */
    if (endswith(unit->name, ".scope") || endswith(unit->name, ".device"))
        return true;
    STRV_FOREACH(pattern, closure->unit_patterns)
        if (fnmatch(*pattern, unit->name, FNM_NOESCAPE) == 0)
            return true;

    if (unit->transient)
        return false;
    if (isempty(unit->fragment_path))
        return !endswith(unit->name, ".service");
    /* A generator is checked itself, so what it makes from no file, such as a gpt mount, is its. */
    if (startswith(unit->fragment_path, "/run/systemd/generator"))
        return isempty(unit->source_path) || startswith(unit->source_path, "/proc/") ||
               closure_has_path(closure, unit->source_path);
    return closure_has_path(closure, unit->fragment_path);
}
