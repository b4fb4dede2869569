/* tests/fuzz/libfuzzer.c: runs the target in $FUZZ_TARGET under libFuzzer.
 *
 * It first writes the target's seeds to ./corpus and its words to ./dictionary. */
#include <err.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/random.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);

#define WORD_ENDS " \n\f,[]{}\"'"

typedef struct Span {
    const char *start;
    size_t size;
} Span;

static const Target *target;
static Seedbed seedbed;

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
    for (size_t i = 0; (target = targets[i]) && !streq(target->name, getenv("FUZZ_TARGET"));)
        i++;
    if (!target)
        errx(EXIT_FAILURE, "$FUZZ_TARGET names no target");
    fuzz_start();
    target->sow(&seedbed);
    write_seedbed(&seedbed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run((const char *)data, size);
    return 0;
}

/* The stretch between two of those characters around a random place. */
static Span pick_span(Random *random, Span text, const char *ends)
{
    size_t start = random_below(random, text.size + 1), end = start;

    while (start > 0 && !strchr(ends, text.start[start - 1]))
        start--;
    while (end < text.size && !strchr(ends, text.start[end]))
        end++;
    return (Span){text.start + start, end - start};
}

static Span pick_buffer(Random *random, const Buffers *buffers)
{
    const Buffer *buffer = &buffers->items[random_below(random, buffers->n)];

    return (Span){buffer_text(buffer), buffer->size};
}

/* Nearly every change to single bytes of a text ends as a syntax error. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    _cleanup_(buffer_done) Buffer mutant = {0};
    const Span text = {(const char *)data, size};
    Random random = {seed};

    if (!target->is_text || random_chance(&random, 30))
        return LLVMFuzzerMutate(data, size, size_max);

    bool lines = random_chance(&random, 25), inserts = random_chance(&random, 40);
    const char *ends = lines ? "\n" : WORD_ENDS;
    Span source = random_chance(&random, 60) ? text : pick_buffer(&random, &seedbed.inputs);
    Span old = pick_span(&random, text, ends), new = pick_span(&random, source, ends);

    if (!lines && random_chance(&random, 30))
        new = pick_buffer(&random, &seedbed.words);
    buffer_append(&mutant, data, old.start - text.start);
    buffer_append(&mutant, new.start, new.size);
    buffer_append(&mutant, "\n", lines && inserts);

    const char *rest = old.start + (inserts ? 0 : old.size);
    buffer_append(&mutant, rest, text.start + size - rest);
    size = MIN(mutant.size, size_max);
    memcpy(data, buffer_text(&mutant), size);
    return size;
}
