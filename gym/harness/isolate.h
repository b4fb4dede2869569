/* gym/harness/isolate.h: keeps a scenario away from the machine, and clears up after it. */
#pragma once
#include <sys/types.h>

#include "gym/harness/scenario.h"

/* Starts the scenario in the directory, writing to the log. Killing the child ends all of it. */
pid_t isolate_start(const Scenario *scenario, const char *directory, int log);

/* Removes the directory, and the cgroups of the scenario that ran in it. */
void isolate_clean(const char *directory);
