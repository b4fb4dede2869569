/* core/model/model-private.h: what the parts of the model call of each other. */
#pragma once
#include "core/model/model.h"

#define AGENT_PURPOSE_REPAIR "repair"
#define AGENT_PURPOSE_NOTICE "notice"

#define EFFECT(model, ...) ((model)->effect(&(Effect){__VA_ARGS__}, (model)->userdata))

static inline usec_t model_now(const Model *model)
{
    return model->sink->now.clock;
}

/* 1 s after the first attempt, then twice as long each time, up to five minutes. */
static inline usec_t backoff_after(unsigned attempts)
{
    return attempts == 0 ? 0 : MIN(USEC_PER_SEC << MIN(attempts - 1, 16), 5 * USEC_PER_MINUTE);
}

/* model.c */
void unit_touch(Model *model, Unit *unit);
/* Has the unit looked at again at that time, if it is yet to come. Returns whether it is. */
bool unit_wait_until(Model *model, Unit *unit, usec_t when);

/* roster.c: which units there are. */
void roster_update(Model *model);
void roster_update_desired(Model *model);
void roster_free(Model *model);

/* evidence.c: cadence, results and thresholds. */
void probe_schedule(Model *model, Probe *probe);
void probes_run_due(Model *model);
/* The unit started, or as good as, at that time: older evidence is void and grace runs. */
void unit_begin(Model *model, Unit *unit, usec_t since);
/* Forgets the failures counted so far, and counts none asked for before that time. */
void unit_recount(Unit *unit, usec_t from);

/* assess.c: status and trouble. */
void unit_assess(Model *model, Unit *unit);

/* diagnosis.c: the dependency graph. */
void diagnosis_link(Model *model);
void diagnosis_run(Model *model);
bool unit_is_excused_too_often(const Unit *unit);

/* verdict.c: whether to repair. */
Verdict verdict_reach(Model *model, Unit *unit);
/* Why a repair cannot mend this probe's failure; VERDICT_REPAIR if it can. */
Verdict verdict_on_probe(const Model *model, const Probe *probe);

/* maintenance.c */
/* Works out which units the open windows cover. */
void maintenance_update(Model *model);
bool unit_is_in_maintenance(const Model *model, const Unit *unit);

/* incident.c */
void incident_update(Model *model, Unit *unit);

/* repair.c */
const RepairStep *repair_next_step(const Unit *unit);
void repair_start(Model *model, Unit *unit, const Actor *actor);
/* Starts a unit that a dependency took down, if all is clear. Returns whether it is seen to. */
bool repair_start_pulled_down(Model *model, Unit *unit);
void repair_enforce_timeout(Model *model, Unit *unit);
/* Ends a repair that an earlier daemon began, unless an agent is still seeing to it. */
void repair_reconcile(Model *model, UnitState *unit);

/* override.c */
void override_expire(Model *model, Unit *unit);
void override_enforce(Model *model, Unit *unit);
/* Whether it has just been lifted, and its start is on the way. */
bool override_awaits_start(const Model *model, const Unit *unit);
usec_t holds_expire(Model *model);

/* notice.c */
void notices_configure(Model *model);
usec_t notices_send(Model *model);
