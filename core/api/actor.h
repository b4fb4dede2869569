/* core/api/actor.h: finds out who is at the other end of the daemon's socket. */
#pragma once
#include <sys/socket.h>

#include "core/model/conditions.h"

/* Linux 6.5 has it, older headers do not. */
#ifndef SO_PEERPIDFD
#if defined(__hppa__)
#define SO_PEERPIDFD 0x404B
#elif defined(__sparc__)
#define SO_PEERPIDFD 0x0056
#else
#define SO_PEERPIDFD 77
#endif
#endif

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
