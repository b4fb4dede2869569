/* core/model/conditions.h: who is logged in, what is plugged in, and who is asking. */
#pragma once
#include <sys/types.h>

#include "base/vector.h"
#include "prober/foreground.h"

/* An established session: of class user, seated or remote. */
typedef struct Session {
    char *id;
    uid_t uid;
    char *seat;     /* NULL if remote. */
    bool graphical; /* Seated, and not a plain console login. */
    bool active;
    unsigned foreground; /* ForegroundSignal bits. */
} Session;

typedef struct Conditions {
    VECTOR(Session) sessions;
    bool on_battery;
    char **units_with_device; /* The ids of the units whose desired device is present, sorted. */
} Conditions;

/* The peer of a request. */
typedef struct Actor {
    uid_t uid;
    bool administrator;
    char *session; /* NULL if its pidfd leads to none. */
    char *seat;    /* NULL unless it is local. */
    bool active;
} Actor;
