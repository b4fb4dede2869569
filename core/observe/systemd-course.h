/* core/observe/systemd-course.h: follows one unit's course, to tell why it is down. No I/O.
 *
 * A unit's state does not say: a stop can leave it "failed", and a death "inactive". What sets a
 * stop apart is its job. Signals do not give a job's type either, but a job that is done, has not
 * raised the unit and leaves it down can only have been a stop. */
#pragma once
#include "core/model/service.h"
#include "core/observe/systemd-bus.h"

typedef enum Activity {
    ACTIVITY_UNSEEN,
    ACTIVITY_DOWN,
    ACTIVITY_WAITING, /* For an automatic restart. */
    ACTIVITY_RISING,
    ACTIVITY_UP,
    ACTIVITY_FALLING,
} Activity;

typedef enum Ending {
    ENDING_UNSEEN, /* It happened while nobody watched: ask the manager's log. */
    ENDING_DOUBTFUL,
    ENDING_STOPPED,
    ENDING_PULLED,
    ENDING_EXITED, /* By itself, in a way that the manager calls a success. */
    ENDING_FAILED,
} Ending;

typedef struct Course {
    Activity activity;
    Ending ending;
    char cause[64];   /* Of the ending. */
    usec_t ended_at;  /* Monotonic; 0 if unknown. */
    usec_t down_at;   /* The manager's stamp on this spell of being down. */
    bool interrupted; /* Signals may have been lost since the last facts. */
    uint32_t job;
    bool raised; /* That job took the unit upwards. */
    bool pulled; /* It came as a dependency fell. */
} Course;

/* Takes in new facts. dragged says whether a dependency is taking its dependents down now. */
void course_observe(Course *course, const UnitFacts *facts, bool dragged);
void course_job_ended(Course *course, const UnitFacts *facts, uint32_t job, const char *result);
/* Settles an unseen ending with what the log said of it, and when. */
void course_recall(Course *course, const UnitFacts *facts, Ending logged, usec_t at);

/* Whether it has fallen, or is falling, and nobody asked it to. */
bool course_fell(const Course *course);

/* SERVICE_UNOBSERVED while the ending is unseen. The detail is static, or the course's. */
ServicePhase course_phase(const Course *course, const UnitFacts *facts, const char **ret_detail);
