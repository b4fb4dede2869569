/* core/watchdog/probing.h: runs probes once, in the usual sandbox, and waits for them. */
#pragma once
#include "core/manifest/config.h"
#include "core/model/transaction.h"
#include "core/places.h"

typedef struct Question {
    ProbeSpec *spec;
    char *failure; /* The answer: NULL after a pass. The caller frees it. */
} Question;

int ask_all(const Settings *settings, Question *questions, size_t n);

/* Adds an entry to the view for each Readiness probe that speaks for the transaction. There are
 * none if the configuration cannot be loaded. */
void probe_units(const Places *places, const State *state, const Transaction *transaction,
                 ChangeView *view);
