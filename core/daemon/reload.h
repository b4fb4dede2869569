/* core/daemon/reload.h: loads configuration, on a thread so that the loop waits for no file. */
#pragma once
#include "core/api/request.h"

typedef struct Reloader Reloader;

/* At the start, when waiting does no harm. Logs every mistake, and then returns NULL. */
Config *reload_first(const Places *places);
/* Completes an acceptance that was journaled just before a crash. It may replace daemon->config. */
int reload_finish_accept(Daemon *daemon);

Reloader *reloader_new(Daemon *daemon);
/* Accepts and returns NULL. */
Reloader *reloader_free(Reloader *reloader);

/* Whether its thread is at work. */
bool reloader_is_reading(const Reloader *reloader);

/* Answers the request, if there is one. A request with a "manifest" is a `desired accept`. */
void reloader_reload(Reloader *reloader, Request *request);
