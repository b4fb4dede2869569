/* gym/journal/app.h: a daemon with one service to repair, and one for a person to decide on. */
#pragma once
#include "gym/harness/instance.h"

/* service:app is healthy while the file "up" exists; service:other always is. repair is a script
 * that runs in the scenario's directory. */
pid_t start_app(const char *repair);
/* How often that has run. */
size_t repairs(void);

/* A member of the machine's status, or "". */
const char *machine(const char *key);
