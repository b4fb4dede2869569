/* cli/command.h: what a command declares, and what it is given. */
#pragma once
#include "base/buffer.h"
#include "base/json.h"
#include "base/time-util.h"
#include "base/vector.h"
#include "core/exit-status.h"
#include "core/places.h"

typedef struct Option {
    const char *name;  /* Without the dashes. */
    const char *value; /* Its placeholder in the help; NULL if it takes none. */
    const char *help;
} Option;

typedef enum CommandGroup {
    GROUP_START,
    GROUP_LOOK,
    GROUP_ACT,
    GROUP_CHANGE,
    GROUP_RECORDS,
    GROUP_INTERNAL, /* For planarian's own units; left out of the list of commands. */
} CommandGroup;

typedef struct GivenOption {
    const char *name;
    const char *value;
} GivenOption;

typedef struct Invocation {
    const struct Command *command;
    Places places;
    bool json;
    char **arguments; /* NULL-terminated. */
    size_t n_arguments;
    VECTOR(GivenOption) options;
} Invocation;

enum {
    ARGUMENTS_ANY = 1 << 30
};

typedef struct Command {
    const char *name;      /* One word, or two: "journal show". */
    const char *arguments; /* For the help: "[UNIT]". */
    const char *summary;   /* One line, without a full stop. */
    const char *details;   /* More for --help; optional. */
    CommandGroup group;
    size_t arguments_min;
    size_t arguments_max;
    const Option *options; /* Ends in a zeroed row; optional. */
    ExitStatus (*run)(const Invocation *invocation);
} Command;

#define OPTIONS(...) ((const Option[]){__VA_ARGS__, {0}})

/* The last value given, "" for an option that takes none, or NULL. */
const char *option_value(const Invocation *invocation, const char *name);

/* Leaves *ret alone if the option was not given. Returns false after reporting a bad value. */
bool option_duration(const Invocation *invocation, const char *name, usec_t *ret);

/* Both report a bad argument. The path is made absolute and free of links. */
ExitStatus path_argument(const Invocation *invocation, const char *given, json_t **ret);
ExitStatus id_argument(const Invocation *invocation, const char *given, json_int_t *ret);
/* As file_read(), but "-" is standard input. */
int file_argument_read(const char *given, size_t size_max, Buffer *buffer);

/* Reports why the command ends, also as {"error": …} under --json, and returns the status. */
ExitStatus command_fail(const Invocation *invocation, ExitStatus status, const char *format, ...)
    _printf_(3, 4);
