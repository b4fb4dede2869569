#include "tests/manifest/loading.h"

#include <libgen.h>
#include <stdio.h>

#include "base/file.h"

static Buffer printed;

const char *put_file(const char *relative, const char *text)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", test_directory(), relative);
    _cleanup_free_ char *copy = xstrdup(path);
    ck_assert_int_eq(directory_make(dirname(copy), 0755), 0);
    ck_assert_int_eq(file_replace(path, text, strlen(text), 0644, false), 0);
    return path;
}

Config *try_config(const char *settings, const char *manifest)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(places_done) Places places;

    if (settings)
        put_file("config/planarian.yaml", settings);
    if (manifest)
        put_file("config/units.d/a.yaml", manifest);
    places_init(&places, test_directory());

    Config *config = config_check(&places, NULL, false, &mistakes);
    buffer_done(&printed);
    VECTOR_FOREACH(mistake, mistakes) {
        Mistake shown = *mistake;

        shown.file = strrchr(shown.file, '/') + 1;
        _cleanup_free_ char *line = mistake_format(&shown);
        buffer_printf(&printed, "%s\n", line);
    }
    ck_assert(config || mistakes.n > 0);
    return config;
}

const char *last_mistakes(void)
{
    return buffer_text(&printed);
}

Config *must_config(const char *settings, const char *manifest)
{
    Config *config = try_config(settings, manifest);

    ck_assert_msg(config, "%.1000s", last_mistakes());
    return config;
}
