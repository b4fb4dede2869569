#include "core/report/boot.h"
#include "tests/test.h"

static void discard(const Record *record, void *userdata)
{
}

static ExitStatus status_of(const BootReport *report, const State *state, const char *journal)
{
    ExitStatus status;

    json_decref(boot_report_describe(report, state, journal, &status));
    return status;
}

TEST(nothing_declared_is_no_failure)
{
    _cleanup_(state_done) State state = {0};
    Sink sink = {&state, .write = discard};
    BootReport report = {0};

    sink_start_clock(&sink, "first", USEC_PER_SEC, USEC_PER_DAY);
    boot_report_raise(&report, &sink);
    ck_assert_uint_eq(state.incidents.n, 0);
    ck_assert_int_eq(status_of(&report, &state, NULL), EXIT_OK);
    ck_assert_int_eq(status_of(&report, &state, "record 7 is damaged"), EXIT_INTEGRITY);
    report.closure = CHECK_PENDING;
    ck_assert_int_eq(status_of(&report, &state, NULL), EXIT_UNKNOWN);
}

TEST(an_acknowledgement_lasts_for_its_boot)
{
    _cleanup_(state_done) State state = {0};
    _cleanup_(boot_report_done) BootReport report = {
        .test_build = true, .undeclared = json_pack("{ss}", "unit:a.service", "it is undeclared")};
    Sink sink = {&state, .write = discard};

    sink_start_clock(&sink, "first", USEC_PER_SEC, USEC_PER_DAY);
    boot_report_raise(&report, &sink);
    boot_report_raise(&report, &sink);
    ck_assert_uint_eq(state.incidents.n, 2);
    ck_assert_int_eq(status_of(&report, &state, NULL), EXIT_INTEGRITY);

    sink_resolve(&sink, NULL, "test-build", "acknowledged");
    sink_resolve(&sink, NULL, "unit:a.service", "acknowledged");
    boot_report_raise(&report, &sink);
    ck_assert_int_eq(status_of(&report, &state, NULL), EXIT_OK);

    /* Even if the wall clock makes the reboot seem to have taken no time. */
    sink_start_clock(&sink, "second", USEC_PER_MINUTE, USEC_PER_DAY);
    boot_report_raise(&report, &sink);
    ck_assert_uint_eq(state.incidents.n, 2);
}
