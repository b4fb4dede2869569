/* tests/fuzz/fuzz.c: the scratch folder, and the properties that several targets check. */
#include "tests/fuzz/fuzz.h"

#include <err.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/strv.h"
#include "base/text.h"
#include "prober/wire.h"

#define AS_ROW(name) &target_##name,
const Target *const targets[] = {TARGETS(AS_ROW) NULL};

static char scratch[] = "/tmp/planarian-fuzz-XXXXXX";

static void remove_scratch(void)
{
    directory_remove(scratch);
}

void fuzz_start(void)
{
    signal(SIGPIPE, SIG_IGN);
    umask(022);
    log_set_threshold(LOG_CRIT);
    if (!mkdtemp(scratch) || atexit(remove_scratch) != 0)
        err(EXIT_FAILURE, "cannot make %s", scratch);
}

const char *scratch_directory(void)
{
    return scratch;
}

void scratch_empty(void)
{
    remove_scratch();
    if (mkdir(scratch, 0700) < 0)
        err(EXIT_FAILURE, "cannot make %s", scratch);
}

char *scratch_path(const char *relative)
{
    return xasprintf("%s/%s", scratch, relative);
}

char *scratch_write(const char *relative, const void *data, size_t size)
{
    _cleanup_free_ char *folder = scratch_path(relative);
    char *path = scratch_path(relative);

    if (directory_make(dirname(folder), 0755) < 0 ||
        file_replace(path, data, size, 0644, false) < 0)
        errx(EXIT_FAILURE, "cannot write %s", path);
    return path;
}

void scratch_write_parts(char *const *files, const char *data, size_t size)
{
    const char *end = data + size;

    STRV_FOREACH(file, files) {
        const char *feed = memchr(data, '\f', end - data);

        free(scratch_write(*file, data, (feed ?: end) - data));
        data = feed ? feed + 1 : end;
    }
}

static Config *check_path(const char *path, bool portable)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(places_done) Places places;
    bool wrong = false;

    places_init(&places, scratch);
    Config *config = config_check(&places, STRV(path), portable, &mistakes);
    VECTOR_FOREACH(mistake, mistakes) {
        _cleanup_free_ char *line = mistake_format(mistake), *escaped = text_escape(line);

        assert(mistake->line > 0 && mistake->column > 0 && streq(line, escaped));
        wrong |= !mistake->warning;
    }
    assert(wrong == !config);
    return config;
}

Config *check_file(const char *name, const char *data, size_t size)
{
    _cleanup_free_ char *path = scratch_write(name, data, size);
    Config *config = check_path(path, true);

    /* Only now is it worth looking for the files and programs that it names. */
    if (config)
        config_free(check_path(path, false));
    return config;
}

bool check_draft(Draft *draft)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_free_ char *text = draft_text(draft);
    _cleanup_(config_freep) Config *config = config_check_text("(output)", text, &mistakes);

    if (!config) {
        VECTOR_FOREACH(mistake, mistakes)
            warnx("%s", mistake_format(mistake));
        warnx("in:\n%s", text);
        abort();
    }
    assert(config->units.n == json_object_size(draft->units));
    return config->units.n > 0;
}

void check_spec_crosses_the_wire(const ProbeSpec *spec)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *arrived = NULL;
    _cleanup_(buffer_done) Buffer wire = {0};
    WireMessage message;
    size_t offset = 0;

    wire_put_spec(&wire, 1, spec);
    int r = wire_next(&wire, &offset, SIZE_MAX, &message);
    assert(r == 1 && offset == wire.size);
    r = wire_get_spec(&message, &arrived);
    assert(r == 0 && probe_spec_equal(spec, arrived));
    assert(probe_spec_fingerprint(spec) == probe_spec_fingerprint(arrived));
}
