#include "core/observe/systemd-course.h"

#include <signal.h>
#include <stdio.h>

#include "base/strv.h"

static Activity activity_of(const UnitFacts *facts)
{
    const char *state = facts->active_state;

    if (!state)
        return ACTIVITY_UNSEEN;
    if (facts->sub_state && strstr(facts->sub_state, "auto-restart"))
        return ACTIVITY_WAITING;
    if (streq(state, "inactive") || streq(state, "failed"))
        return ACTIVITY_DOWN;
    if (streq(state, "active"))
        return ACTIVITY_UP;
    if (streq(state, "deactivating") || streq(state, "maintenance"))
        return ACTIVITY_FALLING;
    return ACTIVITY_RISING;
}

static bool has_failed(const UnitFacts *facts)
{
    return streq(facts->active_state, "failed") ||
           (facts->result && !streq(facts->result, "success"));
}

static void note_cause(Course *course, const UnitFacts *facts)
{
    static const char *const phrases[][2] = {
        {"start-limit-hit", "start limit hit"},
        {"timeout", "timed out"},
        {"watchdog", "missed its watchdog deadline"},
        {"oom-kill", "killed for lack of memory"},
        {"resources", "could not be set up"},
        {"protocol", "did not start as its Type= says"},
    };
    bool killed = facts->main_code == CLD_KILLED || facts->main_code == CLD_DUMPED;
    const char *phrase = NULL;

    for (size_t i = 0; i < ELEMENTSOF(phrases); i++)
        if (streq(facts->result, phrases[i][0]))
            phrase = phrases[i][1];

    if (!phrase && killed)
        snprintf(course->cause, sizeof course->cause, "killed by SIG%s",
                 sigabbrev_np(facts->main_status) ?: "NAL");
    else if (!phrase && facts->main_code && (facts->main_status || !has_failed(facts)))
        snprintf(course->cause, sizeof course->cause, "exited with status %d", facts->main_status);
    else
        snprintf(course->cause, sizeof course->cause, "%s",
                 phrase
                     ?: has_failed(facts) ? "failed"
                                          : "ended");
}

static Ending ending_now(const Course *course, const UnitFacts *facts)
{
    if (course->job && !course->raised)
        return course->pulled ? ENDING_PULLED : ENDING_STOPPED;
    return has_failed(facts) ? ENDING_FAILED : ENDING_EXITED;
}

void course_observe(Course *course, const UnitFacts *facts, bool dragged)
{
    Activity was = course->activity, now = activity_of(facts);

    if (now == ACTIVITY_UNSEEN)
        return;
    if (TAKE(course->interrupted, false) &&
        (was != ACTIVITY_DOWN || course->job || course->down_at != facts->inactive_enter))
        was = ACTIVITY_UNSEEN;

    if (course->job != facts->job)
        course->raised = course->pulled = false;
    course->job = facts->job;
    if (course->job && now == ACTIVITY_RISING && was != now && was != ACTIVITY_UNSEEN)
        course->raised = true;
    if (course->job && dragged && (was == ACTIVITY_UP || was == ACTIVITY_RISING))
        course->pulled = true;

    if (now == ACTIVITY_DOWN || now == ACTIVITY_WAITING) {
        if (now != was) {
            course->ending = was == ACTIVITY_UNSEEN ? ENDING_UNSEEN : ending_now(course, facts);
            course->ended_at = facts->active_exit;
        }
        /* Resetting or unloading a unit wipes its result, which must not wipe ours. */
        if (now != was || has_failed(facts))
            note_cause(course, facts);
    }
    course->activity = now;
    course->down_at = facts->inactive_enter;
}

void course_job_ended(Course *course, const UnitFacts *facts, uint32_t job, const char *result)
{
    /* try-restart on a unit that is down makes an empty job, which the unit never shows as its
     * own. An unloaded unit shows none at all, so there any job may have been a stop. */
    bool own = job == course->job || facts->inactive_enter == 0;

    if (course->activity == ACTIVITY_DOWN) {
        if (streq(result, "dependency")) {
            course->ending = ENDING_PULLED;
        } else if (strv_contains(STRV("failed", "timeout", "assert"), result)) {
            course->ending = ENDING_FAILED;
            if (!has_failed(facts))
                snprintf(course->cause, sizeof course->cause, "did not start");
        } else if (streq(result, "done") && own && !course->raised) {
            course->ending = course->pulled ? ENDING_PULLED : ENDING_STOPPED;
        }
    }
    if (job == course->job) {
        course->job = 0;
        course->raised = course->pulled = false;
    }
}

/* What no stop leaves behind: the main process failed before the unit left the active state. */
static bool facts_prove_death(const UnitFacts *facts)
{
    return streq(facts->active_state, "failed") &&
           (streq(facts->result, "start-limit-hit") ||
            (streq(facts->restart, "no") && facts->main_status != 0 &&
             facts->main_exit <= facts->active_exit));
}

void course_recall(Course *course, const UnitFacts *facts, Ending logged, usec_t at)
{
    if (course->activity != ACTIVITY_DOWN || course->ending != ENDING_UNSEEN)
        return;

    /* A log that lags, or has dropped lines, tells of an earlier ending. */
    if (logged == ENDING_UNSEEN || usec_add(at, USEC_PER_SEC) < facts->inactive_enter)
        logged = ENDING_DOUBTFUL;
    /* "systemctl reset-failed" is how a person says that a failure has been dealt with. */
    if (logged == ENDING_FAILED && !has_failed(facts))
        logged = ENDING_DOUBTFUL;
    course->ending = logged == ENDING_DOUBTFUL && facts_prove_death(facts) ? ENDING_FAILED : logged;
    course->ended_at = facts->active_exit ?: at;
}

bool course_fell(const Course *course)
{
    if (course->job && course->pulled)
        return true;
    if (course->activity == ACTIVITY_FALLING)
        return !course->job || course->raised;
    return (course->activity == ACTIVITY_DOWN || course->activity == ACTIVITY_WAITING) &&
           (course->ending == ENDING_PULLED || course->ending == ENDING_EXITED ||
            course->ending == ENDING_FAILED);
}

/* A task, or a service that is started on demand and leaves when idle. */
static bool is_meant_to_exit(const Course *course, const UnitFacts *facts)
{
    return streq(facts->type, "oneshot") || facts->triggered_by ||
           (streq(facts->type, "dbus") && !startswith(course->cause, "killed"));
}

static ServicePhase phase_while_down(const Course *course, const UnitFacts *facts,
                                     const char **detail)
{
    if (streq(facts->load_state, "masked")) {
        *detail = "masked";
        return SERVICE_STOPPED;
    }
    if (!streq(facts->load_state, "loaded")) {
        *detail = streq(facts->load_state, "not-found") ? "no such unit" : "cannot be loaded";
        return SERVICE_MISSING;
    }
    if (course->job)
        return SERVICE_QUEUED;

    switch (course->ending) {
    case ENDING_UNSEEN:
        return SERVICE_UNOBSERVED;
    case ENDING_PULLED:
        *detail = "a dependency failed";
        return SERVICE_PULLED_DOWN;
    case ENDING_EXITED:
        if (is_meant_to_exit(course, facts)) {
            *detail = "finished";
            return SERVICE_STOPPED;
        }
        __attribute__((fallthrough));
    case ENDING_FAILED:
        *detail = course->cause;
        return SERVICE_DEAD;
    default:
        if (facts->condition_checked && !facts->condition_met)
            *detail = "its start condition is not met";
        else if (course->ending == ENDING_STOPPED)
            *detail = "stopped on request";
        else
            *detail = has_failed(facts) ? "failed, perhaps while being stopped" : "not running";
        return SERVICE_STOPPED;
    }
}

ServicePhase course_phase(const Course *course, const UnitFacts *facts, const char **ret_detail)
{
    *ret_detail = NULL;
    switch (course->interrupted ? ACTIVITY_UNSEEN : course->activity) {
    case ACTIVITY_DOWN:
        return phase_while_down(course, facts, ret_detail);
    case ACTIVITY_WAITING:
        *ret_detail = course->cause;
        return SERVICE_AUTO_RESTART;
    case ACTIVITY_RISING:
        return streq(facts->active_state, "activating") ? SERVICE_ACTIVATING : SERVICE_ACTIVE;
    case ACTIVITY_UP:
        return SERVICE_ACTIVE;
    case ACTIVITY_FALLING:
        return SERVICE_DEACTIVATING;
    default:
        return SERVICE_UNOBSERVED;
    }
}
