/* core/daemon/probing.h: runs the model's probes in the pool, and brings it their results. */
#pragma once
#include "core/daemon/daemon.h"

typedef struct Probing Probing;

Probing *probing_new(Daemon *daemon);
/* Every probe must have been dropped. Accepts and returns NULL. */
Probing *probing_free(Probing *probing);

void probing_run(Probing *probing, Probe *probe);
void probing_drop(Probe *probe);
void probing_run_canary(Probing *probing);

/* For a person: a run that starts no earlier than now, with its output. done runs once, later. */
void probing_ask(Probing *probing, Probe *probe, ProbeDone done, void *userdata);

/* A tick is slow if it kept the loop, or a probe of it took, more than half a second. */
void probing_note_tick(Probing *probing, usec_t work);
void probing_report_slow_tick(Probing *probing);
