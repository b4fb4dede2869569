/* sandbox/descendants.h: the processes below a subreaper, or the first of a pid namespace. */
#pragma once
#include "base/macro.h"

/* Kills and reaps them all. It blocks for as long as one is stuck in the kernel. */
void descendants_kill(void);

/* Whether any of them wants the CPU just now. */
bool descendants_are_running(void);
