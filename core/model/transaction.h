/* core/model/transaction.h: takes a change through its states, for the daemon and the watchdog.
 *
 * changer_advance() looks at the state and does whatever is due, so it may be called at any time.
 * It asks for a step by journaling AgentStarted, with the step's name as the purpose and the
 * transaction as the subject; the caller runs that and reports to changer_finish_step(). */
#pragma once
#include "core/model/sink.h"
#include "core/targets.h"

typedef enum Health {
    HEALTH_PASSING,
    HEALTH_DOUBTFUL, /* Starting, unknown, or failing too briefly to be sure. */
    HEALTH_FAILING,
} Health;

/* A canonical unit that should be running. */
typedef struct UnitHealth {
    char *id;
    char *detail;
    Health health;
    usec_t observed_at;  /* When its oldest evidence was asked for. */
    bool after_logins;   /* It cannot start until a boot has been admitted. */
    bool external_cause; /* Its failure is diagnosed to an external unit. */
    bool cut_off;        /* And this machine cannot reach that unit at all. */
} UnitHealth;

typedef struct ChangeView {
    VECTOR(UnitHealth) units;
    bool ready;           /* The boot has reached planarian-ready.target. */
    bool admission_asked; /* So after_logins is known. */
    bool storage_low;     /* The journal's or the store's filesystem is below its threshold. */
    bool going_to_sleep;  /* Services and the network may be down for that alone. */
    bool uninspected;     /* The boot has not been checked against its closure. */
} ChangeView;

/* For a view that owns its units' strings. */
void change_view_done(ChangeView *view);

typedef struct ChangeTimes {
    usec_t tick;
    usec_t settle;
    usec_t timeout;
    usec_t lease;
    usec_t ready_timeout;
    usec_t confirm_after;
} ChangeTimes;

typedef struct Changer {
    Sink *sink;
    ChangeTimes times;
    bool watchdog; /* It decides only what a crash decides. */

    /* Both may be repeated while the first request is still being served. */
    void (*probe)(const char *unit, usec_t since, void *userdata); /* Those last asked before. */
    void (*end_agent)(uint64_t agent, void *userdata);
    void *userdata;

    /* Forgotten in a crash. */
    usec_t resumed_at;
    usec_t healthy_since;
    usec_t checkpoint_at;
    bool checkpoint_over;
} Changer;

typedef enum StepOutcome {
    STEP_DONE,
    STEP_FAILED,
    STEP_NO_SPACE,
    STEP_KILLED, /* It timed out, or someone killed it. */
    STEP_LOST,   /* The machine went down under it, or it never began. */
} StepOutcome;

typedef struct StepResult {
    StepOutcome outcome;
    const char *detail;
    /* From a build: generation, base, boot_diff, both hashes, entry, position and level. */
    Record facts;
    uint64_t base_level;
    const char *unreadable; /* What the candidate would not understand in the journal. */
} StepResult;

/* Raises the epoch and applies the rules for a crash. cause says why there was no owner. */
void changer_take_over(Changer *changer, const char *cause);
void changer_advance(Changer *changer, const ChangeView *view);
void changer_finish_step(Changer *changer, uint64_t agent, const StepResult *result);

/* After a suspend, the units are probed afresh and get all their time again. */
void changer_resumed(Changer *changer);

/* Under either, changer_advance() needs the view's units: often, or whenever a repair starts. */
bool changer_is_busy(const Changer *changer);
bool changer_watches_repairs(const Changer *changer);

/* The step that an agent runs, or STEP_NONE if it is not one of ours. */
Step agent_step(const AgentState *agent);

/* Notes what runs and what was booted. Due once in each boot. */
bool changer_needs_survey(const Changer *changer);
void changer_survey(Changer *changer, const char *running, const char *booted);

typedef enum Admission {
    ADMISSION_NONE,
    ADMISSION_PENDING,
    ADMISSION_ADMITTED,
    ADMISSION_REJECTED,
} Admission;

/* Whether this boot may go on. *ret_detail is borrowed from the state, and may be NULL. */
Admission changer_admission(const Changer *changer, const char **ret_detail);

/* Requests. Each returns NULL, or why it is refused, which the caller frees. */

typedef struct ChangeRequest {
    const char *generation; /* Either this or override. */
    const char *override;
    const char *site;
    bool boot;
} ChangeRequest;

char *changer_begin(Changer *changer, const ChangeView *view, const Actor *actor,
                    const ChangeRequest *request, uint64_t *ret_id);
/* Rejects or reverts the open transaction. */
char *changer_abort(Changer *changer, const Actor *actor);
char *changer_resolve(Changer *changer, const Actor *actor, uint64_t id, Resolution resolution);
char *changer_accept(Changer *changer, const Actor *actor, const char *generation);

/* Starts a collection, unless one is running, and returns its agent. actor may be NULL. */
uint64_t changer_collect(Changer *changer, const Actor *actor, bool emergency);
/* The agent of the collection that is running, or 0. */
uint64_t changer_collection(const Changer *changer);
