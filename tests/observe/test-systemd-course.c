/* The rules for telling a death from a stop, over orders of events that are hard to stage. */
#include "core/observe/systemd-course.h"
#include "tests/test.h"

typedef struct Subject {
    Course course;
    UnitFacts facts;
} Subject;

static void see(Subject *s, char *state, uint32_t job)
{
    bool down = streq(state, "inactive") || streq(state, "failed");

    s->facts.load_state = "loaded";
    s->facts.active_state = state;
    s->facts.job = job;
    if (down && s->course.activity != ACTIVITY_DOWN)
        s->facts.inactive_enter += 10 * USEC_PER_SEC;
    course_observe(&s->course, &s->facts, false);
}

static ServicePhase phase(const Subject *s)
{
    const char *detail;

    return course_phase(&s->course, &s->facts, &detail);
}

/* Whatever came before, and however the unit takes it, a stop job that ends leaves it stopped. */
TEST_LOOP(a_stop_is_never_a_death, 200)
{
    static char *const states[] = {"active",       "reloading", "activating",
                                   "deactivating", "inactive",  "failed"};
    static const char *const results[] = {"done", "failed", "canceled", "dependency", "timeout"};
    Random random = {_i};
    Subject s = {0};
    uint32_t job = 0;

    for (uint64_t n = 1 + random_below(&random, 20); n > 0; n--) {
        if (random_chance(&random, 30))
            job = random_below(&random, 4);
        see(&s, states[random_below(&random, ELEMENTSOF(states))], job);
        if (job && random_chance(&random, 30))
            course_job_ended(&s.course, &s.facts, TAKE(job, 0),
                             results[random_below(&random, ELEMENTSOF(results))]);
    }

    see(&s, s.facts.active_state, 99);
    if (s.course.activity != ACTIVITY_DOWN) {
        if (random_chance(&random, 50))
            see(&s, "deactivating", 99);
        see(&s, random_chance(&random, 50) ? "failed" : "inactive", 99);
    }
    ck_assert_int_ne(phase(&s), SERVICE_DEAD);
    course_job_ended(&s.course, &s.facts, 99, "done");
    see(&s, s.facts.active_state, 0);
    ck_assert_int_eq(phase(&s), SERVICE_STOPPED);
}

TEST(an_ending_missed_during_a_reconnection_is_not_guessed)
{
    Subject s = {0};

    see(&s, "active", 0);
    s.course.interrupted = true;
    see(&s, "failed", 0);
    ck_assert_int_eq(phase(&s), SERVICE_UNOBSERVED);

    course_recall(&s.course, &s.facts, ENDING_FAILED, s.facts.inactive_enter);
    ck_assert_int_eq(phase(&s), SERVICE_DEAD);
    s.course.interrupted = true;
    see(&s, "failed", 0);
    ck_assert_int_eq(phase(&s), SERVICE_DEAD);
}

TEST(a_log_that_lags_proves_no_death)
{
    Subject s = {0};

    see(&s, "failed", 0);
    course_recall(&s.course, &s.facts, ENDING_FAILED, s.facts.inactive_enter / 2);
    ck_assert_int_eq(phase(&s), SERVICE_STOPPED);
}

TEST(a_service_started_on_demand_may_exit)
{
    Subject s = {.facts.triggered_by = (char *[]){"web.socket", NULL}};

    see(&s, "active", 0);
    see(&s, "inactive", 0);
    ck_assert_int_eq(phase(&s), SERVICE_STOPPED);
    see(&s, "active", 0);
    see(&s, "failed", 0);
    ck_assert_int_eq(phase(&s), SERVICE_DEAD);
}
