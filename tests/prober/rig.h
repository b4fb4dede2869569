/* tests/prober/rig.h: a pool on a loop of its own, and probes that remember their last result. */
#pragma once
#include "base/vector.h"
#include "prober/pool.h"
#include "tests/test.h"

typedef struct Rig Rig;

typedef struct Trial {
    Rig *rig;
    PooledProbe *probe;
    bool owed;
    unsigned results;
    unsigned rank; /* How many results the rig had had before its last one. */
    Outcome outcome;
    char *detail, *output;
} Trial;

struct Rig {
    sd_event *event;
    ProbePool *pool;
    VECTOR(Trial *) trials;
    unsigned owed, results;
    void (*after_result)(Trial *trial);
};

/* program is NULL for the real planarian-prober. */
Rig *rig_new(const char *program);
void rig_free(Rig *rig);

/* Takes over the spec. */
Trial *rig_add(Rig *rig, ProbeSpec *spec);
/* Runs the loop until no more than that many results are owed. */
void rig_wait(Rig *rig, unsigned owed);

/* Zombies count. */
bool has_children(void);
void rig_await_no_children(Rig *rig);

void trial_submit(Trial *trial);
void trial_run(Trial *trial);
void trial_drop(Trial *trial);

ProbeSpec *shell_spec(const char *script);
/* The path of a program in the build tree. */
char *built_program(const char *name);
