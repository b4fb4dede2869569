/* gym/changes/bed.h: a machine of directory generations, and one service that they can break.
 *
 * Activating a generation writes its name to the file "live" and its health to "health", from
 * which service:web answers. Each activation is appended to "activations". */
#pragma once
#include "gym/harness/instance.h"

/* Makes the generations "base" and "good", both healthy, and "bad", and starts on "base".
 * Overrides are built by "build": their text becomes the script in the generation's activate.
 * generations is further YAML under that key, indented, and more at the top level; or NULL. */
void generations_prepare(const char *generations, const char *more);
/* The same, with a running daemon that has seen the service pass. */
pid_t generations_start(const char *generations, const char *more);

/* script runs first, in the scenario's directory. */
void make_generation(const char *name, int health, const char *script);
char *generation_path(const char *name);

/* Lets steps be held before they begin, by putting a wrapper over planarian-step. */
void gate_steps(void);
void hold_step(const char *step);
/* Waits until the step is being held. */
void await_step(const char *step);
void release_step(const char *step);

/* The latest transaction, from the journal alone, so that a frozen daemon delays nothing. */
json_t *last_transaction(void);
const char *last_state(void);
#define await_state(wanted) eventually(60, streq(last_state(), wanted))

/* The name of the generation with that mark, or "". */
const char *generation_marked(const char *mark);
const char *mutation_status(void);
