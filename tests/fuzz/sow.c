/* tests/fuzz/sow.c: draws seeds and words from the source tree and the tables. */
#include <err.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/manifest/keys.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stand-ins.h"

static void buffers_done(Buffers *buffers)
{
    VECTOR_FOREACH(buffer, *buffers)
        buffer_done(buffer);
    VECTOR_CLEAR(*buffers);
}

static void read_sources(const char *pattern, Buffers *files)
{
    _cleanup_free_ char *full = xasprintf("%s/%s", getenv("PLANARIAN_SOURCE") ?: ".", pattern);
    glob_t found;

    if (__real_glob(full, GLOB_BRACE, NULL, &found) != 0)
        errx(EXIT_FAILURE, "nothing matches %s; set $PLANARIAN_SOURCE", full);
    STRV_FOREACH(path, found.gl_pathv)
        if (file_read(*path, MIB, VECTOR_PUSH(*files, (Buffer){0})) < 0)
            errx(EXIT_FAILURE, "cannot read %s", *path);
    globfree(&found);
}

void sow_input(Seedbed *bed, const void *data, size_t size)
{
    buffer_append(VECTOR_PUSH(bed->inputs, (Buffer){0}), data, size);
}

void sow_files(Seedbed *bed, const char *pattern)
{
    read_sources(pattern, &bed->inputs);
}

void sow_examples(Seedbed *bed)
{
    static const char fence[] = "```yaml\n";
    _cleanup_(buffers_done) Buffers pages = {0};

    read_sources("{README.md,docs/*.md}", &pages);
    VECTOR_FOREACH(page, pages)
        for (const char *at = buffer_text(page); (at = strstr(at, fence));) {
            at += strlen(fence);
            sow_input(bed, at, (strstr(at, "```") ?: at) - at);
        }
}

void sow_word(Seedbed *bed, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(VECTOR_PUSH(bed->words, (Buffer){0}), format, arguments);
    va_end(arguments);
}

void sow_keys(Seedbed *bed, const Key *keys)
{
    for (const Key *key = keys; key->name; key++) {
        sow_word(bed, "%s: ", key->name);
        sow_word(bed, "%s: %s, ", key->name, key->fallback ?: key->keys ? "{}" : "/a");
        STRV_FOREACH(choice, key->choices)
            sow_word(bed, "%s: %s, ", key->name, *choice);
        if (key->keys)
            sow_keys(bed, key->keys);
    }
}

void sow_quoted_words(Seedbed *bed, const char *pattern, const char *marker, const char *around)
{
    _cleanup_(buffers_done) Buffers files = {0};
    size_t before = bed->words.n;

    read_sources(pattern, &files);
    VECTOR_FOREACH(file, files)
        for (char *rest = file->data, *line; (line = strsep(&rest, "\n"));) {
            if (!strstr(line, marker))
                continue;
            for (char *quoted; strsep(&line, "\"") && (quoted = strsep(&line, "\""));)
                for (char *word; (word = strsep(&quoted, " ."));)
                    if (*word)
                        sow_word(bed, "%s%s%s", around, word, around);
        }
    if (bed->words.n == before)
        errx(EXIT_FAILURE, "%s quotes no word beside %s", pattern, marker);
}

void seedbed_done(Seedbed *bed)
{
    buffers_done(&bed->inputs);
    buffers_done(&bed->words);
}
