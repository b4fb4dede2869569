/* What the model does for one unit, it does for each of very many at once. */
#include "base/strv.h"
#include "tests/model/story.h"
#include "tests/store/quiet.h"

#define CROWD_ID "service:%04u"

static char *crowd(unsigned n, const char *keys)
{
    Buffer manifest = {0};

    buffer_printf(&manifest, "units:\n");
    for (unsigned i = 0; i < n; i++)
        buffer_printf(&manifest, "  " CROWD_ID ": {systemd: s%u%s}\n", i, i, keys);
    return buffer_take(&manifest);
}

static void kill_all(World *world)
{
    VECTOR_FOREACH(unit, world->model->units)
        world_set_phase(world, (*unit)->id, SERVICE_DEAD);
    world_run(world, SECONDS(1));
}

TEST(all_that_die_at_once_are_repaired_once)
{
    _cleanup_free_ char *manifest = crowd(1200, "");
    HEALTHY_WORLD(manifest);

    kill_all(world);
    ck_assert_uint_eq(world->state.incidents.n, 1200);
    VECTOR_FOREACH(unit, world->model->units)
        assert_repairs((*unit)->id, 1);
}

TEST(a_chain_that_fails_from_the_top_down_has_one_incident)
{
    HEALTHY_WORLD("units:\n"
                  "  service:a: {systemd: a, requires: service:b}\n"
                  "  service:b: {systemd: b, requires: " DB "}\n" DB_UNIT);

    world_service(world, DB)->ailment = BROKEN;
    world_set_phase(world, "service:a", SERVICE_DEAD);
    world_set_phase(world, "service:b", SERVICE_DEAD);
    world_run(world, SECONDS(1));
    assert_notices("opened " DB);
    ck_assert_uint_eq(world->state.incidents.items[0]->affected.n, 2);
}

TEST(a_cause_whose_own_dependency_is_stopped_gets_its_incident_at_once)
{
    HEALTHY_WORLD("units:\n"
                  "  service:a: {systemd: a, requires: service:b}\n"
                  "  service:b: {systemd: b, requires: " WEB "}\n"
                  "  " WEB ": {systemd: web, probes: {health: " HTTP "}}\n");

    world_set_phase(world, WEB, SERVICE_STOPPED);
    world_run(world, SECONDS(10));
    world_set_phase(world, "service:a", SERVICE_DEAD);
    world_set_phase(world, "service:b", SERVICE_DEAD);
    world_run(world, SECONDS(1));
    assert_notices("opened service:b");
    ck_assert_uint_eq(world->state.incidents.items[0]->affected.n, 1);
}

TEST(each_of_many_holds_ends_at_its_own_time)
{
    _cleanup_free_ char *manifest = crowd(20, "");
    HEALTHY_WORLD(manifest);
    Unit **units = world->model->units.items;

    /* The second hold on each unit takes the place of the first, and ends sooner. */
    for (unsigned i = 0; i < 20; i++)
        model_hold(world_model(world), units[i]->id, USEC_PER_DAY, NULL, &administrator);
    world_run(world, SECONDS(1));
    for (unsigned i = 20; i-- > 0;)
        model_hold(world_model(world), units[i]->id, SECONDS(100 * (i + 1)), NULL, &administrator);
    kill_all(world);

    for (unsigned ended = 1; ended <= 20; ended++) {
        world_run(world, SECONDS(100));
        ck_assert_uint_eq(world->state.holds.n, 20 - ended);
        for (unsigned i = 0; i < 20; i++)
            assert_repairs(world->model->units.items[i]->id, i < ended);
        if (ended == 10)
            world_crash(world, false);
    }
}

TEST(a_hold_outlasts_its_unit)
{
    HEALTHY_WORLD("units: {service:a: {systemd: a}, service:b: {systemd: b}}");

    model_hold(world_model(world), "service:a", 0, NULL, &administrator);
    world_reload(world, "units: {service:b: {systemd: b}}");
    ck_assert(state_hold(&world->state, "service:a"));
    ck_assert(!model_release(world_model(world), "service:a", NULL, &administrator));
    ck_assert_uint_eq(world->state.holds.n, 0);
}

TEST(windows_cover_the_units_they_name_and_no_others)
{
    const MaintenanceWindow windows[] = {{.units = STRV("service:0003", "service:0001")},
                                         {.units = STRV("service:0005")}};
    _cleanup_free_ char *manifest = crowd(6, "");
    HEALTHY_WORLD(manifest);

    for (size_t i = 0; i < ELEMENTSOF(windows); i++)
        VECTOR_PUSH(world->model->circumstances.open_windows, &windows[i]);
    model_tick(world_model(world));
    kill_all(world);
    for (unsigned i = 0; i < 6; i++)
        assert_repairs(world->model->units.items[i]->id, i % 2 == 0);
}

TEST(only_units_whose_device_is_present_are_desired)
{
    _cleanup_free_ char *manifest = crowd(6, ", desired: {device: {subsystem: usb}}");
    HEALTHY_WORLD(manifest);
    Conditions plugged = {.units_with_device =
                              STRV("service:0000", "service:0002", "service:0004")};

    model_set_conditions(world_model(world), &plugged);
    for (unsigned i = 0; i < 6; i++)
        ck_assert(world->model->units.items[i]->desired == (i % 2 == 0));
}
