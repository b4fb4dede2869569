/* gym/soak/rude-clients.h: clients that misuse the daemon's socket, each in bursts. */
#pragma once
#include "base/vector.h"
#include "gym/soak/soak.h"

typedef VECTOR(pid_t) RudeClients;

/* A process for each bad habit. Between bursts they rest for up to that long. */
RudeClients rude_clients_start(Random *random, unsigned rest_ms_max);
/* Fails the scenario if one of them got what it had no right to. */
void rude_clients_stop(RudeClients clients);
