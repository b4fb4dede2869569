/* core/local-pool.h: a pool of a program's own, for probing without a daemon. */
#pragma once
#include "prober/pool.h"

/* Also sets this process's signals as the pool needs them. The caller owns the loop and the pool,
 * whichever is set. user may be NULL for the default. */
int local_pool_open(const char *user, sd_event **ret_event, ProbePool **ret_pool);
