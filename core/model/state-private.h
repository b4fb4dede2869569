/* core/model/state-private.h: what the fold needs of state.c, and nobody else should. */
#pragma once
#include "core/model/state.h"

/* The slot in a sorted array of pointers to structs that start with their id, or NULL. */
void *find_by_id(void *items, size_t n, uint64_t id);

ProbeMemory *unit_state_add_probe(UnitState *unit, const char *name);
/* Drops everything but the override, the hold and the incident. */
void unit_state_forget(UnitState *unit);

Override *override_free(Override *override);
void incident_free(Incident *incident);
void hold_free(Hold *hold);
void agent_state_done(AgentState *agent);
void notice_free(Notice *notice);
