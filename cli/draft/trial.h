/* cli/draft/trial.h: runs a drafted probe once, in the sandbox, as the daemon would. */
#pragma once
#include "base/json.h"
#include "prober/pool.h"

typedef struct Trial {
    sd_event *event;
    ProbePool *pool;
} Trial;

/* NULL if it passes, else why not. */
char *trial_run(Trial *trial, json_t *probe);
void trial_done(Trial *trial);
