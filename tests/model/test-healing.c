/* One story a test: what the model does about a fault, and what it leaves alone. */
#include "tests/model/story.h"

static const struct {
    const char *manifest;
    Ailment ailment;
    size_t repairs;
    const char *status;
    const char *verdict;
    const char *notices;
} faults[] = {
    {WEB_WITH(""), SICK, 1, "running", "none", "opened " WEB ", resolved " WEB},
    {WEB_WITH(""), HUNG, 1, "running", "none", "opened " WEB ", resolved " WEB},
    {WEB_WITH(""), BROKEN, 1, "degraded", "still-starting", "opened " WEB ", withheld " WEB},
    {WEB_WITH(", repair_starting: yes"), BROKEN, 3, "degraded", "gave-up",
     "opened " WEB ", gave-up " WEB},
    {WEB_WITH(""), UNASKABLE, 0, "unknown", "probe-broken", "opened " WEB},
    {WEB_WITH(""), UNRESOLVED, 0, "degraded", "name-resolution", "opened " WEB},
    {WEB_WITH(""), SLOW, 0, "running", "none", "warning " WEB},
    {WEB_WITH(", repair: none"), SICK, 0, "degraded", "no-repair", "opened " WEB},
    {"units: {service:web: {probes: {health: " HTTP "}}}", SICK, 0, "failed", "no-repair",
     "opened " WEB},
};

TEST_LOOP(answers_each_kind_of_fault, ELEMENTSOF(faults))
{
    HEALTHY_WORLD(faults[_i].manifest);

    afflict(world, WEB, faults[_i].ailment, 3600);
    assert_repairs(WEB, faults[_i].repairs);
    assert_status(WEB, faults[_i].status);
    assert_verdict(WEB, faults[_i].verdict);
    assert_notices(faults[_i].notices);
}

TEST(status_follows_at_once_and_the_incident_waits_for_the_threshold)
{
    HEALTHY_WORLD(WEB_WITH(""));

    afflict(world, WEB, SICK, 5);
    assert_status(WEB, "degraded");
    ck_assert_uint_eq(world->state.incidents.n, 0);
}

TEST(a_death_is_repaired_at_once_month_after_month)
{
    HEALTHY_WORLD(WEB_WITH(""));

    for (size_t month = 1; month <= 5; month++) {
        world_set_phase(world, WEB, SERVICE_DEAD);
        world_run(world, SECONDS(0.05));
        assert_repairs(WEB, month);
        world_run(world, USEC_PER_HOUR);
    }
}

TEST(a_probe_that_never_passed_repairs_nothing)
{
    HEALTHY_WORLD(WEB_WITH(""));

    world_service(world, WEB)->ailment = SICK;
    world_reload(
        world, "units: {service:web: {systemd: web, probes: {health: {http: 'http://web:81/'}}}}");
    world_run(world, USEC_PER_HOUR);
    assert_repairs(WEB, 0);
    assert_verdict(WEB, "never-passed");
}

TEST(a_definite_failure_outranks_stale_evidence_and_diagnostics_never_count)
{
    HEALTHY_WORLD("units: {service:web: {probes: {a: " HTTP
                  ", b: {tcp: 'web:1', per: 1h, stale_after: 1min},"
                  " c: {tcp: 'web:2', role: diagnostic}}}}");

    world_service(world, WEB)->only_probe = "c";
    afflict(world, WEB, BROKEN, 30);
    assert_status(WEB, "running");
    world_run(world, SECONDS(60));
    assert_status(WEB, "unknown");
    ck_assert_uint_eq(world->state.incidents.n, 0);
    world_service(world, WEB)->only_probe = "a";
    world_run(world, SECONDS(5));
    assert_status(WEB, "failed");
}

TEST_LOOP(a_dependency_that_is_down_gets_the_one_incident, 2)
{
    HEALTHY_WORLD(WEB_WITH(", requires: " DB) DB_UNIT);

    afflict(world, DB, _i == 0 ? BROKEN : SILENT, 600);
    ck_assert_uint_eq(world->state.incidents.n, 1);
    ck_assert_str_eq(world->state.incidents.items[0]->target, DB);
    ck_assert(map_get(&world->state.incidents.items[0]->affected, WEB));
    afflict(world, DB, WELL, 600);
    assert_repairs(WEB, 0);
    assert_notices("opened " DB ", resolved " DB);
}

TEST(fourteen_dependents_probed_first_cause_one_notice)
{
    _cleanup_(buffer_done) Buffer manifest = {0};

    buffer_printf(&manifest, "units:\n  device:gateway: {probes: {p: {tcp: 'gw:1', per: 1h}}}\n");
    for (int i = 0; i < 14; i++)
        buffer_printf(&manifest,
                      "  service:%d: {systemd: s%d, requires: device:gateway, probes: {p: " HTTP
                      "}}\n",
                      i, i);
    HEALTHY_WORLD(manifest.data);

    afflict(world, "device:gateway", BROKEN, 600);
    assert_notices("opened device:gateway");
    ck_assert_uint_eq(world->state.incidents.items[0]->affected.n, 14);
    ck_assert_uint_eq(world->last_acted_on, 0);
}

TEST(a_suppressed_dependency_is_waited_for_and_a_person_told)
{
    HEALTHY_WORLD(WEB_WITH(", requires: service:db") "  service:db: {systemd: db, probes: {p: " HTTP
                                                     "}}\n");

    model_suppress(world_model(world), world_unit(world, "service:db"), SECONDS(300), false, NULL,
                   &administrator);
    world_run(world, SECONDS(60));
    assert_verdict(WEB, "dependency-unknown");
    ck_assert_int_eq(world_service(world, "service:db")->phase, SERVICE_STOPPED);
    world_run(world, SECONDS(300));
    assert_status("service:db", "running");
    assert_repairs(WEB, 0);
    assert_notices("opened " WEB ", resolved " WEB);
}

TEST(a_second_probe_that_passes_makes_the_first_the_suspect)
{
    HEALTHY_WORLD("units: {service:web: {systemd: web, probes: {a: " HTTP
                  ", b: {tcp: 'web:1', per: 1h}}}}");

    world_service(world, WEB)->only_probe = "a";
    afflict(world, WEB, HUNG, 600);
    assert_repairs(WEB, 0);
    assert_verdict(WEB, "probe-suspect");

    Candidates candidates = model_candidates(world->model, world->state.incidents.items[0]);
    ck_assert_str_eq(candidates.items[0].action, "re-observe");
    VECTOR_CLEAR(candidates);
}

TEST(an_overloaded_machine_restarts_nothing)
{
    HEALTHY_WORLD(WEB_WITH(""));

    world->overloaded = true;
    world_run(world, USEC_PER_HOUR);
    assert_verdict(WEB, "overloaded");
    world->overloaded = false;
    world_run(world, SECONDS(60));
    assert_repairs(WEB, 0);
    assert_notices("opened " WEB ", withheld " WEB ", resolved " WEB);
}

TEST(hangs_are_repaired_one_at_a_time_but_deaths_do_not_wait)
{
    HEALTHY_WORLD(WEB_WITH("") "  service:b: {systemd: b, probes: {p: " HTTP
                               "}}\n  service:c: {systemd: c}\n");

    world_service(world, WEB)->repair_hangs = world_service(world, "service:b")->repair_hangs =
        true;
    world_service(world, "service:b")->ailment = HUNG;
    afflict(world, WEB, HUNG, 40);
    world_set_phase(world, "service:c", SERVICE_DEAD);
    world_run(world, SECONDS(1));
    ck_assert_uint_eq(
        world_service(world, WEB)->repairs.n + world_service(world, "service:b")->repairs.n, 1);
    assert_repairs("service:c", 1);
}

static const ServicePhase left_alone[] = {SERVICE_STOPPED, SERVICE_AUTO_RESTART, SERVICE_QUEUED,
                                          SERVICE_DEACTIVATING};

TEST_LOOP(what_a_person_or_systemd_is_doing_is_left_alone, ELEMENTSOF(left_alone))
{
    HEALTHY_WORLD(WEB_WITH(""));

    world_set_phase(world, WEB, left_alone[_i]);
    world_run(world, USEC_PER_HOUR);
    assert_repairs(WEB, 0);
    assert_notices("");
}

TEST(a_crash_loop_is_told_once)
{
    HEALTHY_WORLD(WEB_WITH(""));

    for (int i = 0; i < 20; i++) {
        world_set_phase(world, WEB, SERVICE_AUTO_RESTART);
        world_run(world, SECONDS(3));
        world_set_phase(world, WEB, SERVICE_ACTIVE);
        world_run(world, SECONDS(8));
    }
    assert_notices("opened " WEB);
    world_run(world, SECONDS(120));
    assert_repairs(WEB, 0);
    assert_notices("opened " WEB ", resolved " WEB);
}

TEST(a_unit_pulled_down_is_started_again_without_an_incident)
{
    HEALTHY_WORLD(WEB_WITH(", requires: service:db") "  service:db: {systemd: db, probes: {p: " HTTP
                                                     "}}\n");

    world_set_phase(world, "service:db", SERVICE_DEAD);
    world_set_phase(world, WEB, SERVICE_PULLED_DOWN);
    world_run(world, SECONDS(30));
    assert_status(WEB, "running");
    assert_notices("opened service:db, resolved service:db");
}

TEST(the_budget_runs_out_though_the_daemon_dies_at_each_repair)
{
    HEALTHY_WORLD(WEB_WITH(", repair_starting: yes, grace: 5s"));

    world_service(world, WEB)->ailment = BROKEN;
    for (size_t seen = 0; world->awake < USEC_PER_HOUR; world_run(world, SECONDS(0.05)))
        if (world_service(world, WEB)->repairs.n > seen) {
            seen++;
            world_crash(world, false);
        }
    assert_repairs(WEB, 3);
    assert_notices("opened " WEB ", gave-up " WEB);
    world_clear(world, WEB);
    world_run(world, SECONDS(3));
    assert_repairs(WEB, 4);
}

TEST(a_repair_that_the_journal_calls_off_spends_neither_budget_nor_step)
{
    HEALTHY_WORLD(WEB_WITH(", budget: {repairs: 1}, repair: [reload, restart]"));

    fake_disk_fail(world->disk, 0, UINT64_MAX, -EIO);
    afflict(world, WEB, SICK, 60);
    assert_repairs(WEB, 0);
    fake_disk_fail(world->disk, 0, 0, 0);
    world_run(world, SECONDS(60));
    assert_repairs(WEB, 1);
    assert_status(WEB, "running");
    ck_assert_str_eq(world_unit(world, WEB)->state->repair.action, "reload");

    world_crash(world, true);
    ck_assert_uint_eq(unit_budget_used(world_unit(world, WEB), world->sink.now.clock), 1);
}

TEST(failing_again_while_cooling_is_a_regression)
{
    HEALTHY_WORLD(WEB_WITH(""));

    afflict(world, WEB, SICK, 60);
    afflict(world, WEB, SICK, 60);
    ck_assert_uint_eq(world->state.incidents.items[0]->regressions, 1);
    ck_assert_uint_eq(world->state.incidents.items[0]->repairs, 2);
    world_run(world, SECONDS(300));
    ck_assert_uint_eq(world->state.incidents.n, 0);
}

TEST(clock_steps_and_sleep_change_neither_cadence_nor_budget)
{
    HEALTHY_WORLD(WEB_WITH(""));
    const Service *web = world_service(world, WEB);

    afflict(world, WEB, SICK, 30);
    unsigned asked = web->asked;
    world->realtime += USEC_PER_HOUR;
    world_run(world, SECONDS(50));
    world->realtime -= 2 * USEC_PER_HOUR;
    world_run(world, SECONDS(50));
    ck_assert_uint_eq(web->asked - asked, 20);

    world_suspend(world, 10 * USEC_PER_MINUTE);
    afflict(world, WEB, BROKEN, 50); /* The network takes a while to come back. */
    assert_status(WEB, "starting");
    afflict(world, WEB, WELL, 30);
    assert_repairs(WEB, 1);
    ck_assert_uint_eq(unit_budget_used(world_unit(world, WEB), world->sink.now.clock), 1);
}

TEST(a_fault_that_outlasts_maintenance_is_reported_at_its_end)
{
    HEALTHY_WORLD(WEB_WITH(""));

    static const MaintenanceWindow for_all_units;

    VECTOR_PUSH(world->model->circumstances.open_windows, &for_all_units);
    afflict(world, WEB, SICK, 3600);
    assert_notices("");
    world->model->circumstances.open_windows.n = 0;
    world_run(world, SECONDS(30));
    assert_notices("opened " WEB ", resolved " WEB);
}

TEST(a_shutdown_brings_no_repair_and_no_notice)
{
    HEALTHY_WORLD(WEB_WITH(""));

    world->model->circumstances.shutting_down = true;
    world_set_phase(world, WEB, SERVICE_DEAD);
    world_run(world, SECONDS(90));
    assert_repairs(WEB, 0);
    assert_notices("");
}

TEST(overrides_and_holds_last_as_long_as_they_say)
{
    HEALTHY_WORLD(WEB_WITH("") "  service:b: {systemd: b}\n");

    model_hold(world_model(world), WEB, USEC_PER_HOUR, NULL, &administrator);
    model_suppress(world->model, world_unit(world, "service:b"), 0, true, NULL, &administrator);
    afflict(world, WEB, BROKEN, 60);
    world_crash(world, false);
    world_run(world, SECONDS(60));
    assert_status("service:b", "suppressed");
    assert_verdict(WEB, "held");

    world_crash(world, true);
    afflict(world, WEB, WELL, 60);
    assert_status("service:b", "running");
    afflict(world, WEB, SICK, 3000);
    assert_repairs(WEB, 0);
    world_run(world, SECONDS(600));
    assert_repairs(WEB, 1);
}

TEST(the_foreground_defers_a_disruptive_repair_for_four_hours_at_most)
{
    HEALTHY_WORLD(WEB_WITH(", disruptive: yes"));
    Session playing = {"1", 1000, "seat0", true, true, FOREGROUND_GAMEMODE};

    model_set_conditions(world_model(world), &(Conditions){.sessions = {&playing, 1}});
    afflict(world, WEB, SICK, 4 * 3600 - 60);
    assert_verdict(WEB, "foreground");
    world_run(world, SECONDS(120));
    assert_repairs(WEB, 1);
}

TEST(a_reload_keeps_evidence_and_forgets_what_is_gone)
{
    HEALTHY_WORLD(WEB_WITH("") DB_UNIT);

    afflict(world, DB, BROKEN, 31);
    unsigned asked = world_service(world, WEB)->asked;
    world_reload(world, WEB_WITH(", cooling: 1s"));
    world_run(world, SECONDS(1));
    assert_status(WEB, "running");
    ck_assert_uint_eq(world_service(world, WEB)->asked, asked);
    ck_assert_uint_eq(world->state.incidents.n, 0);
    ck_assert_uint_eq(world->state.units.n, 1);
}

TEST(a_dead_unit_that_is_lifted_is_started_without_an_incident)
{
    HEALTHY_WORLD(WEB_WITH(""));

    model_suppress(world_model(world), world_unit(world, WEB), 0, false, NULL, &administrator);
    world_set_phase(world, WEB, SERVICE_DEAD);
    world_run(world, SECONDS(60));
    model_lift(world_model(world), WEB, NULL, &administrator);
    world_run(world, SECONDS(60));
    assert_status(WEB, "running");
    assert_repairs(WEB, 0);
    assert_notices("");
}

TEST(a_lifted_unit_that_does_not_come_up_gets_its_incident)
{
    HEALTHY_WORLD(WEB_WITH(""));

    model_suppress(world_model(world), world_unit(world, WEB), 0, false, NULL, &administrator);
    world_set_phase(world, WEB, SERVICE_DEAD);
    world_service(world, WEB)->repair_hangs = true;
    model_lift(world_model(world), WEB, NULL, &administrator);
    world_run(world, SECONDS(10));
    assert_notices("opened " WEB);
}

TEST_LOOP(a_new_failure_in_an_old_incident_asks_the_dependencies_again, 2)
{
    HEALTHY_WORLD("units:\n  service:web: {systemd: web, requires: " DB ", probes: {a: " HTTP
                  ", b: {tcp: 'web:1'}}}\n  " DB ": {probes: {reach: {tcp: 'db:1', per: 1h}}}\n");

    world_service(world, WEB)->only_probe = "a";
    afflict(world, WEB, SILENT, 600);
    assert_verdict(WEB, "probe-suspect");

    if (_i == 1)
        world_set_phase(world, WEB, SERVICE_DEAD);
    afflict(world, DB, BROKEN, 60);
    assert_repairs(WEB, 0);
    assert_verdict(WEB, "dependency-failed");
}

TEST(a_dependency_known_to_be_down_is_not_hurried_by_each_dependent)
{
    _cleanup_(buffer_done) Buffer manifest = {0};

    buffer_printf(&manifest, "units:\n  " DB ": {probes: {p: {tcp: 'db:1', per: 1h}}}\n");
    for (int i = 0; i < 10; i++)
        buffer_printf(&manifest,
                      "  service:%d: {requires: " DB ", probes: {p: {tcp: 'web:1', per: %d}}}\n", i,
                      10 + 7 * i);
    HEALTHY_WORLD(manifest.data);

    afflict(world, DB, BROKEN, 600);
    ck_assert_uint_eq(world->state.incidents.items[0]->affected.n, 10);
    ck_assert_uint_eq(world_service(world, DB)->asked, 2);
}

TEST(a_unit_whose_scope_is_corrected_is_watched)
{
    HEALTHY_WORLD("units: {service:web: {systemd: web, scope: user}}");

    world_reload(world, "units: {service:web: {systemd: web}}");
    world_run(world, SECONDS(1));
    ck_assert_uint_eq(world_service(world, WEB)->watched, 2);
    assert_status(WEB, "running");
}

/* systemd may say that the job is done before the unit's new state has been read. */
TEST_LOOP(a_death_is_not_counted_again_while_its_repair_sinks_in, 2)
{
    HEALTHY_WORLD(WEB_WITH(", budget: {repairs: 1}"));

    world_service(world, WEB)->repair_hangs = true;
    world_set_phase(world, WEB, SERVICE_DEAD);
    if (_i == 1)
        world_repair_by_hand(world, WEB);
    world_run(world, SECONDS(1));
    model_repair_done(world_model(world), WEB, world_unit(world, WEB)->state->repair.id, NULL);
    world_run(world, SECONDS(0.1));
    world_set_phase(world, WEB, SERVICE_ACTIVE);
    world_run(world, SECONDS(30));
    assert_repairs(WEB, _i == 0);
    assert_notices("opened " WEB ", resolved " WEB);
}

TEST(commands_that_hang_do_not_hold_up_a_restart)
{
    _cleanup_(buffer_done) Buffer manifest = {0};

    buffer_printf(&manifest, WEB_WITH(""));
    for (int i = 0; i < 130; i++)
        buffer_printf(&manifest,
                      "  service:%d: {repair: {command: [/bin/true]}, probes: {p: " HTTP "}}\n", i);
    HEALTHY_WORLD(manifest.data);

    VECTOR_FOREACH(unit, world->model->units)
        if (!(*unit)->config->systemd) {
            world_service(world, (*unit)->id)->repair_hangs = true;
            world_service(world, (*unit)->id)->ailment = SICK;
        }
    world_run(world, SECONDS(15));
    world_set_phase(world, WEB, SERVICE_DEAD);
    world_run(world, SECONDS(0.05));
    assert_repairs(WEB, 1);
}

#define PID_FILE_UNIT                                                                \
    "units: {service:web: {repair: {command: [/bin/true]}, probes: {health: {http: " \
    "'http://web/', fail_after: 1}, alive: {process: /run/web.pid, per: 1min}}}}"

TEST(a_successor_is_not_credited_with_the_passes_of_the_process_before_it)
{
    HEALTHY_WORLD(PID_FILE_UNIT);

    world_run(world, SECONDS(1));
    world_service(world, WEB)->invocation++;
    world_service(world, WEB)->only_probe = "health";
    model_process_exited(world_model(world), world_unit(world, WEB)->probes.items[1]);
    afflict(world, WEB, BROKEN, 600);
    assert_repairs(WEB, 0);
    assert_verdict(WEB, "still-starting");
}

TEST(a_restarted_daemon_learns_which_process_it_is_before_it_repairs)
{
    HEALTHY_WORLD(PID_FILE_UNIT);

    world_service(world, WEB)->only_probe = "health";
    world_service(world, WEB)->ailment = BROKEN;
    world_service(world, WEB)->invocation++;
    store_flush(world->store);
    for (int i = 0; i < 10; i++) {
        world_crash(world, false);
        world_run(world, SECONDS(1));
    }
    assert_repairs(WEB, 0);
    assert_verdict(WEB, "still-starting");
}

TEST(a_reload_tells_apart_the_many_probes_of_one_unit)
{
    _cleanup_(buffer_done) Buffer before = {0}, after = {0};

    buffer_printf(&before, "units:\n  service:web:\n    probes:\n");
    buffer_printf(&after, "%s", before.data);
    for (int i = 0; i < 300; i++) {
        buffer_printf(&before, "      p%d: {tcp: 'web:1', per: 1h}\n", i);
        buffer_printf(&after, "      p%d: {tcp: 'web:1', per: 1h}\n", 399 - i);
    }
    HEALTHY_WORLD(before.data);

    world_reload(world, after.data);
    const UnitState *state = world_unit(world, WEB)->state;
    ck_assert_uint_eq(state->probes.n, 200);
    ck_assert(!unit_state_probe(state, "p99") && unit_state_probe(state, "p100"));
    world_run(world, SECONDS(1));
    ck_assert_uint_eq(world_service(world, WEB)->asked, 400);
    ck_assert_uint_eq(state->probes.n, 300);
}

TEST_LOOP(a_failure_that_an_unsteady_dependency_keeps_excusing_is_told, 2)
{
    HEALTHY_WORLD("units:\n  service:web: {systemd: web, requires: " DB
                  ", probes: {p: {tcp: 'web:1', per: 30s}}}\n  " DB
                  ": {probes: {reach: {tcp: 'db:1'}}}\n");

    world_service(world, WEB)->ailment = _i == 0 ? SICK : HUNG;
    for (int i = 0; i < 60; i++) {
        afflict(world, DB, SILENT, 7);
        afflict(world, DB, WELL, 8);
    }
    assert_repairs(WEB, 0);
    assert_notices("opened " WEB);
    ck_assert_str_eq(world->state.incidents.items[0]->withheld[0], "dependency-unsteady");

    world_run(world, SECONDS(400));
    assert_repairs(WEB, 1);
    assert_notices("opened " WEB ", resolved " WEB);
}

TEST(a_failure_is_told_though_a_broken_probe_was_told_before)
{
    HEALTHY_WORLD(WEB_WITH(", repair: none"));

    afflict(world, WEB, UNASKABLE, 600);
    world_set_phase(world, WEB, SERVICE_DEAD);
    world_run(world, SECONDS(600));
    assert_notices("opened " WEB ", escalated " WEB);
}
