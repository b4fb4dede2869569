/* core/model/model.h: every decision about units. It does no I/O and reads no clock.
 *
 * Set the sink's time, report what happened through the calls below, and then call model_settle(),
 * which decides. Records leave through the sink, and effects through a callback. */
#pragma once
#include "core/model/sink.h"
#include "core/model/unit.h"

typedef enum EffectKind {
    /* These only observe, and are carried out at once. */
    EFFECT_WATCH,      /* unit: it is new, or now names another systemd unit. */
    EFFECT_UNWATCH,    /* unit: it is about to be freed. */
    EFFECT_PROBE,      /* probe: answer with model_probe_done(). */
    EFFECT_DROP_PROBE, /* probe: it is about to be freed. */
    EFFECT_CANARY,     /* Answer with model_canary_done(). */
    /* These wait until the records before them are durable. */
    EFFECT_REPAIR, /* unit, id, step; agent for a command. Answer with model_repair_done(). */
    EFFECT_START,  /* unit; id if it is a repair. */
    EFFECT_STOP,   /* unit */
    EFFECT_NOTIFY, /* notice, target, channel; agent for a command. Answer with model_notice_done().
                    */
} EffectKind;

/* Everything in it is borrowed until the callback returns. */
typedef struct Effect {
    EffectKind kind;
    Unit *unit;
    Probe *probe;
    uint64_t id;
    uint64_t agent; /* If set, the answer is model_agent_ended(). */
    const RepairStep *step;
    bool emergency; /* Of a collection. */
    const Notice *notice;
    const NotifyTarget *target;
    uint64_t channel;
} Effect;

/* It must not call back into the model. */
typedef void (*EffectHandler)(const Effect *effect, void *userdata);

/* What the daemon knows of the machine. Change it at will, then call model_tick(). */
typedef struct Circumstances {
    const char *blocked; /* Why nothing may be changed, such as an unwritable journal; or NULL. */
    bool shutting_down;
    bool sleeping;
    bool can_collect;
    VECTOR(const MaintenanceWindow *) open_windows;
} Circumstances;

typedef struct Canary {
    bool outstanding;
    usec_t asked_at;
    bool overloaded;
} Canary;

/* One of the places that notices go to. */
typedef struct Channel {
    uint64_t id; /* A hash of the target, so that it is the same after a restart. */
    const NotifyTarget *target;
    bool sending;
    unsigned failures;
    usec_t sent_at;
    usec_t retry_at;
    bool slow;             /* The last try of the oldest notice took longer than a refusal does. */
    uint64_t has_through;  /* It has every notice up to this id. */
    bool overtaking;       /* The oldest that it lacks keeps failing, so a later one has a turn. */
    uint64_t overtaken_by; /* The last such that failed too. */
} Channel;

typedef struct Model {
    Sink *sink;
    EffectHandler effect;
    void *userdata;

    const Config *config;
    Circumstances circumstances;
    Conditions conditions;
    size_t n_units_with_device;
    bool *in_maintenance; /* For each unit of the configuration. */
    bool new_boot;

    Map units_by_id;
    VECTOR(Unit *) units;            /* By id. */
    VECTOR(Unit *) dependency_order; /* Those with edges, each after all that it depends on. */
    VECTOR(Unit *) dirty;
    VECTOR(Unit *) storage;
    Heap probe_queue;
    Heap wake_queue;
    usec_t holds_due; /* No hold runs out before then. */
    bool needs_linking;
    bool needs_diagnosis;
    size_t entangled; /* Units in trouble that have dependencies. */

    Canary canary;
    Unit *hang_repair; /* The last unit repaired on the strength of silence. */
    VECTOR(Channel) channels;
} Model;

/* The sink, and its state, must outlive the model. Call model_configure() next. */
Model *model_new(Sink *sink, bool new_boot, EffectHandler effect, void *userdata);
Model *model_free(Model *model);

/* Borrows the configuration until the next call returns. Unchanged probes keep their evidence.
 * conditions is as in the next call. */
void model_configure(Model *model, const Config *config, const Conditions *conditions);
void model_set_conditions(Model *model, const Conditions *conditions);

/* Has every unit looked at again. */
void model_tick(Model *model);
/* After a suspend of that length: evidence is stale, and grace starts again. */
void model_resumed(Model *model, usec_t slept);

void model_probe_done(Model *model, Probe *probe, const ProbeResult *result);
/* The process that this probe last found has ended. */
void model_process_exited(Model *model, Probe *probe);
void model_service_changed(Model *model, Unit *unit, const ServiceState *service);
/* overloaded: the canary was slow, or found the machine under heavy pressure. */
void model_canary_done(Model *model, bool overloaded);

/* failure is NULL after a success, else a phrase for people. A late answer is ignored. */
void model_repair_done(Model *model, const char *unit, uint64_t id, const char *failure);
/* Before that, for a repair that was called off and never ran. */
void model_repair_refund(Model *model, const char *unit, uint64_t id);
void model_notice_done(Model *model, uint64_t notice, uint64_t channel, const char *failure);
void model_agent_ended(Model *model, uint64_t agent, const char *failure);
/* Whether the agent is one whose end the model wants to hear of. */
bool model_owns_agent(const AgentState *agent);

/* Decides on all that has been reported, and starts the probes that are due. Returns when it must
 * next be called if nothing else happens, on the steady clock. */
usec_t model_settle(Model *model);

/* Runs the probe now, unless it is running already, whatever its cadence. */
void model_run_probe(Model *model, Probe *probe);
/* The same for each of the unit's Readiness probes that was last asked before that time. */
void model_refresh(Model *model, Unit *unit, usec_t since);

/* Refills the budget. */
void model_clear(Model *model, Unit *unit, const Actor *actor);

/* What else people ask for. Each returns NULL if it is done, else the reason why not. */
const char *model_repair_now(Model *model, Unit *unit, const Actor *actor);
/* A duration of 0 sets no end. */
const char *model_suppress(Model *model, Unit *unit, usec_t duration, bool until_boot,
                           const char *reason, const Actor *actor);
const char *model_lift(Model *model, const char *unit, const char *reason, const Actor *actor);
/* A NULL unit is the machine. */
const char *model_hold(Model *model, const char *unit, usec_t duration, const char *reason,
                       const Actor *actor);
const char *model_release(Model *model, const char *unit, const char *reason, const Actor *actor);

/* NULL if there is none. */
Unit *model_unit(const Model *model, const char *id);
/* The hold that covers the unit: its own, its template's or the machine's. */
const Hold *model_hold_on(const Model *model, const Unit *unit);
/* Why nothing may change unasked, as a clause; NULL if things may. */
const char *model_mutation_blocked(const Model *model);
/* The built-in unit of the journal's or the store's filesystem, if it is short of space. */
const Unit *model_short_of_space(const Model *model);
/* Whether the active seated session is in a game, a film or Do Not Disturb. */
bool model_foreground_is_busy(const Model *model);

/* The deepest failing unit that this one depends on, else the one that it waits for, or NULL. */
Unit *unit_cause(const Unit *unit);
/* The unit's verdict as a sentence, with names and reasons filled in. */
char *model_explain_verdict(const Model *model, const Unit *unit);
/* How many repairs are charged to the unit's budget now. */
unsigned unit_budget_used(const Unit *unit, usec_t now);

typedef struct Candidate {
    const char *action;
    const char *target;
} Candidate;
typedef VECTOR(Candidate) Candidates;

/* What could be done about the incident, the most promising first. The caller clears the list. */
Candidates model_candidates(const Model *model, const Incident *incident);

extern const char *const repair_action_names[];
