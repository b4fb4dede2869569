/* gym/soak/machine.h: servers, and units that ask them over a thousand times a second.
 *
 *   service:healthy-N           Of many kinds. Nothing is ever wrong with them.
 *   service:external:wedged-N   On one server, which hangs while it is wedged.
 *   service:dependent-N         They hang with it, and say that they require it.
 *   service:faulty-N            They answer 503, or the last one dies, until they are repaired.
 *   service:passing-N           They come and go with each reload, and some fail.
 *
 * A repair of any but a faulty unit is needless. Every other probe has a supplementary group, and
 * so workers of its own: these can be spared, since a worker that is killed hides its leaks. */
#pragma once
#include "gym/soak/soak.h"

enum {
    FAULTY_UNITS = 5
};

/* Starts the servers and writes the configuration. */
void machine_start(void);

/* A manifest of units that there have not been before. The caller frees it. */
char *machine_passing_units(Random *random);

void machine_wedge(bool wedged);
void machine_break(unsigned faulty_unit);
/* Whether every unit is running, but for the passing ones, and no notice waits. */
bool machine_is_well(void);

/* The units that were repaired though they needed no repair, a line each. */
char *machine_needless_repairs(void);
size_t machine_repairs(void);
