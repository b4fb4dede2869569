/* core/api/server.h: the daemon's socket. No client, however slow or rude, holds up another. */
#pragma once
#include "core/api/request.h"

typedef struct Server Server;

/* Logs what is wrong. Opens *listener if it is -1, and only borrows it. */
int server_new(Daemon *daemon, int *listener, Server **ret);
/* Drops the requests that are still unanswered. Accepts and returns NULL. */
Server *server_free(Server *server);
