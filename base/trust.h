/* base/trust.h: whether only root can change what a path leads to. To a caller other than root,
 * all is well. */
#pragma once
#include <stdbool.h>

/* The path is absolute. NULL if so, or if it leads nowhere. Otherwise who else can change it,
 * and the mend, which the caller frees. Every folder and link on the way counts. */
char *trust_fault(const char *path);
/* The same of the programs and scripts that a command, which may be NULL, names by their paths. */
char *trust_command_fault(char *const *argv);

/* Whether another user may have used a link to make the path lead to the file that is open. */
bool trust_may_be_misled(const char *path, int fd);
