/* core/manifest/trust.h: whether only root can change what a path leads to. */
#pragma once

/* The path is absolute. NULL if so, or if it leads nowhere. Otherwise who else can change it,
 * and the mend, which the caller frees. Every folder and link on the way counts. */
char *trust_fault(const char *path);
