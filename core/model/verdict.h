/* core/model/verdict.h: what is being done about a unit in trouble, or why nothing is. */
#pragma once
#include "base/macro.h"

typedef enum VerdictClass {
    VERDICT_PENDING,  /* It ends by itself, and soon. */
    VERDICT_DEFERRED, /* A repair would help, and waits for something to end. It is journaled. */
    VERDICT_WITHHELD, /* No repair would help, or none may be tried. A person is told. */
} VerdictClass;

/* X(ID, name, class, in words). The names reach the disk. */
#define VERDICTS(X)                                                                               \
    X(NONE, "none", PENDING, "Nothing needs doing")                                               \
    X(REPAIR, "repair", PENDING, "A repair is starting")                                          \
    X(REPAIRING, "repairing", PENDING, "It is being repaired")                                    \
    X(VERIFYING, "verifying", PENDING, "It has until the end of its grace to pass its probes")    \
    X(CONFIRMING, "confirming", PENDING, "Further results will show whether the failure lasts")   \
    X(BACKING_OFF, "backing-off", PENDING, "The next repair follows after a pause")               \
    X(CHECKING_DEPENDENCIES, "checking-dependencies", PENDING,                                    \
      "Its dependencies are being probed before anything is repaired")                            \
    X(REOBSERVING, "re-observing", PENDING,                                                       \
      "It is being observed another way, since silence alone proves nothing")                     \
    X(WAITING_ITS_TURN, "waiting-its-turn", PENDING, "Its repair waits for another to finish")    \
    X(GOING_DOWN, "going-down", PENDING, "The machine is shutting down or going to sleep")        \
    X(DEPENDENCY_FAILED, "dependency-failed", DEFERRED,                                           \
      "It is left alone until its failing dependency heals")                                      \
    X(DEPENDENCY_SILENT, "dependency-silent", DEFERRED,                                           \
      "It is left alone until its dependency is known to work")                                   \
    X(OBSERVE_MODE, "observe-mode", DEFERRED,                                                     \
      "It would be repaired now, but the mode is \"observe\"")                                    \
    X(HELD, "held", DEFERRED, "It would be repaired now, but a hold is in force")                 \
    X(MAINTENANCE, "maintenance", DEFERRED,                                                       \
      "It would be repaired now, but a maintenance window is open")                               \
    X(FOREGROUND, "foreground", DEFERRED,                                                         \
      "Its repair is deferred while the foreground session is busy, for four hours at most")      \
    X(CHANGE_UNDER_WAY, "change-under-way", DEFERRED,                                             \
      "Its repair waits for a system change to end")                                              \
    X(DEPENDENCY_UNKNOWN, "dependency-unknown", WITHHELD,                                         \
      "Its repair waits for a dependency that is not known to work")                              \
    X(DEPENDENCY_UNSTEADY, "dependency-unsteady", WITHHELD,                                       \
      "Its repair waits for a dependency that keeps coming and going")                            \
    X(EXTERNAL, "external", WITHHELD, "It is outside this machine, so nothing here is restarted") \
    X(NO_REPAIR, "no-repair", WITHHELD, "No repair is declared for it")                           \
    X(NOTHING_TO_COLLECT, "nothing-to-collect", WITHHELD,                                         \
      "No way of collecting garbage is configured")                                               \
    X(NOT_FOR_SPACE, "not-for-space", WITHHELD,                                                   \
      "Collecting garbage would not help: space is not what it lacks")                            \
    X(NEVER_PASSED, "never-passed", WITHHELD,                                                     \
      "It is not repaired, because this probe has never passed as it is now written and may be "  \
      "the mistake")                                                                              \
    X(RESOLUTION, "name-resolution", WITHHELD,                                                    \
      "It is not repaired, because that would not mend name resolution")                          \
    X(CERTIFICATE, "certificate", WITHHELD,                                                       \
      "It is not repaired, because that would not mend a certificate")                            \
    X(STILL_STARTING, "still-starting", WITHHELD,                                                 \
      "It is not repaired, because it has not passed since it started and may need longer (see "  \
      "repair_starting)")                                                                         \
    X(NO_SUCH_SERVICE, "no-such-service", WITHHELD,                                               \
      "It cannot be repaired, because systemd cannot load it")                                    \
    X(CRASH_LOOP, "crash-loop", WITHHELD, "systemd keeps restarting it, and is left to do so")    \
    X(NO_MANAGER, "no-manager", WITHHELD,                                                         \
      "It cannot be repaired, because systemd does not answer")                                   \
    X(PROBE_BROKEN, "probe-broken", WITHHELD,                                                     \
      "The probe itself is broken, so nothing is known and nothing is repaired")                  \
    X(PROBE_SUSPECT, "probe-suspect", WITHHELD,                                                   \
      "Another probe passes, so this probe is the suspect and nothing is repaired")               \
    X(OVERLOADED, "overloaded", WITHHELD,                                                         \
      "The whole machine is overloaded, so its silence is not held against it")                   \
    X(BLOCKED, "blocked", WITHHELD, "It would be repaired now, but mutation is blocked")          \
    X(GAVE_UP, "gave-up", WITHHELD,                                                               \
      "Its repair budget is spent, so it is left as it is until it heals or the budget is "       \
      "cleared")

#define AS_ENUM(id, ...) VERDICT_##id,
typedef enum Verdict {
    VERDICTS(AS_ENUM) VERDICT_COUNT
} Verdict;
#undef AS_ENUM

typedef struct VerdictInfo {
    const char *name;
    VerdictClass class;
    const char *words;
} VerdictInfo;

extern const VerdictInfo verdicts[VERDICT_COUNT];
