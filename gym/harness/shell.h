/* gym/harness/shell.h: runs commands and writes files as a user would, through /bin/sh. */
#pragma once
#include <sys/types.h>

#include "base/alloc.h"
#include "base/json.h"
#include "gym/harness/scenario.h"

typedef struct Run {
    int status; /* The exit status, or 128 plus the signal. */
    char *out;
    char *err;
} Run;

Run run(const char *format, ...) _printf_(1, 2);
/* Fails the scenario unless the command succeeds. Returns its output without the last newline. */
char *must(const char *format, ...) _printf_(1, 2);
/* The command's output as JSON, whatever its exit status. */
json_t *run_json(const char *format, ...) _printf_(1, 2);

/* Starts a simple command in the background, with its output going to the scenario's log. */
pid_t spawn(const char *format, ...) _printf_(1, 2);
/* Signals the process, unless signal is 0, and waits for it. Returns a status as in Run. */
int finish(pid_t pid, int signal);

/* Creates missing directories. Text that starts with "#!" is made executable. */
void write_text(const char *path, const char *format, ...) _printf_(2, 3);
/* "" if the file does not exist. */
char *read_text(const char *path);
size_t count_text(const char *text, const char *part);

/* Skips the scenario unless the program is on $PATH or at that path. */
void need_program(const char *program);
/* Waits until something listens on that loopback port. */
void await_port(unsigned port);

/* The first object in the array whose member key is that string, or NULL. */
json_t *json_find(const json_t *array, const char *key, const char *value);

/* Formats a function's variable arguments into a string. */
#define FORMAT_ARGUMENTS(format)                      \
    ({                                                \
        va_list arguments_;                           \
        va_start(arguments_, format);                 \
        char *text_ = xvasprintf(format, arguments_); \
        va_end(arguments_);                           \
        text_;                                        \
    })
