/* core/step/steps.h: the blocking parts of a change. The daemon or the watchdog describes a job
 * in JSON (core/act/runner.c), and planarian-step does it. Every step may be repeated. */
#pragma once
#include "base/json.h"
#include "core/act/generation.h"

typedef struct Job {
    Site site;
    const json_t *request;
    json_t *result;
} Job;

/* Each logs why it failed, and returns -ENOSPC if space ran out. */
int step_survey(Job *job);
int step_stage(Job *job);
int step_build(Job *job);
int step_discard(Job *job);
int step_activate(Job *job);
int step_promote(Job *job);
int step_publish(Job *job);
int step_admit(Job *job);
int step_commit(Job *job);
int step_revert(Job *job);
int step_collect(Job *job);
int step_measure(Job *job);

/* The path of folder/name in the site's directory. */
char *job_path(const Job *job, const char *folder, const char *name);
/* A copy of a list of strings in the request. */
char **job_list(const json_t *list);

static inline const char *job_text(const Job *job, const char *key)
{
    return json_get_string(job->request, key);
}

/* Whether that much is free for builds and in the store, or a quarter of a small filesystem. */
bool job_has_room(const Job *job, uint64_t bytes, uint64_t inodes);

/* Copies a small file durably. The copy gets the original's mode, but only its owner may write it.
 */
int copy_override(const char *from, const char *to);
