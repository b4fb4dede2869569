/* core/model/unit.h: a unit as it is now: its evidence, and what the model makes of it. */
#pragma once
#include "base/heap.h"
#include "core/exit-status.h"
#include "core/manifest/config.h"
#include "core/model/service.h"
#include "core/model/state.h"
#include "core/model/verdict.h"

/* In a row, these open a diagnostic incident. */
enum {
    UNKNOWNS_MAX = 3
};
enum {
    RECENT_RESULTS = 16
};

/* Worst first. */
typedef enum Status {
    STATUS_FAILED,
    STATUS_DEGRADED,
    STATUS_UNKNOWN,
    STATUS_STARTING,
    STATUS_SUPPRESSED,
    STATUS_STOPPED,
    STATUS_RUNNING,
    STATUS_INACTIVE,
    STATUS_COUNT,
} Status;

extern const char *const status_names[STATUS_COUNT];

/* What has gone on for long enough to be worth an incident. */
typedef enum Trouble {
    TROUBLE_NONE,
    TROUBLE_SILENT, /* A probe keeps ending as Unknown. */
    TROUBLE_FAILING,
    TROUBLE_DEAD,
} Trouble;

typedef struct Evidence {
    usec_t asked_at; /* 0: there is none yet. */
    usec_t taken_at;
    usec_t duration;
    usec_t cert_expiry;
    Outcome outcome;
    Fault fault;
    Phase phase;
    char *detail;
} Evidence;

typedef struct Unit Unit;

typedef struct Probe {
    const char *name; /* The configured one, here to be a key. */
    Unit *unit;
    const ProbeConfig *config;
    ProbeSpec *spec; /* The configured one, or a copy made out to the unit's user. */
    uint64_t fingerprint;
    void *runner; /* For whoever carries out the effects. */

    HeapEntry next_run;
    usec_t interval; /* Its cadence on the present power source. */
    usec_t asked_at;
    bool outstanding;
    bool overtaken; /* Its process exited during the run, which may not have seen that. */

    Evidence evidence;
    char recent[RECENT_RESULTS]; /* Each an Outcome plus one, the latest last. */
    usec_t passed_at;            /* When its last pass was asked for. */
    usec_t warned_at;

    /* Only results that count: none from within grace, or from before a dependency healed. */
    uint32_t failures; /* A bit for each definite result, the latest lowest. */
    unsigned passes;
    unsigned unknowns;
    unsigned timeouts;
    usec_t failing_since;
} Probe;

/* The state of everything that a unit depends on, however indirectly. */
typedef struct Below {
    Unit *cause;   /* The deepest that fails. */
    Unit *blocker; /* The deepest that is neither failing nor known to work. */
    Unit *latest;  /* The last to have recovered. */
    usec_t oldest_evidence;
} Below;

struct Unit {
    char *id; /* The configured id, or for an instance ID@UID or ID@UID.SESSION. */
    const UnitConfig *config;
    UnitState *state;
    bool instance;
    uid_t uid;
    char *session;
    VECTOR(Probe *) probes;
    void *watcher; /* For whoever carries out the effects. */

    bool desired;
    bool probing;
    ServiceState service; /* It owns its strings. */
    usec_t service_since; /* When the phase last changed. */
    uint64_t invocation;  /* Tells one run of the service from the next; 0 if unknown. */
    usec_t died_at;
    unsigned crashes;   /* Recent ones that systemd answered by itself. */
    usec_t fresh_from;  /* Evidence asked for earlier describes a unit that is no more. */
    usec_t counts_from; /* Results asked for earlier are shown, but count for nothing. */
    usec_t grace_until;

    Status status;
    usec_t status_since; /* 0 until the first status is journaled. */
    usec_t recovered_at;
    Trouble trouble;
    Probe *culprit; /* The probe that best explains the status, if one does. */
    usec_t failure_began;
    unsigned excuses; /* How often a dependency's recovery has excused this failure, untold. */
    Verdict verdict;
    unsigned repairs_started;
    uint64_t charged_repair; /* The id of the last that this daemon charged to the budget. */
    usec_t next_attempt_at;  /* Of a repair that is backing off. */
    usec_t follows_by; /* When it should have followed a stop or start; 0 if none was issued. */
    bool hurried;      /* Its probes have had their one early run for this failure. */

    VECTOR(Unit *) dependencies; /* Traversable, the most trusted first. */
    Below below;
    usec_t evidence_wanted_since; /* The latest failure above it; 0 if there is none. */
    bool owes_evidence;           /* What it has is older than that. */

    HeapEntry wake;
    bool dirty;
    unsigned mark;
};

static inline bool status_is_failing(Status status)
{
    return status == STATUS_FAILED || status == STATUS_DEGRADED;
}

/* Nobody wants such a unit to be up, so it is not probed. */
static inline bool status_is_resting(Status status)
{
    return status == STATUS_SUPPRESSED || status == STATUS_STOPPED || status == STATUS_INACTIVE;
}

static inline bool probe_is_readiness(const Probe *probe)
{
    return probe->config->role == ROLE_READINESS;
}

static inline bool probe_is_scheduled(const Probe *probe)
{
    return probe->config->per != PER_ON_DEMAND;
}

/* The unit's incident if it is open, and not merely cooling. */
static inline Incident *unit_open_incident(const Unit *unit)
{
    Incident *incident = unit->state->incident;

    return incident && incident->phase == INCIDENT_OPEN ? incident : NULL;
}

bool probe_is_fresh(const Probe *probe, usec_t now);
bool probe_is_in_grace(const Probe *probe, usec_t now);
/* Whether it has failed as often as fail_after asks, the last time included. */
bool probe_has_failed_enough(const Probe *probe);
/* Whether it speaks for the unit's process, as a process probe does where systemd does not. */
bool probe_is_liveness(const Probe *probe);

/* From the latest evidence alone. */
Status unit_derive_status(const Unit *unit, usec_t now);
bool unit_is_dead(const Unit *unit, usec_t now);
/* Running, and for as many results in a row as it takes to heal an incident. */
bool unit_is_healed(const Unit *unit);

/* When the oldest of its Readiness evidence was asked for; USEC_INFINITY if it needs none. */
usec_t unit_evidence_asked_at(const Unit *unit);

/* Why it has its status, as a phrase; NULL if there is nothing to say. */
char *unit_describe(const Unit *unit);
/* What systemd says of it; NULL if it has no systemd unit. */
char *unit_describe_service(const Unit *unit);

ExitStatus outcome_exit_status(Outcome outcome);
ExitStatus unit_exit_status(const Unit *unit, usec_t now);
