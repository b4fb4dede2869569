/* cli/check.h: how every command shows mistakes in a configuration. */
#pragma once
#include "core/manifest/mistake.h"

/* One a line, on standard error. */
void show_mistakes(const Mistakes *mistakes);
