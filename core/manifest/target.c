#include "core/manifest/target.h"

#include "core/manifest/keys.h"

static bool has_scheme(const char *target, const char *scheme)
{
    return strncasecmp(target, scheme, strlen(scheme)) == 0;
}

bool config_is_target(const char *argument)
{
    return has_scheme(argument, "http://") || has_scheme(argument, "https://") ||
           has_scheme(argument, "tcp://");
}

ProbeSpec *config_probe_for_target(const char *target, usec_t timeout, char **ret_why)
{
    bool tcp = has_scheme(target, "tcp://");
    _cleanup_free_ char *endpoint = tcp ? xstrdup(target + strlen("tcp://")) : NULL;

    if (tcp && endswith(endpoint, "/"))
        endpoint[strlen(endpoint) - 1] = '\0';

    const char *fault = tcp ? endpoint_fault(endpoint) : url_fault(target);
    if (fault) {
        *ret_why = xasprintf("the target %s", fault);
        return NULL;
    }

    ProbeSpec *spec = probe_spec_new(tcp ? PROBE_TCP : PROBE_HTTP);
    spec->timeout = timeout ?: spec->timeout;
    if (tcp)
        spec->target = TAKE_PTR(endpoint);
    else
        spec_set_url(spec, target);
    return spec;
}
