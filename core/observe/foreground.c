/* core/observe/foreground.c: asks a child in each seated session for its foreground signals. */
#include "core/observe/foreground.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/strv.h"
#include "base/timer.h"
#include "sandbox/sandbox.h"

/* Time enough for the child to give up on a wedged compositor and a wedged service. */
#define ANSWER_TIMEOUT (8 * USEC_PER_SEC)
#define RESTART_DELAY_MIN (500 * USEC_PER_MSEC)
#define RESTART_DELAY_MAX (5 * USEC_PER_MINUTE)
/* A child that lived this long starts the back-off afresh. */
#define STEADY USEC_PER_MINUTE

typedef struct SessionReader {
    Foreground *foreground;
    char *session;
    uid_t uid;
    bool wanted;
    unsigned signals;

    Sandbox *child;
    unsigned leaf;
    int questions;
    sd_event_source *answers; /* NULL once the child is dismissed. */
    bool answer_owed;

    sd_event_source *timer; /* The next start, the next question, or the answer's deadline. */
    usec_t started_at;
    usec_t restart_delay;
} SessionReader;

static void reader_report(SessionReader *reader, unsigned signals)
{
    if (reader->signals == signals)
        return;
    reader->signals = signals;
    reader->foreground->changed(reader->foreground->userdata);
}

/* on_ended() follows. */
static void reader_dismiss(SessionReader *reader)
{
    reader->answers = sd_event_source_disable_unref(reader->answers);
    reader->questions = fd_close(reader->questions);
    reader->answer_owed = false;
    timer_set_at(reader->timer, USEC_INFINITY);
    reader_report(reader, 0);
    if (reader->child)
        sandbox_kill(reader->child);
}

static void reader_free(SessionReader *reader)
{
    reader_dismiss(reader);
    sandbox_free(reader->child);
    sd_event_source_disable_unref(reader->timer);
    free(reader->session);
    free(reader);
}

static void reader_retry(SessionReader *reader, const char *problem)
{
    bool fresh = !reader->restart_delay || clock_now(CLOCK_MONOTONIC) - reader->started_at > STEADY;

    log_message(fresh ? LOG_WARNING : LOG_DEBUG, "Cannot read the foreground of session %s: %s",
                reader->session, problem);
    reader->restart_delay =
        fresh ? RESTART_DELAY_MIN : MIN(reader->restart_delay * 2, RESTART_DELAY_MAX);
    timer_set_after(reader->timer, reader->restart_delay);
}

static void on_ended(const siginfo_t *status, const char *complaint, void *userdata)
{
    SessionReader *reader = userdata;

    reader_dismiss(reader);
    if (reader->wanted)
        reader_retry(reader, *complaint ? complaint : "its reader ended or stopped answering");
    reader->child = sandbox_free(reader->child);
    cgroup_leaf_remove(&reader->foreground->cgroups, reader->leaf);
}

static int on_answer(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    SessionReader *reader = userdata;
    uint8_t answer[2];

    if (read(fd, answer, sizeof(answer)) != 1 || !TAKE(reader->answer_owed, false) ||
        answer[0] > FOREGROUND_ALL) {
        reader_dismiss(reader);
        return 0;
    }
    reader_report(reader, answer[0]);
    timer_set_after(reader->timer, reader->foreground->interval);
    return 0;
}

static int reader_start(SessionReader *reader)
{
    Foreground *foreground = reader->foreground;
    _cleanup_strv_ char **arguments =
        sandbox_arguments(&(SandboxOptions){.as_uid = true, .uid = reader->uid});
    int fds[2];

    if (!foreground->cgroups.roots)
        cgroup_tree_init(&foreground->cgroups);
    reader->leaf = ++foreground->leaves;
    reader->started_at = clock_now(CLOCK_MONOTONIC);
    cgroup_leaf_request(&foreground->cgroups, reader->leaf, &arguments);

    int r = sandbox_start(foreground->event, arguments,
                          STRV(foreground->prober, "session", reader->session), on_ended, reader,
                          fds, &reader->child);
    if (r < 0)
        return r;

    reader->questions = fds[0];
    if (sd_event_add_io(foreground->event, &reader->answers, fds[1], EPOLLIN, on_answer, reader) <
        0)
        fd_close(fds[1]);
    else
        sd_event_source_set_io_fd_own(reader->answers, true);
    return 0;
}

static int on_timer(sd_event_source *timer, uint64_t now, void *userdata)
{
    SessionReader *reader = userdata;
    int r = reader->child ? 0 : reader_start(reader);

    if (r < 0) {
        reader_retry(reader, strerror(-r));
    } else if (reader->answer_owed || write(reader->questions, "?", 1) != 1) {
        reader_dismiss(reader);
    } else {
        reader->answer_owed = true;
        timer_set_after(timer, ANSWER_TIMEOUT);
    }
    return 0;
}

static SessionReader *reader_for(Foreground *foreground, const Session *session)
{
    VECTOR_FOREACH(known, foreground->readers)
        if (streq((*known)->session, session->id) && (*known)->uid == session->uid)
            return *known;

    SessionReader *reader = new0(SessionReader, 1);
    *reader = (SessionReader){foreground, xstrdup(session->id), session->uid, .questions = -1};
    reader->timer = timer_new(foreground->event, on_timer, reader);
    timer_set_after(reader->timer, 0);
    return *VECTOR_PUSH(foreground->readers, reader);
}

/* Nothing is run as root, and only root can become someone else. */
static bool can_read(const Session *session)
{
    return session->seat && session->uid != 0 && (geteuid() == 0 || geteuid() == session->uid);
}

void foreground_update(Foreground *foreground, Conditions *conditions)
{
    VECTOR_FOREACH(reader, foreground->readers)
        (*reader)->wanted = false;

    VECTOR_FOREACH(session, conditions->sessions) {
        if (!can_read(session))
            continue;

        SessionReader *reader = reader_for(foreground, session);
        reader->wanted = true;
        session->foreground = reader->signals;
    }

    /* A reader stays until its child is dead, since only then can its cgroup be removed. */
    for (size_t i = foreground->readers.n; i-- > 0;) {
        SessionReader **reader = &foreground->readers.items[i];

        if ((*reader)->wanted)
            continue;
        if ((*reader)->child) {
            reader_dismiss(*reader);
        } else {
            reader_free(*reader);
            VECTOR_REMOVE(foreground->readers, reader);
        }
    }
}

void foreground_done(Foreground *foreground)
{
    usec_t deadline = clock_now(CLOCK_MONOTONIC) + USEC_PER_SEC;

    VECTOR_FOREACH(reader, foreground->readers) {
        if ((*reader)->child)
            sandbox_await((*reader)->child, deadline);
        reader_free(*reader);
    }
    VECTOR_CLEAR(foreground->readers);
    cgroup_tree_done(&foreground->cgroups);
}
