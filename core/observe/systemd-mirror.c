/* Keeps our picture of each unit, and decides what to ask about it and what to tell its watches. */
#include "base/strv.h"
#include "base/vector.h"
#include "core/observe/systemd-private.h"

/* A user's manager may say anything, and gets only so much of our memory. */
enum {
    USER_LIST_MAX = 64,
    USER_DEPENDENCIES_MAX = 256
};

static size_t list_max(const ServiceManager *manager)
{
    return manager->uid == SYSTEM_MANAGER ? SIZE_MAX : USER_LIST_MAX;
}

static bool has_room(const ServiceManager *manager)
{
    return manager->uid == SYSTEM_MANAGER ||
           manager->mirrors.n < 2 * manager->n_watches + USER_DEPENDENCIES_MAX;
}

Mirror *mirror_get(ServiceManager *manager, const char *name)
{
    Mirror *mirror = map_get(&manager->mirrors, name);

    if (!mirror) {
        mirror = new0(Mirror, 1);
        *mirror = (Mirror){.name = xstrdup(name), .manager = manager};
        map_put(&manager->mirrors, mirror);
    }
    if (!mirror->answered)
        mirror_want(mirror, QUESTION_STATE, false);
    return mirror;
}

void mirror_free(void *entry)
{
    Mirror *mirror = entry;

    unit_facts_done(&mirror->facts);
    free((char *)mirror->state.detail);
    strv_free(mirror->state.requires);
    free(mirror->name);
    free(mirror);
}

void mirror_want(Mirror *mirror, Question question, bool urgent)
{
    ServiceManager *manager = mirror->manager;
    bool queued = mirror->wanted != QUESTION_NONE;

    /* The answer that is on its way will be newer than whatever prompted this. */
    if (mirror->asked >= question)
        return;
    mirror->wanted = MAX(mirror->wanted, question);
    if (mirror->asked != QUESTION_NONE || (queued && !urgent))
        return;

    if (queued)
        TAILQ_REMOVE(&manager->queue, mirror, in_queue);
    if (urgent)
        TAILQ_INSERT_HEAD(&manager->queue, mirror, in_queue);
    else
        TAILQ_INSERT_TAIL(&manager->queue, mirror, in_queue);
}

static void watch_make_due(ServiceWatch *watch)
{
    if (!TAKE(watch->due, true))
        TAILQ_INSERT_TAIL(&watch->mirror->manager->due, watch, in_due);
}

void mirror_attach(Mirror *mirror, ServiceWatch *watch)
{
    if (watch->mirror)
        LIST_REMOVE(watch, in_mirror);
    watch->mirror = mirror;
    LIST_INSERT_HEAD(&mirror->watches, watch, in_mirror);
    if (mirror->state.phase != SERVICE_UNOBSERVED)
        watch_make_due(watch);
}

static char **requirements(const UnitFacts *facts)
{
    VECTOR(char *) names = {0};

    STRV_FOREACH(name, facts->requires)
        VECTOR_PUSH(names, xstrdup(*name));
    STRV_FOREACH(name, facts->binds_to)
        VECTOR_PUSH(names, xstrdup(*name));
    VECTOR_PUSH(names, NULL);
    return names.items;
}

static void mirror_publish(Mirror *mirror)
{
    ServiceState *state = &mirror->state;
    const char *detail = NULL;
    ServicePhase phase = mirror->answered ? course_phase(&mirror->course, &mirror->facts, &detail)
                                          : SERVICE_UNOBSERVED;
    _cleanup_strv_ char **requires = requirements(&mirror->facts);
    ServiceWatch *watch;

    if (phase == SERVICE_UNOBSERVED && mirror->answered)
        mirror->manager->endings_unseen = true;
    if (phase == state->phase &&
        (phase == SERVICE_UNOBSERVED ||
         (mirror->facts.invocation == state->invocation && streq(detail, state->detail) &&
          strv_equal(requires, state->requires))))
        return;

    if (state->phase != SERVICE_UNOBSERVED)
        mirror->manager->tell_at = 0;
    free((char *)state->detail);
    strv_free(state->requires);
    *state = (ServiceState){
        .phase = phase,
        .invocation = mirror->facts.invocation,
        .detail = xstrdup(detail),
        .name = mirror->name,
        .requires = TAKE_PTR(requires),
    };
    LIST_FOREACH(watch, &mirror->watches, in_mirror)
        watch_make_due(watch);
}

/* BindsTo= passes on any fall. Requires= passes on only a stop job, such as one that came of a
 * fall further down. */
static bool is_dragged(const Mirror *mirror)
{
    const Mirror *other;

    STRV_FOREACH(name, mirror->facts.binds_to)
        if ((other = map_get(&mirror->manager->mirrors, *name)) && course_fell(&other->course))
            return true;
    STRV_FOREACH(name, mirror->facts.requires)
        if ((other = map_get(&mirror->manager->mirrors, *name)) && other->course.pulled)
            return true;
    return false;
}

/* A signal may show a unit down for an instant on its way to being restarted. An answer comes from
 * a manager at rest, so only an answer is believed. */
static void publish_or_confirm(Mirror *mirror, bool confirmed)
{
    if (!confirmed &&
        (mirror->course.activity == ACTIVITY_DOWN || mirror->course.activity == ACTIVITY_WAITING))
        mirror_want(mirror, QUESTION_ALL, mirror->state.phase != SERVICE_UNOBSERVED);
    else
        mirror_publish(mirror);
}

/* Signals only ever name a unit by its own name. */
static void follow_alias(Mirror *alias)
{
    Mirror *mirror = mirror_get(alias->manager, alias->facts.id);

    while (!LIST_EMPTY(&alias->watches))
        mirror_attach(mirror, LIST_FIRST(&alias->watches));
    alias->answered = false;
    alias->manager->untidy = true;
}

static int take_answer(Mirror *mirror, sd_bus_message *reply, Question asked)
{
    ServiceManager *manager = mirror->manager;
    UnitFacts *facts = &mirror->facts;

    if (sd_bus_message_is_method_error(reply, NULL)) {
        /* The name is not one that a unit could have. */
        string_assign(&facts->load_state, "not-found");
        string_assign(&facts->active_state, "inactive");
        asked = QUESTION_ALL;
    } else if (unit_facts_read(facts, reply, list_max(manager)) < 0 || !facts->id ||
               !facts->active_state) {
        return -EBADMSG;
    } else if (!streq(facts->id, mirror->name)) {
        if (!has_room(manager))
            return -E2BIG;
        follow_alias(mirror);
        return 0;
    }

    _cleanup_strv_ char **dependencies = requirements(facts);
    STRV_FOREACH(name, dependencies)
        if (!map_get(&manager->mirrors, *name) && has_room(manager))
            mirror_get(manager, *name);

    mirror->answered = true;
    course_observe(&mirror->course, facts, is_dragged(mirror));
    publish_or_confirm(mirror, asked == QUESTION_ALL);
    return 0;
}

int mirror_answered(Mirror *mirror, sd_bus_message *reply)
{
    const sd_bus_error *error = sd_bus_message_get_error(reply);
    Question asked = TAKE(mirror->asked, QUESTION_NONE);

    if (mirror->wanted != QUESTION_NONE)
        mirror_want(mirror, TAKE(mirror->wanted, QUESTION_NONE), true);

    if (error && !startswith(error->name, SYSTEMD_NAME) &&
        !sd_bus_error_has_names(error, SD_BUS_ERROR_INVALID_ARGS, SD_BUS_ERROR_UNKNOWN_OBJECT))
        return -sd_bus_error_get_errno(error);
    if (asked != QUESTION_LOADED)
        return take_answer(mirror, reply, asked);
    if (!error)
        mirror_want(mirror, QUESTION_STATE, false);
    return 0;
}

int mirror_changed(Mirror *mirror, sd_bus_message *signal)
{
    const char *interface;

    if (sd_bus_message_read_basic(signal, 's', &interface) <= 0 ||
        unit_facts_read(&mirror->facts, signal, list_max(mirror->manager)) < 0)
        return -EBADMSG;

    /* Each change comes as a pair of signals, and this is the second. */
    if (streq(interface, SYSTEMD_UNIT)) {
        course_observe(&mirror->course, &mirror->facts, is_dragged(mirror));
        publish_or_confirm(mirror, false);
    }
    return 0;
}

void mirror_job_ended(Mirror *mirror, uint32_t job, const char *result)
{
    bool had_fallen = course_fell(&mirror->course);

    course_job_ended(&mirror->course, &mirror->facts, job, result);
    if (had_fallen && mirror->course.activity == ACTIVITY_DOWN &&
        mirror->course.ending == ENDING_STOPPED && mirror->manager->uid == SYSTEM_MANAGER)
        recall_note_stop(mirror->name);
    publish_or_confirm(mirror, false);
}

void mirror_interrupt(Mirror *mirror)
{
    if (mirror->asked != QUESTION_NONE)
        mirror->asked = mirror->wanted = QUESTION_NONE;
    mirror->answered = false;
    mirror->course.interrupted = true;
    mirror_want(mirror, QUESTION_STATE, false);
    mirror_publish(mirror);
}

static bool is_unexplained(const Mirror *mirror)
{
    return mirror->answered && mirror->state.phase == SERVICE_UNOBSERVED &&
           mirror->course.activity == ACTIVITY_DOWN;
}

char **mirrors_unexplained(ServiceManager *manager)
{
    _cleanup_free_ Mirror **all = map_entries(&manager->mirrors);
    VECTOR(char *) names = {0};

    for (Mirror **mirror = all; *mirror; mirror++)
        if (is_unexplained(*mirror))
            VECTOR_PUSH(names, xstrdup((*mirror)->name));
    if (names.n > 0)
        VECTOR_PUSH(names, NULL);
    return names.items;
}

/* A unit cannot run while one that it is bound to is down, so if that fell first, it was why.
 * Returns when it fell, or 0. */
static usec_t followed_a_fall(const Mirror *mirror)
{
    STRV_FOREACH(name, mirror->facts.binds_to) {
        const Mirror *other = map_get(&mirror->manager->mirrors, *name);

        if (other && course_fell(&other->course) && other->course.ended_at != 0 &&
            other->course.ended_at <= mirror->course.ended_at)
            return other->course.ended_at;
    }
    return 0;
}

void mirrors_explain(ServiceManager *manager)
{
    _cleanup_free_ Mirror **all = map_entries(&manager->mirrors);

    for (bool again = true; TAKE(again, false);)
        for (Mirror **mirror = all; *mirror; mirror++)
            if (is_unexplained(*mirror) && (*mirror)->course.ending == ENDING_STOPPED &&
                followed_a_fall(*mirror)) {
                /* Those bound to this one in turn may have stopped before it, but after the fall.
                 */
                (*mirror)->course.ended_at = followed_a_fall(*mirror);
                (*mirror)->course.ending = ENDING_PULLED;
                again = true;
            }
    for (Mirror **mirror = all; *mirror; mirror++)
        if (is_unexplained(*mirror) && (*mirror)->asked == QUESTION_NONE &&
            (*mirror)->wanted == QUESTION_NONE)
            mirror_publish(*mirror);
}

void mirrors_sweep(ServiceManager *manager)
{
    _cleanup_free_ Mirror **all = map_entries(&manager->mirrors);
    VECTOR(Mirror *) needed = {0};

    for (Mirror **mirror = all; *mirror; mirror++) {
        (*mirror)->needed =
            !LIST_EMPTY(&(*mirror)->watches) || streq((*mirror)->name, SHUTDOWN_TARGET);
        if ((*mirror)->needed)
            VECTOR_PUSH(needed, *mirror);
    }
    for (size_t i = 0; i < needed.n; i++) {
        _cleanup_strv_ char **dependencies = requirements(&needed.items[i]->facts);

        STRV_FOREACH(name, dependencies) {
            Mirror *other = map_get(&manager->mirrors, *name);

            if (other && !TAKE(other->needed, true))
                VECTOR_PUSH(needed, other);
        }
    }
    VECTOR_CLEAR(needed);

    for (Mirror **mirror = all; *mirror; mirror++)
        if (!(*mirror)->needed) {
            map_remove(&manager->mirrors, (*mirror)->name);
            mirror_free(*mirror);
        }
}
