/* cli/draft/discover.h: drafts units for what this machine runs. Only a probe that passes is kept.
 */
#pragma once
#include "cli/draft/draft.h"
#include "cli/draft/trial.h"

/* Negative errno if systemd cannot be asked. */
int discover_services(Draft *draft, Trial *trial);
void discover_mounts(Draft *draft, Trial *trial);
