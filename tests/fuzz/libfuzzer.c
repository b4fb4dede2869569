/* tests/fuzz/libfuzzer.c: runs the target in $FUZZ_TARGET under libFuzzer.
 *
 * It first writes the target's seeds to ./corpus and its words to ./dictionary. */
#include <err.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const Target *target;

static void write_file(const char *path, const Buffer *contents)
{
    if (file_replace(path, contents->data, contents->size, 0644, false) < 0)
        errx(EXIT_FAILURE, "cannot write %s", path);
}

static void write_seedbed(const Seedbed *bed)
{
    _cleanup_(buffer_done) Buffer dictionary = {0};

    VECTOR_FOREACH(input, bed->inputs) {
        _cleanup_free_ char *path = xasprintf("corpus/seed-%td", input - bed->inputs.items);

        write_file(path, input);
    }
    VECTOR_FOREACH(word, bed->words) {
        buffer_printf(&dictionary, "\"");
        for (size_t i = 0; i < word->size; i++)
            buffer_printf(&dictionary, "\\x%02x", (uint8_t)word->data[i]);
        buffer_printf(&dictionary, "\"\n");
    }
    buffer_printf(&dictionary, "# libFuzzer refuses an empty file.\n");
    write_file("dictionary", &dictionary);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    _cleanup_(seedbed_done) Seedbed bed = {0};

    for (size_t i = 0; (target = targets[i]) && !streq(target->name, getenv("FUZZ_TARGET"));)
        i++;
    if (!target)
        errx(EXIT_FAILURE, "$FUZZ_TARGET names no target");
    fuzz_start();
    target->sow(&bed);
    write_seedbed(&bed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run((const char *)data, size);
    return 0;
}
