/* The methods by which a person steps in. */
#include <inttypes.h>

#include "core/api/methods.h"
#include "core/daemon/reload.h"

enum {
    REASON_MAX = 500
};
#define DURATION_MAX (36525 * USEC_PER_DAY)

typedef struct Terms {
    const char *reason;
    usec_t duration;
} Terms;

static bool read_terms(Request *request, Terms *terms)
{
    *terms = (Terms){json_get_string(request->params, "reason"),
                     json_get_integer(request->params, "duration_us")};
    if (terms->reason && strlen(terms->reason) > REASON_MAX)
        request_fail(request, EXIT_USAGE, "The reason is longer than %d bytes", REASON_MAX);
    else if (terms->duration > DURATION_MAX)
        request_fail(request, EXIT_USAGE, "The duration is out of range");
    else
        return true;
    return false;
}

/* An override or a hold may outlast its unit, and must still be there to undo. */
static const char *target_of(const Request *request)
{
    const char *name = json_get_string(request->params, "unit");
    const Unit *unit = request_find_unit(request, name);

    return unit ? unit->id : name;
}

static void conclude(Request *request, const char *verb, const char *target, const char *refusal,
                     json_t *result)
{
    if (!refusal) {
        request_reply_durably(request, EXIT_OK, result);
        return;
    }
    json_decref(result);
    request_fail(request, request->actor.administrator ? EXIT_USAGE : EXIT_DENIED,
                 "Cannot %s %.200s: %s", verb, target, refusal);
}

static char *describe_end(const Terms *terms, const char *otherwise)
{
    return terms->duration > 0 ? xasprintf("for %s", FORMAT_DURATION(terms->duration))
                               : xstrdup(otherwise);
}

void method_suppress(Request *request)
{
    bool until_boot = json_get_boolean(request->params, "until_boot");
    Unit *unit = request_unit(request);
    Terms terms;

    if (!unit || !read_terms(request, &terms))
        return;

    _cleanup_free_ char *end =
        describe_end(&terms, until_boot ? "until the next boot" : "until it is lifted");
    const char *refusal = model_suppress(daemon_model(request->daemon), unit, terms.duration,
                                         until_boot, terms.reason, &request->actor);
    conclude(request, "suppress", unit->id, refusal,
             json_message("%s is suppressed %s. %s", unit->id, end,
                          unit->config->systemd ? "It is stopped, and kept stopped."
                                                : "It is neither probed nor repaired; having no "
                                                  "systemd unit, it is yours to stop."));
}

void method_lift(Request *request)
{
    const char *target = target_of(request) ?: "";
    Terms terms;

    if (read_terms(request, &terms))
        conclude(request, "lift", target,
                 model_lift(daemon_model(request->daemon), target, terms.reason, &request->actor),
                 json_message("%s is no longer suppressed.", target));
}

void method_hold(Request *request)
{
    const char *target = target_of(request);
    Terms terms;

    if (!read_terms(request, &terms))
        return;
    if (target && !config_find_unit(request->daemon->config, target) && !request_unit(request))
        return;

    _cleanup_free_ char *end = describe_end(&terms, "until it is released");
    conclude(request, "hold", target ?: "the machine",
             model_hold(daemon_model(request->daemon), target, terms.duration, terms.reason,
                        &request->actor),
             json_message("%s is held %s: it is watched, but nothing is changed unasked.",
                          target ?: "The machine", end));
}

void method_release(Request *request)
{
    const char *target = target_of(request);
    Terms terms;

    if (read_terms(request, &terms))
        conclude(
            request, "release", target ?: "the machine",
            model_release(daemon_model(request->daemon), target, terms.reason, &request->actor),
            json_message("%s is released.", target ?: "The machine"));
}

void method_repair(Request *request)
{
    Unit *unit = request_unit(request);

    if (!unit)
        return;
    daemon_refresh(request->daemon);

    const char *refusal = model_repair_now(daemon_model(request->daemon), unit, &request->actor);
    conclude(request, "repair", unit->id, refusal,
             json_pack("{s:s, s:I, s:s?}", "unit", unit->id, "id",
                       (json_int_t)unit->state->repair.id, "action", unit->state->repair.action));
}

void method_clear(Request *request)
{
    Unit *unit = request_unit(request);

    if (!unit)
        return;
    model_clear(daemon_model(request->daemon), unit, &request->actor);
    request_reply_durably(request, EXIT_OK,
                          json_message("%s has its whole repair budget again.", unit->id));
}

void method_acknowledge(Request *request)
{
    uint64_t id = json_get_integer(request->params, "incident");
    const Incident *incident = state_incident(&request->daemon->state, id);

    if (!incident || incident->type != INCIDENT_INTEGRITY ||
        streq(incident->target, JOURNAL_TARGET)) {
        request_fail(request, EXIT_USAGE,
                     "Incident %" PRIu64 " is not an open finding of the boot report", id);
        return;
    }

    if (streq(incident->target, CORE_TARGET)) {
        request_fail(request, EXIT_INTEGRITY,
                     "This finding ends only when a planariad starts that matches its signature");
        return;
    }

    _cleanup_free_ char *target = xstrdup(incident->target);
    _cleanup_free_ char *summary =
        xasprintf("An administrator has acknowledged the finding about %s.", target);
    sink_resolve(daemon_sink(request->daemon), &request->actor, target, summary);
    daemon_tick_soon(request->daemon);
    request_reply_durably(request, EXIT_OK,
                          json_message("Incident %" PRIu64 " is acknowledged.", id));
}

void method_reload(Request *request)
{
    json_object_clear(request->params);
    reloader_reload(request->daemon->reloader, request);
}

void method_desired_accept(Request *request)
{
    if (json_get_string(request->params, "manifest"))
        reloader_reload(request->daemon->reloader, request);
    else
        request_fail(request, EXIT_USAGE, "The request has no manifest");
}
