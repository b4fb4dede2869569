/* cli/draft/discover-services.c: a unit for each enabled service, with probes of its ports. */
#include <fnmatch.h>
#include <systemd/sd-bus.h>

#include "base/strv.h"
#include "cli/draft/discover.h"
#include "cli/draft/listeners.h"
#include "cli/draft/protocol.h"

#define MANAGER "org.freedesktop.systemd1"
/* From here the kernel hands ports out, so they differ after a restart. */
#define PORT_EPHEMERAL 32768
#define PORTS_MAX 8

/* systemd looks after these, and restarting one would end sessions or this very daemon. */
static const char *const left_alone[] = {
    "systemd-*", "dbus*", "getty@*", "*-getty*", "user@*", "user-runtime-dir@*", "planaria*",
};

static const struct {
    const char *programs;
    const char *protocol;
    const char *per; /* For those that log each visit, or cost a process. */
} servers[] = {
    {"@(nginx|apache2|httpd|caddy|lighttpd|traefik)", "http"},
    {"@(postgres|postmaster)", "pgsql", "10s"},
    {"@(redis|valkey)-server", "redis"},
    {"sshd", "ssh", "15s"},
    {"memcached", "memcache"},
    {"@(mysqld|mariadbd)", "mysql", "15s"},
    {"@(master|exim*)", "smtp", "30s"},
};

typedef struct Survey {
    Draft *draft;
    Trial *trial;
    sd_bus *bus;
    Listeners listeners;
} Survey;

/* A gateway's 502 shows that it is alive, and restarting it would not mend what is behind it. */
static json_t *web_probe(const char *scheme, const char *endpoint)
{
    bool tls = streq(scheme, "https");

    return json_pack("{ss so ss so*}", "#",
                     "Any answer passes. Name a health page and its status to ask more.", "http",
                     json_textf("%s://%s/", scheme, endpoint), "status", "100-599", "verify",
                     tls ? json_false() : NULL);
}

/* The probes that would make it answer, best first. */
static json_t *candidates(const Listener *listener, const char *port)
{
    _cleanup_free_ char *endpoint = draft_endpoint(listener->host, port);

    for (size_t i = 0; i < ELEMENTSOF(servers); i++) {
        if (fnmatch(servers[i].programs, listener->program, FNM_EXTMATCH) != 0)
            continue;
        /* A TLS port answers plain HTTP with a 400, so TLS is tried first. */
        if (streq(servers[i].protocol, "http"))
            return json_pack("[oo]", web_probe("https", endpoint), web_probe("http", endpoint));

        json_t *probe = protocol_probe(servers[i].protocol, listener->host, port);
        if (servers[i].per)
            json_object_set_new(probe, "per", json_string(servers[i].per));
        return json_pack("[o]", probe);
    }
    return json_array();
}

static void probe_port(Survey *survey, json_t *unit, const Listener *listener, bool connect_only)
{
    _cleanup_free_ char *port = xasprintf("%u", listener->port), *name = xasprintf("port-%s", port);
    json_auto_t *probes = connect_only
                              ? json_pack("[o]", protocol_probe(NULL, listener->host, port))
                              : candidates(listener, port);
    _cleanup_free_ char *fault = NULL;
    json_t *probe;
    size_t i;

    json_array_foreach(probes, i, probe) {
        free(fault);
        if ((fault = trial_run(survey->trial, probe)))
            continue;
        if (connect_only)
            json_object_set_new(
                probe, "#",
                json_string("This only connects. Add send and expect to notice a hang."));
        draft_add_probe(unit, name, json_incref(probe));
        return;
    }
    if (fault)
        draft_remark(unit, "Port %s did not answer as expected: %s", port, fault);
}

/* A probe that only connects would vouch for a frozen service, so it never stands beside a better
 * one. */
static void probe_ports(Survey *survey, json_t *unit, const char *name)
{
    for (int connect_only = false; connect_only <= true && !json_object_get(unit, "probes");
         connect_only++) {
        unsigned previous = 0, ports = 0;

        VECTOR_FOREACH(listener, survey->listeners)
            if (streq(listener->unit, name) && listener->port < PORT_EPHEMERAL &&
                TAKE(previous, listener->port) != listener->port && ports++ < PORTS_MAX)
                probe_port(survey, unit, listener, connect_only);
    }
}

static bool property_is(Survey *survey, const char *path, const char *interface,
                        const char *property, const char *pattern)
{
    _cleanup_free_ char *value = NULL;

    return sd_bus_get_property_string(survey->bus, MANAGER, path, interface, property, NULL,
                                      &value) >= 0 &&
           fnmatch(pattern, value, FNM_EXTMATCH) == 0;
}

static bool is_wanted(Survey *survey, const char *name, const char *path)
{
    for (size_t i = 0; i < ELEMENTSOF(left_alone); i++)
        if (fnmatch(left_alone[i], name, 0) == 0)
            return false;
    /* A bus service that systemd would not restart may be one that leaves when idle. */
    return property_is(survey, path, MANAGER ".Unit", "UnitFileState", "@(enabled*|generated)") &&
           !property_is(survey, path, MANAGER ".Service", "Type", "oneshot") &&
           !(property_is(survey, path, MANAGER ".Service", "Type", "dbus") &&
             property_is(survey, path, MANAGER ".Service", "Restart", "no"));
}

static void add_service(Survey *survey, const char *name, const char *description)
{
    _cleanup_free_ char *id = draft_name(survey->draft->units, "service:%.*s",
                                         (int)(strlen(name) - strlen(".service")), name);
    json_t *unit =
        json_pack("{so so}", "description", json_text(description), "systemd", json_text(name));

    probe_ports(survey, unit, name);
    json_object_set_new(survey->draft->units, id, unit);
}

static int read_units(Survey *survey, sd_bus_message *reply)
{
    const char *name, *description, *state, *substate, *path;
    int r = sd_bus_message_enter_container(reply, 'a', "(ssssssouso)");

    while (r >= 0 &&
           (r = sd_bus_message_read(reply, "(ssssssouso)", &name, &description, NULL, &state,
                                    &substate, NULL, &path, NULL, NULL, NULL)) > 0) {
        if (streq(substate, "running") && is_wanted(survey, name, path))
            add_service(survey, name, description);
        else if (streq(state, "failed") && is_wanted(survey, name, path))
            draft_remark(survey->draft->root, "Left out, since it has failed: %s", name);
    }
    return r;
}

int discover_services(Draft *draft, Trial *trial)
{
    _cleanup_(sd_bus_flush_close_unrefp) sd_bus *bus = NULL;
    _cleanup_(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    int r = sd_bus_open_system(&bus);

    if (r >= 0)
        r = sd_bus_call_method(bus, MANAGER, "/org/freedesktop/systemd1", MANAGER ".Manager",
                               "ListUnitsByPatterns", NULL, &reply, "asas", 0, 1, "*.service");
    if (r < 0)
        return r;

    Survey survey = {draft, trial, bus};
    listeners_find(&survey.listeners);
    r = read_units(&survey, reply);
    listeners_done(&survey.listeners);
    return r;
}
