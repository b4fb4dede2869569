/* prober/secrets.h: keeps a probe's credentials out of what it reports. */
#pragma once
#include "base/buffer.h"
#include "prober/probe.h"

/* Every secret of the spec, in each form in which a server or a program might repeat it. */
char **secrets_collect(const ProbeSpec *spec);

/* Replaces each with "***". So is the start of one at the text's end, where a read that
 * had seen enough may have stopped: from four characters, or from one if it was cut short. */
void secrets_blank(char *const *secrets, Buffer *text, bool cut_short);

/* Whether a header, variable or query parameter of that name is likely to hold one. */
bool name_suggests_secret(const char *name);
