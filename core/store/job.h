/* core/store/job.h: one round of the store's disk work, and the thread that does it. */
#pragma once
#include "core/store/recover.h"
#include "core/store/replay.h"

typedef struct Job {
    Recovery *recovery; /* If set, this is the whole job. */

    JournalIo *io;
    Journal *journal;

    Batch records;
    uint64_t seq; /* The job succeeds if this becomes durable. */
    bool compact; /* Also write the snapshot, which is as of seq. */
    Batch snapshot;
    bool raise_sentinel; /* If there is no space. */
    bool clear_sentinel; /* If the job succeeds. */

    int error;
    char *damage; /* May say more about -EBADMSG. The caller frees it. */
    int compaction_error;
    JournalUsage usage;
    uint64_t reserved;
    bool reservation_intact;
    JournalSentinel sentinel; /* Before, and then after. */
} Job;

/* Waits for the disk, and empties both batches. */
void job_run(Job *job);

static inline bool error_is_no_space(int error)
{
    return error == -ENOSPC || error == -EDQUOT;
}

typedef struct Worker Worker;

int worker_new(Worker **ret);
/* No job may be under way. Accepts and returns NULL. */
Worker *worker_free(Worker *worker);

/* The job, its journal and its io are the worker's until worker_wait() returns. */
void worker_start(Worker *worker, Job *job);
/* Readable once worker_wait() would not block. */
int worker_fd(const Worker *worker);
void worker_wait(Worker *worker);
