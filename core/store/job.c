#include "core/store/job.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/file.h"

static int write_out(Job *job)
{
    int r = journal_check(job->journal);

    if (r < 0)
        return job->compaction_error = r;

    /* Records go first even before a compaction, which may fail where they do not. */
    r = journal_commit(job->journal);
    /* A compaction would wipe out the evidence of an edit. */
    if (job->compact && (r == 0 || r == -EXFULL) &&
        journal_verify(job->journal, &job->damage) == -EBADMSG)
        return job->compaction_error = -EBADMSG;
    if (job->compact)
        job->compaction_error = journal_compact(job->journal, job->seq, job->snapshot.entries.items,
                                                job->snapshot.entries.n);

    JournalUsage usage = journal_usage(job->journal);
    if (job->compact && (r == 0 || r == -EXFULL || job->compaction_error == 0))
        return usage.head.seq == job->seq ? 0 : job->compaction_error;
    return r;
}

static int set_sentinel(Job *job, JournalSentinel sentinel)
{
    int r = journal_sentinel_write(job->io, &sentinel);

    if (r == 0)
        job->sentinel = sentinel;
    return r;
}

void job_run(Job *job)
{
    if (job->recovery) {
        recovery_run(job->recovery);
        return;
    }

    /* The store keeps back any record that is too large, so this cannot fail. */
    VECTOR_FOREACH(entry, job->records.entries)
        journal_append(job->journal, entry);

    job->error = write_out(job);
    /* Checking closes the file too, so that an idle daemon lets its filesystem go read-only. */
    if (journal_check(job->journal) == -EBADMSG)
        job->error = -EBADMSG;
    job->usage = journal_usage(job->journal);
    if (job->error == 0 && job->clear_sentinel)
        job->error = set_sentinel(job, (JournalSentinel){0});
    else if (error_is_no_space(job->error) && job->raise_sentinel && job->usage.size > 0)
        set_sentinel(job,
                     (JournalSentinel){true, job->usage.head.seq + 1, clock_now(CLOCK_REALTIME)});

    job->reservation_intact = journal_reservation(job->io, &job->reserved) == 0;
    batch_done(&job->records);
    batch_done(&job->snapshot);
}

struct Worker {
    pthread_t thread;
    sem_t started, finished;
    int event;
    Job *job; /* NULL tells the thread to end. */
};

static void *work(void *userdata)
{
    Worker *worker = userdata;

    while (TEMP_FAILURE_RETRY(sem_wait(&worker->started)) == 0 && worker->job) {
        job_run(worker->job);
        sem_post(&worker->finished);
        eventfd_write(worker->event, 1);
    }
    return NULL;
}

int worker_new(Worker **ret)
{
    _cleanup_close_ int event = eventfd(0, EFD_CLOEXEC);
    sigset_t all, before;

    if (event < 0)
        return -errno;

    _cleanup_free_ Worker *worker = new0(Worker, 1);
    worker->event = event;
    sem_init(&worker->started, false, 0);
    sem_init(&worker->finished, false, 0);

    /* Signals belong to the loop. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int r = -pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (r < 0)
        return r;

    pthread_setname_np(worker->thread, "journal");
    TAKE_FD(event);
    *ret = TAKE_PTR(worker);
    return 0;
}

Worker *worker_free(Worker *worker)
{
    if (!worker)
        return NULL;
    worker_start(worker, NULL);
    pthread_join(worker->thread, NULL);
    sem_destroy(&worker->started);
    sem_destroy(&worker->finished);
    fd_close(worker->event);
    free(worker);
    return NULL;
}

void worker_start(Worker *worker, Job *job)
{
    worker->job = job;
    sem_post(&worker->started);
}

int worker_fd(const Worker *worker)
{
    return worker->event;
}

void worker_wait(Worker *worker)
{
    eventfd_t count;

    TEMP_FAILURE_RETRY(sem_wait(&worker->finished));
    TEMP_FAILURE_RETRY(eventfd_read(worker->event, &count));
}
