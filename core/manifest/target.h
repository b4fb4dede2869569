/* core/manifest/target.h: a probe of an address that is given on the command line. */
#pragma once
#include "prober/probe.h"

/* Whether a command-line argument is an http://, https:// or tcp:// target and not a unit's id. */
bool config_is_target(const char *argument);
/* A probe of such a target. A timeout of 0 is the default. On NULL, the caller frees *ret_why. */
ProbeSpec *config_probe_for_target(const char *target, usec_t timeout, char **ret_why);
