#include "core/report/boot.h"

#include "core/targets.h"

#define TEST_BUILD_SENTENCE "this is a test build, which is not fit for production"

static const char *const result_names[] = {
    [CHECK_NOT_CONFIGURED] = "not configured",
    [CHECK_OK] = "ok",
    [CHECK_UNKNOWN] = "unknown",
    [CHECK_FAILED] = "failed",
    [CHECK_PENDING] = "pending",
};

static json_t *list_findings(const BootReport *report)
{
    json_t *findings = json_object();

    if (report->core.problem)
        json_object_set_new(findings, CORE_TARGET, json_text(report->core.problem));
    if (report->test_build)
        json_object_set_new(findings, TEST_BUILD_TARGET, json_string(TEST_BUILD_SENTENCE));
    json_object_update(findings, report->undeclared);
    return findings;
}

static const Incident *open_incident(const State *state, const char *item)
{
    const UnitState *target = map_get(&state->units, item);

    return target ? target->incident : NULL;
}

/* The boot began when the steady clock read clock_offset, which may be before its zero. */
static bool was_acknowledged(const State *state, const char *item)
{
    VECTOR_FOREACH(incident, state->closed)
        if (streq((*incident)->target, item) &&
            (int64_t)((*incident)->opened_at - state->clock_offset) > 0)
            return true;
    return false;
}

void boot_report_raise(const BootReport *report, Sink *sink)
{
    _cleanup_(json_decrefp) json_t *findings = list_findings(report);
    const char *item;
    json_t *sentence;

    /* Each start of the daemon runs an executable that may be new, so that is judged afresh. */
    if (!report->core.problem)
        sink_resolve(sink, NULL, CORE_TARGET,
                     "planariad no longer fails the check of its signature");
    json_object_foreach(findings, item, sentence)
        if (streq(item, CORE_TARGET) || !was_acknowledged(sink->state, item))
            sink_raise(sink, INCIDENT_INTEGRITY, item, json_string_value(sentence));
}

static json_t *describe_findings(const BootReport *report, const State *state, bool *ret_any_open)
{
    _cleanup_(json_decrefp) json_t *findings = list_findings(report);
    json_t *rows = json_array(), *sentence;
    const char *item;

    json_object_foreach(findings, item, sentence) {
        const Incident *incident = open_incident(state, item);

        *ret_any_open |= incident != NULL;
        json_array_append_new(
            rows, json_pack("{ss sO so?}", "item", item, "summary", sentence, "incident",
                            incident ? json_integer((json_int_t)incident->id) : NULL));
    }
    return rows;
}

static CheckResult result_of(bool failed)
{
    return failed ? CHECK_FAILED : CHECK_OK;
}

json_t *boot_report_describe(const BootReport *report, const State *state,
                             const char *journal_problem, ExitStatus *ret_status)
{
    const CoreCheck *core = &report->core;
    const struct {
        const char *name;
        CheckResult result;
        const char *detail;
    } checks[] = {
        {"closure", report->closure, report->closure_detail},
        {"build", result_of(report->test_build), report->test_build ? TEST_BUILD_SENTENCE : NULL},
        {"core", core->configured ? result_of(core->problem) : CHECK_NOT_CONFIGURED, core->problem},
        {"chain", result_of(journal_problem), journal_problem},
    };
    CheckResult overall = CHECK_OK;
    json_t *rows = json_array();

    for (size_t i = 0; i < ELEMENTSOF(checks); i++) {
        overall = MAX(overall, checks[i].result);
        json_array_append_new(rows, json_pack("{ss ss so}", "name", checks[i].name, "result",
                                              result_names[checks[i].result], "detail",
                                              json_text(checks[i].detail)));
    }

    bool in_force = journal_problem;
    json_t *findings = describe_findings(report, state, &in_force);
    if (in_force)
        *ret_status = EXIT_INTEGRITY;
    else
        *ret_status = overall == CHECK_UNKNOWN || overall == CHECK_PENDING ? EXIT_UNKNOWN : EXIT_OK;
    return json_pack("{ss ss? ss? so so}", "result", result_names[overall], "boot_id",
                     state->boot_id, "core_sha256", core->sha256, "checks", rows, "findings",
                     findings);
}

void boot_report_done(BootReport *report)
{
    core_check_done(&report->core);
    free(report->closure_detail);
    json_decref(report->undeclared);
}
