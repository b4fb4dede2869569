/* core/act/tool.h: runs another program and waits for it. Not for the daemon's loop. */
#pragma once
#include "base/macro.h"

/* Looks argv[0] up in $PATH. Unless ret_output is NULL, it receives the standard output.
 * If the program fails, logs the end of what it said and returns -ENOSPC if that tells of a full
 * disk, else -EPROTO; either way *ret_status, unless NULL, is its exit status or -1. */
int tool_run_full(char *const *argv, char **ret_output, int *ret_status);

static inline int tool_run(char *const *argv, char **ret_output)
{
    return tool_run_full(argv, ret_output, NULL);
}

/* For an administrator's command: -EPERM if trust_command_fault() objects. */
int tool_run_configured(char *const *argv);
