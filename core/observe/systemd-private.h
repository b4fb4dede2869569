/* core/observe/systemd-private.h: what the files behind systemd.h share. */
#pragma once
#include <sys/queue.h>

#include "base/map.h"
#include "core/observe/systemd-recall.h"
#include "core/observe/systemd.h"

#define SHUTDOWN_TARGET "shutdown.target"

typedef struct ServiceJob ServiceJob;

/* Each includes those before it. */
typedef enum Question {
    QUESTION_NONE,
    QUESTION_LOADED, /* The only one that does not make the manager load the unit. */
    QUESTION_STATE,
    QUESTION_ALL,
} Question;

/* A unit that is watched, or that a watched one depends on. */
typedef struct Mirror {
    char *name;
    ServiceManager *manager;
    UnitFacts facts;
    Course course;
    bool answered; /* On this connection. */
    bool needed;
    Question wanted, asked;
    TAILQ_ENTRY(Mirror) in_queue; /* While one is wanted and none is asked. */

    ServiceState state; /* As last published; it owns its detail and its list. */
    LIST_HEAD(, ServiceWatch) watches;
} Mirror;

struct ServiceWatch {
    char *name;
    Mirror *mirror;
    ServiceChanged changed;
    void *userdata;
    bool due;
    LIST_ENTRY(ServiceWatch) in_mirror;
    TAILQ_ENTRY(ServiceWatch) in_due;
};

struct ServiceManager {
    sd_event *event;
    uid_t uid;
    ServiceManagerEvents events;
    Bus *bus;
    sd_event_source *later;

    Map mirrors;
    size_t n_watches;
    TAILQ_HEAD(, Mirror) queue;
    size_t n_asked;
    TAILQ_HEAD(, ServiceWatch) due;
    LIST_HEAD(, ServiceJob) jobs;
    Recall *recall;

    usec_t tell_at; /* When the due watches must be told at the latest. */
    bool endings_unseen;
    bool untidy;
    bool shutting_down;
    usec_t signals_since;
    unsigned n_signals;
};

/* systemd-mirror.c */
Mirror *mirror_get(ServiceManager *manager, const char *name);
void mirror_free(void *entry);
void mirror_want(Mirror *mirror, Question question, bool urgent);
void mirror_attach(Mirror *mirror, ServiceWatch *watch);
/* Both return a negative errno if the manager makes no sense. */
int mirror_answered(Mirror *mirror, sd_bus_message *reply);
int mirror_changed(Mirror *mirror, sd_bus_message *signal);
void mirror_job_ended(Mirror *mirror, uint32_t job, const char *result);
void mirror_interrupt(Mirror *mirror);
/* These two run while no question is outstanding. */
char **mirrors_unexplained(ServiceManager *manager);
void mirrors_sweep(ServiceManager *manager);
/* After a recall: finds the stops that were owed to a dependency, and publishes. */
void mirrors_explain(ServiceManager *manager);

/* systemd-job.c */
void jobs_ended(ServiceManager *manager, uint32_t id, const char *result);
void jobs_fail(ServiceManager *manager, const char *failure);
/* The manager carries on with them, but nothing is called back. */
void jobs_forget(ServiceManager *manager);
