/* cli/draft/monit-programs.h: the programs that Monit starts, stops and checks with. */
#pragma once
#include "cli/draft/monitrc.h"

typedef struct Program {
    char **argv; /* NULL if none was given, or if it cannot be run as Monit would. */
    Origin origin;
    bool as_user;
} Program;

/* Takes a command line and its options, of which the timeout goes to *ret_timeout. */
void monit_program_take(Statement *statement, Program *program, json_t **ret_timeout, Draft *draft);

/* The systemd unit that the program starts, or NULL. It points into the program. */
const char *monit_program_unit(const Program *program);

/* A manifest's command that runs first, if it has a command line, and then second. */
json_t *monit_programs_command(const Program *first, const Program *second);
