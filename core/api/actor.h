/* core/api/actor.h: finds out who is at the other end of the daemon's socket. */
#pragma once
#include "core/model/conditions.h"

/* Who administers this instance besides root. */
typedef struct Administrators {
    uid_t owner;
    gid_t group; /* -1 if planarian-admin does not exist. */
} Administrators;

/* It asks the name service, which may be slow: call it at the start and on a reload. */
Administrators administrators_find(void);

/* Call it for every request, since a session can end, or leave the front, under a connection. */
int actor_from_socket(int fd, const Administrators *administrators, Actor *ret);
void actor_done(Actor *actor);
