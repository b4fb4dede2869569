/* core/daemon/changes-private.h: what the socket's methods for system changes need. */
#pragma once
#include "core/act/runner.h"
#include "core/daemon/daemon.h"
#include "core/model/approval.h"

typedef struct Collector {
    void (*done)(const char *failure, void *userdata);
    void *userdata;
} Collector;

typedef VECTOR(Collector) Collectors;

typedef struct Changes {
    Changer changer;
    Runner *runner;
    sd_event_source *timer;
    usec_t started_at;
    usec_t next_look;
    uint64_t seen_seq;  /* The last record as of the last advance. */
    char *interruption; /* Why the open transaction has had no owner, until it is taken over. */
    Tokens tokens;
    Collectors collectors; /* Who waits for the collection. */
    bool admission_asked;
    char **later; /* The systemd units that start only after the admission. */
} Changes;

/* Brings the time up to date, and has the changer advance once the caller is done. */
Changer *changes_changer(Daemon *daemon);

/* Without its units. */
ChangeView changes_view(const Daemon *daemon);

/* actor is NULL for a repair. */
void changes_collect_for(Daemon *daemon, const Actor *actor, bool emergency, Collector collector);
