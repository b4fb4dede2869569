/* prober/net/watch.h: waits for sockets, on the worker's one event loop.
 *
 * sd-event polls anew after every callback, which is quadratic when hundreds of sockets are ready
 * together. These share one source, and are served in batches. */
#pragma once
#include <systemd/sd-event.h>

/* May be called with nothing to do, if the descriptor's number was reused within a batch. */
typedef void (*WatchReady)(int fd, uint32_t events, void *userdata);

/* Starts or changes a watch; no events ends it. Returns negative errno. */
int watch_set(sd_event *event, int fd, uint32_t events, WatchReady ready, void *userdata);

/* Closes the descriptor, watched or not. Accepts and returns -1. */
int watch_close(int fd);
