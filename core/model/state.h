/* core/model/state.h: all that the journal establishes. Only state_apply() changes it, whether a
 * record is new, replayed or part of a checkpoint. It knows nothing of the configuration.
 *
 * An id is the sequence number of the record that made the thing. A zeroed State is empty. */
#pragma once
#include "base/map.h"
#include "core/model/change-state.h"

/* Closed incidents are kept for people to look at, up to this many. */
enum {
    CLOSED_INCIDENTS_MAX = 200
};

typedef enum IncidentType {
    INCIDENT_UNIT,
    INCIDENT_DIAGNOSTIC,
    INCIDENT_STORAGE,
    INCIDENT_INTEGRITY,
    INCIDENT_RECOVERY,
    INCIDENT_TYPE_COUNT,
} IncidentType;

typedef enum IncidentPhase {
    INCIDENT_OPEN,
    INCIDENT_COOLING,
    INCIDENT_CLOSED
} IncidentPhase;

extern const char *const incident_type_names[INCIDENT_TYPE_COUNT];
extern const char *const incident_phase_names[];

typedef struct Incident {
    uint64_t id;
    IncidentType type;
    IncidentPhase phase;
    char *target;
    char *detail;
    usec_t opened_at; /* Or last regressed. */
    usec_t cools_at;
    uint64_t repairs;
    uint64_t regressions;
    uint64_t next_step;
    bool gave_up;
    Map affected;    /* Of char *: the units that fail because the target does. */
    char **withheld; /* The verdicts that have been recorded since it opened. */
} Incident;

typedef struct ProbeMemory {
    char *name;
    uint64_t passed_as;  /* The fingerprint it had at its last pass; 0 if it never passed. */
    uint64_t passed_for; /* The invocation of the service that it then saw. */
    bool warned;
} ProbeMemory;

typedef struct Override {
    usec_t until;  /* 0: no set time. */
    char *boot_id; /* If set, it ends with that boot. */
    char *reason;
    RecordUSER by;
} Override;

typedef struct Repair {
    uint64_t id;
    char *action;
    usec_t started_at;
    usec_t finished_at;
    bool running;
    bool succeeded;
    char *detail;
} Repair;

typedef struct Hold {
    uint64_t id;
    char *unit; /* NULL: the machine. */
    usec_t until;
    char *reason;
    RecordUSER by;
} Hold;

/* What is remembered of a unit, or of another target of incidents. */
typedef struct UnitState {
    char *id;
    VECTOR(ProbeMemory) probes; /* By name. */
    VECTOR(usec_t) charges;     /* When each charge on the budget runs out. */
    Repair repair;              /* The latest, if its id is set. */
    Override *override;
    bool owed_start;    /* An override has ended, and the unit has not been seen up since. */
    Incident *incident; /* Open or cooling. */
    Hold *hold;
} UnitState;

typedef struct AgentState {
    uint64_t id;
    char *purpose;
    char *unit;
    uint64_t subject; /* The id of the repair, notice or transaction that it serves. */
    uint64_t channel;
} AgentState;

typedef struct Notice {
    uint64_t id;
    uint64_t incident;
    char *event;
    char *target;
    char *summary;
    usec_t queued_at;
    usec_t time;
    VECTOR(uint64_t) delivered; /* The channels that have it. */
} Notice;

typedef struct State {
    uint64_t seq; /* Of the last record. */
    /* The latest moment known on both clocks, from which the next boot takes up the steady one. */
    usec_t clock;
    usec_t time;
    char *boot_id;
    uint64_t clock_offset; /* Added to CLOCK_BOOTTIME in that boot, modulo 2^64. */

    Map units;                    /* Of UnitState. */
    VECTOR(Incident *) incidents; /* Open and cooling, by id. */
    VECTOR(Incident *) closed;    /* In the order they closed. */
    VECTOR(Hold *) holds;         /* By id. */
    Hold *machine_hold;
    VECTOR(AgentState) agents;
    VECTOR(Notice *) notices; /* Not yet delivered everywhere, by id. */
    uint64_t desired_sequence;
    char *desired_digest;
    ChangeState changes;
} State;

/* Returns -EBADMSG, and changes nothing, if the record contradicts the state. */
int state_apply(State *state, const Record *record);

/* Emits records that rebuild the state, but for its seq, when applied to an empty one. */
void state_snapshot(const State *state, RecordVisitor emit, void *userdata);

/* Leaves the state empty. */
void state_done(State *state);

/* Creates the entry if need be. It keeps its address until state_release_unit() or state_done(). */
UnitState *state_unit(State *state, const char *id);
/* Drops the entry if it holds nothing. */
void state_release_unit(State *state, const char *id);

/* NULL if there is none. */
ProbeMemory *unit_state_probe(const UnitState *unit, const char *name);
Incident *state_incident(const State *state, uint64_t id);
AgentState *state_agent(const State *state, uint64_t id);
Notice *state_notice(const State *state, uint64_t id);
/* The hold on exactly that unit, or on the machine if unit is NULL. */
Hold *state_hold(const State *state, const char *unit);

bool notice_was_delivered(const Notice *notice, uint64_t channel);
