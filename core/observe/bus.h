/* core/observe/bus.h: a D-Bus connection that is made without blocking, and made again whenever
 * the other end restarts or first appears. */
#pragma once
#include <sys/types.h>
#include <systemd/sd-bus.h>

#include "base/macro.h"

typedef struct Bus Bus;

/* Runs from the loop with each new connection, and with NULL once that is lost. Add matches and
 * ask for the present state here, with the _async calls. Floating slots go with the connection. */
typedef void (*BusChanged)(sd_bus *connection, void *userdata);

Bus *bus_new_system(sd_event *event, BusChanged changed, void *userdata);
/* A direct line to the socket at path, with no broker between. Only one that owner listens on is
 * accepted, since the path may be in that user's hands. */
Bus *bus_new_direct(sd_event *event, const char *path, uid_t owner, BusChanged changed,
                    void *userdata);
/* Calls nothing back. Accepts and returns NULL. */
Bus *bus_free(Bus *bus);

/* NULL while there is none. */
sd_bus *bus_connection(const Bus *bus);
/* Gives up on a connection whose peer does not answer as it should, and tries again later. */
void bus_reconnect(Bus *bus);
