/* prober/session/socket.h: finds the sockets of a session's display server. */
#pragma once
#include "base/time-util.h"
#include "base/vector.h"

/* How long a part of the desktop may take to answer a question about the foreground. */
#define DESKTOP_TIMEOUT (2 * USEC_PER_SEC)

typedef VECTOR(int) Sockets;
void sockets_done(Sockets *sockets);
#define _cleanup_sockets_ _cleanup_(sockets_done)

/* A path that starts with "@" is abstract. Each call on the socket gives -EAGAIN after timeout. */
int socket_connect(const char *path, usec_t timeout);

/* The login session of the process that listens, or NULL if it runs in none. */
char *socket_session(int fd);

/* Connects to each of the user's sockets that the pattern, below the runtime directory, matches.
 * It leaves out stale ones and those of another session. A listener in no session stays in:
 * GNOME and KDE run their compositors under the user's manager.
 * Returns -EAGAIN if a listener has stopped accepting, else 0. */
int session_sockets(const char *session, const char *pattern, usec_t timeout, Sockets *sockets);

/* -EPIPE if the peer closes first. */
int socket_send(int fd, const void *data, size_t size);
int socket_receive(int fd, void *data, size_t size);

/* A path below the calling user's runtime directory, which logind always puts in one place. */
char *runtime_path(const char *name);
