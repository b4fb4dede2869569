/* core/daemon/metrics.h: the daemon's figures in Prometheus's text format. Anyone may read them. */
#pragma once
#include "core/daemon/daemon.h"

char *metrics_render(const Daemon *daemon);

/* Keeps metrics.prom in the run folder current, for node_exporter's textfile collector. */
void metrics_tick(Daemon *daemon);
/* A daemon that has stopped must not go on looking healthy. */
void metrics_remove(const Daemon *daemon);
