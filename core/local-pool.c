#include "core/local-pool.h"

#include <signal.h>

#include "core/places.h"
#include "sandbox/sandbox.h"

int local_pool_open(const char *user, sd_event **ret_event, ProbePool **ret_pool)
{
    _cleanup_free_ char *prober = places_helper("planarian-prober");
    ProbePoolOptions options = {prober, user ?: SANDBOX_USER};
    sigset_t children;

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);

    int r = sd_event_new(ret_event);
    return r < 0 ? r : probe_pool_new(*ret_event, &options, ret_pool);
}
