/* tests/fuzz/fuzz.h: what a fuzz target declares, and what all of them share. */
#pragma once
#include "base/buffer.h"
#include "base/vector.h"
#include "cli/draft/draft.h"

typedef struct Key Key;
typedef VECTOR(Buffer) Buffers;

/* What fuzzing starts from. */
typedef struct Seedbed {
    Buffers inputs;
    Buffers words;
} Seedbed;

typedef struct Target {
    const char *name;
    void (*sow)(Seedbed *bed);
    /* Aborts on a fault. Returns whether the product took the input as valid. */
    bool (*run)(const char *data, size_t size);
    bool is_text; /* Then whole words and lines are mutated too. */
} Target;

/* Each is in target-NAME.c, which is how ./dev fuzz finds them. */
#define TARGETS(X) \
    X(blackbox)    \
    X(boot)        \
    X(dns)         \
    X(journal)     \
    X(manifest)    \
    X(monit)       \
    X(pool)        \
    X(records)     \
    X(report)      \
    X(settings)    \
    X(socket)      \
    X(wire)

#define DECLARE(name) extern const Target target_##name;
TARGETS(DECLARE)
#undef DECLARE

/* Ends in NULL. */
extern const Target *const targets[];

/* Prepares the process, and makes the scratch folder, which goes when it exits. */
void fuzz_start(void);

const char *scratch_directory(void);
void scratch_empty(void);
/* Both take a path within the scratch folder, and return the whole one, which the caller frees. */
char *scratch_path(const char *relative);
char *scratch_write(const char *relative, const void *data, size_t size);
/* Fills the files in turn, from an input in which a form feed ends each. */
void scratch_write_parts(char *const *files, const char *data, size_t size);

/* Loads a file of that name as "planarian check" does, and holds its mistakes to their form. */
Config *check_file(const char *name, const char *data, size_t size);
/* What an importer prints must pass the check. Returns whether it has any unit. */
bool check_draft(Draft *draft);
/* A worker must be given the very probe that was configured. */
void check_spec_crosses_the_wire(const ProbeSpec *spec);

/* sow.c. Patterns are globs within the source tree, $PLANARIAN_SOURCE. */

void sow_input(Seedbed *bed, const void *data, size_t size);
void sow_files(Seedbed *bed, const char *pattern);
/* The YAML examples of the manual. */
void sow_examples(Seedbed *bed);

void sow_word(Seedbed *bed, const char *format, ...) _printf_(2, 3);
/* The keys in that table and below it, with their defaults and choices. */
void sow_keys(Seedbed *bed, const Key *keys);
/* For a parser that has no table: the words quoted on those of its lines that hold the marker. */
void sow_quoted_words(Seedbed *bed, const char *pattern, const char *marker, const char *around);

void seedbed_done(Seedbed *bed);
