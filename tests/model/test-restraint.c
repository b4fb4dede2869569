/* The rarer reasons for which a unit is left alone, or a person's request is refused. */
#include <stdio.h>

#include "base/strv.h"
#include "tests/model/story.h"

#define USER_UNIT(name, more) \
    "  service:" name ": {systemd: " name ", scope: user, desired: session" more "}\n"

static const Actor alice = {1000};

TEST_LOOP(nothing_is_restarted_that_systemd_cannot_load_or_does_not_answer_for, 2)
{
    HEALTHY_WORLD(WEB_WITH(""));

    world_set_phase(world, WEB, _i ? SERVICE_UNOBSERVED : SERVICE_MISSING);
    world_run(world, USEC_PER_HOUR);
    assert_repairs(WEB, 0);
    assert_verdict(WEB, _i ? "no-manager" : "no-such-service");
    assert_notices("opened " WEB);
}

TEST(a_start_that_never_ends_is_told_and_not_cut_short)
{
    HEALTHY_WORLD("units: {service:web: {systemd: web}}");

    world_set_phase(world, WEB, SERVICE_ACTIVATING);
    world_run(world, SECONDS(20));
    assert_notices("");
    world_run(world, USEC_PER_HOUR);
    assert_repairs(WEB, 0);
    assert_verdict(WEB, "still-starting");
    assert_notices("opened " WEB);
}

TEST(a_reload_is_not_tried_on_a_dead_service)
{
    HEALTHY_WORLD(WEB_WITH(", repair: [reload, restart]"));

    world_set_phase(world, WEB, SERVICE_DEAD);
    world_run(world, SECONDS(0.05));
    ck_assert_str_eq(world_unit(world, WEB)->state->repair.action, "restart");
    world_run(world, USEC_PER_HOUR);
    afflict(world, WEB, SICK, 60);
    ck_assert_str_eq(world_unit(world, WEB)->state->repair.action, "reload");
}

static void report(World *world, const char *id, ServicePhase phase, const char *required)
{
    world_service(world, id)->phase = phase;
    model_service_changed(world_model(world), world_unit(world, id),
                          &(ServiceState){phase, 1, .requires = STRV(required)});
}

TEST(units_that_require_each_other_in_systemd_do_not_wait_for_each_other)
{
    HEALTHY_WORLD("units: {service:a: {systemd: a}, service:b: {systemd: b}}");

    for (int dead = false; dead <= true; dead++) {
        report(world, "service:a", dead ? SERVICE_DEAD : SERVICE_ACTIVE, "b.service");
        report(world, "service:b", dead ? SERVICE_DEAD : SERVICE_ACTIVE, "a.service");
        world_run(world, SECONDS(60));
    }
    assert_repairs("service:a", 1);
    assert_repairs("service:b", 1);
}

static const char *candidates_for(World *world, const char *id)
{
    static char text[256];
    Candidates list = model_candidates(world->model, world_unit(world, id)->state->incident);

    *text = '\0';
    VECTOR_FOREACH(each, list)
        snprintf(strchr(text, '\0'), sizeof text - strlen(text), "%s %s, ", each->action,
                 each->target);
    VECTOR_CLEAR(list);
    return text;
}

TEST(a_failing_unit_behind_a_weak_edge_is_only_pointed_out)
{
    HEALTHY_WORLD(WEB_WITH(
        ", repair_starting: yes, suspects: {service:cache: 0.3}") "  service:cache: {probes: {p: "
                                                                  "{tcp: 'cache:1'}}}\n");

    world_service(world, "service:cache")->ailment = BROKEN;
    afflict(world, WEB, BROKEN, 3600);
    assert_repairs(WEB, 3);
    ck_assert_str_eq(candidates_for(world, WEB), "notify " WEB ", inspect service:cache, ");
}

TEST(a_users_unit_depends_on_that_users_own_instance)
{
    static const char manifest[] =
        "units:\n" USER_UNIT("bus", "") USER_UNIT("agent", ", requires: service:bus");
    HEALTHY_WORLD(manifest);

    VECTOR_PUSH(world->conditions.sessions, (Session){"1", 1000});
    VECTOR_PUSH(world->conditions.sessions, (Session){"2", 1001});
    world_reload(world, manifest);
    world_run(world, SECONDS(6));
    world_set_phase(world, "service:bus@1000", SERVICE_MISSING);
    world_set_phase(world, "service:agent@1000", SERVICE_DEAD);
    world_run(world, SECONDS(60));
    assert_verdict("service:agent@1000", "dependency-failed");
    ck_assert_str_eq(unit_cause(world_unit(world, "service:agent@1000"))->id, "service:bus@1000");
    ck_assert_str_eq(world_unit(world, "service:agent@1001")->dependencies.items[0]->id,
                     "service:bus@1001");
    VECTOR_CLEAR(world->conditions.sessions);
}

TEST(a_user_cannot_undo_or_replace_what_an_administrator_decided)
{
    HEALTHY_WORLD(WEB_WITH(""));
    Unit *web = world_unit(world, WEB);
    Model *model = world->model;

    ck_assert_ptr_null(model_suppress(model, web, 0, false, NULL, &administrator));
    ck_assert_ptr_null(model_hold(model, WEB, 0, NULL, &administrator));
    uint64_t seq = world->state.seq;
    ck_assert_ptr_nonnull(model_lift(model, WEB, NULL, &alice));
    ck_assert_ptr_nonnull(model_suppress(model, web, SECONDS(1), false, NULL, &alice));
    ck_assert_ptr_nonnull(model_release(model, WEB, NULL, &alice));
    ck_assert_ptr_nonnull(model_hold(model, WEB, SECONDS(1), NULL, &alice));
    ck_assert_uint_eq(world->state.seq, seq);
}

TEST(a_repair_by_hand_needs_a_repair_and_a_journal)
{
    HEALTHY_WORLD(WEB_WITH("") "  service:bare: {probes: {p: " HTTP "}}\n" USER_UNIT("agent", ""));
    Model *model = world_model(world);
    uint64_t seq = world->state.seq;

    ck_assert_str_eq(model_repair_now(model, world_unit(world, "service:bare"), &administrator),
                     "no repair is declared for it");
    ck_assert_str_eq(model_repair_now(model, world_unit(world, "service:agent"), &administrator),
                     "it is not desired at present");
    model->circumstances.blocked = "the disk is dead";
    ck_assert_str_eq(model_repair_now(model, world_unit(world, WEB), &administrator),
                     "the disk is dead");
    ck_assert_uint_eq(world->state.seq, seq);
}

TEST(closed_incidents_do_not_pile_up)
{
    HEALTHY_WORLD(WEB_WITH(", cooling: 1s, budget: {repairs: 3, window: 1min}"));

    for (int i = 0; i < CLOSED_INCIDENTS_MAX + 5; i++)
        afflict(world, WEB, SICK, 120);
    assert_repairs(WEB, CLOSED_INCIDENTS_MAX + 5);
    ck_assert_uint_eq(world->state.closed.n, CLOSED_INCIDENTS_MAX);
}
