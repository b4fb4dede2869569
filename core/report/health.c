/* Each part starts with what is safe for anyone to see, and adds to it for the wider profiles. */
#include "core/report/health.h"

#include "base/strv.h"
#include "base/text.h"
#include "core/act/generation.h"
#include "core/model/approval.h"

#define PROFILE_TOPIC "report.profile"

static const char *const profile_names[] = {
    [PROFILE_MINIMAL] = "minimal",
    [PROFILE_STANDARD] = "standard",
    [PROFILE_FULL] = "full",
};

static const char *const profile_disclosures[] = {
    [PROFILE_STANDARD] = "versions, paths and the targets of incidents",
    [PROFILE_FULL] = "versions, paths, and what probes and incidents say",
};

static ReportProfile approved_profile(const State *state)
{
    const char *name = approval_granted(state, PROFILE_TOPIC) ?: "";
    int profile = name_lookup(profile_names, ELEMENTSOF(profile_names), name);

    return profile < 0 ? PROFILE_MINIMAL : (ReportProfile)profile;
}

ReportProfile health_profile(const Model *model)
{
    return MIN(model->config->settings.report.profile, approved_profile(model->sink->state));
}

void health_request_profile(Model *model)
{
    ReportProfile wanted = model->config->settings.report.profile;
    ReportProfile approved = approved_profile(model->sink->state);

    if (wanted > approved) {
        _cleanup_free_ char *summary =
            xasprintf("widen the health report's profile from %s to %s, which discloses %s",
                      profile_names[approved], profile_names[wanted], profile_disclosures[wanted]);

        approval_ask(model->sink, PROFILE_TOPIC, profile_names[wanted], summary);
        return;
    }
    approval_cancel(model->sink, PROFILE_TOPIC);
    if (wanted < approved)
        approval_set(model->sink, PROFILE_TOPIC, profile_names[wanted]);
}

static json_t *describe_probes(const Unit *unit)
{
    json_t *probes = json_array();

    VECTOR_FOREACH(probe, unit->probes) {
        const Evidence *evidence = &(*probe)->evidence;

        if (evidence->asked_at != 0)
            json_array_append_new(probes, json_pack("{ss ss so}", "name", (*probe)->config->name,
                                                    "outcome", outcome_names[evidence->outcome],
                                                    "detail", json_text(evidence->detail)));
    }
    return probes;
}

static json_t *describe_units(const Model *model, ReportProfile profile)
{
    json_t *units = json_array();

    VECTOR_FOREACH(unit, model->units) {
        json_t *row =
            json_pack("{ss ss}", "id", (*unit)->id, "status", status_names[(*unit)->status]);

        if (profile >= PROFILE_FULL)
            json_object_set_new(row, "probes", describe_probes(*unit));
        json_array_append_new(units, row);
    }
    return units;
}

/* The target of an Integrity incident may be a path. */
static json_t *describe_incidents(const State *state, ReportProfile profile)
{
    json_t *incidents = json_array();

    VECTOR_FOREACH(item, state->incidents) {
        const Incident *incident = *item;
        json_t *row = json_pack("{sI ss ss}", "id", (json_int_t)incident->id, "kind",
                                incident_type_names[incident->type], "state",
                                incident_phase_names[incident->phase]);

        if (profile >= PROFILE_STANDARD) {
            json_object_set_new(row, "target", json_text(incident->target));
            json_object_set_new(row, "repairs", json_integer((json_int_t)incident->repairs));
        }
        if (profile >= PROFILE_FULL)
            json_object_set_new(row, "detail", json_text(incident->detail));
        json_array_append_new(incidents, row);
    }
    return incidents;
}

static json_t *describe_generations(const State *state, ReportProfile profile)
{
    static const Mark marks[] = {MARK_CURRENT, MARK_BOOTED, MARK_LIVE_TESTED, MARK_KNOWN_GOOD,
                                 MARK_ACCEPTED_BASELINE};
    json_t *generations = json_object();

    for (const Mark *mark = marks; mark < marks + ELEMENTSOF(marks); mark++) {
        const char *path = state->changes.marks[*mark];
        if (!path)
            continue;

        _cleanup_free_ char *id = generation_id(path);
        json_object_set_new(generations, mark_names[*mark],
                            json_pack("{ss so*}", "id", id, "path",
                                      profile >= PROFILE_STANDARD ? json_text(path) : NULL));
    }
    return generations;
}

static json_t *describe_head(const JournalHead *head)
{
    _cleanup_free_ char *hash = text_hex(head->hash, sizeof head->hash);

    return json_pack("{sI ss}", "seq", (json_int_t)head->seq, "head", hash);
}

static json_t *describe_chain(const HealthFacts *facts)
{
    json_t *chain = describe_head(&facts->heads[facts->n_heads - 1]), *earlier = json_array();

    for (size_t i = 0; i + 1 < facts->n_heads; i++)
        json_array_append_new(earlier, describe_head(&facts->heads[i]));
    json_object_set_new(chain, "earlier", earlier);
    return chain;
}

json_t *health_compose(const HealthFacts *facts, ReportProfile profile)
{
    const Sink *sink = facts->model->sink;

    return json_pack("{ss ss ss sI so so so so ss*}", "profile", profile_names[profile], "time",
                     FORMAT_TIMESTAMP(sink->now.time), "boot_id", sink->state->boot_id ?: "",
                     "uptime_us", (json_int_t)facts->uptime, "chain", describe_chain(facts),
                     "units", describe_units(facts->model, profile), "incidents",
                     describe_incidents(sink->state, profile), "generations",
                     describe_generations(sink->state, profile), "version",
                     profile >= PROFILE_STANDARD ? PACKAGE_VERSION : NULL);
}
