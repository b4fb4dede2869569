/* When probes run, and how many results of which kind it takes to open or heal an incident. */
#include "tests/model/world.h"

#define WEB "service:web"
#define WEB_PROBED(keys) \
    "units: {service:web: {probes: {p: {tcp: 'web:1', timeout: 0.1, " keys "}}}}"

static World *healthy_world(const char *manifest)
{
    World *world = world_new(1, manifest);

    world_run(world, SECONDS(0.5)); /* Or a step of a second would end as a probe begins. */
    return world;
}

/* Lets the probe run once with that ailment, and returns how many seconds it was in coming. */
static unsigned next_result(World *world, Ailment ailment)
{
    Service *web = world_service(world, WEB);
    unsigned seconds = 0;

    web->ailment = ailment;
    for (unsigned asked = web->asked; web->asked == asked; seconds++)
        world_run(world, SECONDS(1));
    return seconds;
}

static bool has_open_incident(World *world)
{
    return unit_open_incident(world_unit(world, WEB));
}

TEST_LOOP(unknowns_back_off_and_the_third_opens_a_diagnostic_incident, 2)
{
    static const unsigned waits[] = {5, 10, 20, 20};
    _cleanup_(world_freep) World *world = healthy_world(WEB_PROBED("per: 5s"));
    Ailment ailment = _i == 0 ? SILENT : UNASKABLE;

    next_result(world, ailment);
    for (size_t seen = 1; seen <= ELEMENTSOF(waits); seen++) {
        ck_assert_int_eq(world_unit(world, WEB)->status, STATUS_UNKNOWN);
        ck_assert(has_open_incident(world) == (seen >= 3));
        ck_assert_uint_eq(next_result(world, ailment), waits[seen - 1]);
    }
    ck_assert_int_eq(world->state.incidents.items[0]->type, INCIDENT_DIAGNOSTIC);

    next_result(world, WELL);
    ck_assert_uint_eq(next_result(world, WELL), 5);
}

/* A result is a pass (.), a failure (X) or a timeout (?); an incident is open (O) after it or not.
 */
static const struct {
    const char *manifest, *results, *open;
} thresholds[] = {
    {WEB_PROBED(""), "X.X.XX.", "-----O-"},
    {WEB_PROBED(""), "X??X.", "---O-"},
    {WEB_PROBED("fail_after: 1"), "X.", "O-"},
    {WEB_PROBED("fail_after: 3/5"), "X..X.X.X", "-------O"},
    {WEB_PROBED("pass_after: 3"), "XX..X...", "-OOOOOO-"},
};

TEST_LOOP(incidents_open_and_heal_at_their_thresholds, ELEMENTSOF(thresholds))
{
    _cleanup_(world_freep) World *world = healthy_world(thresholds[_i].manifest);
    char open[16] = "";

    for (const char *result = thresholds[_i].results; *result; result++) {
        next_result(world, *result == '.' ? WELL : *result == 'X' ? BROKEN : SILENT);
        open[result - thresholds[_i].results] = has_open_incident(world) ? 'O' : '-';
    }
    ck_assert_str_eq(open, thresholds[_i].open);
}

TEST(a_probe_that_wakes_hardware_slows_down_on_battery)
{
    _cleanup_(world_freep) World *world = healthy_world(WEB_PROBED("wakes_hardware: yes"));

    next_result(world, WELL);
    ck_assert_uint_eq(next_result(world, WELL), 60);
    model_set_conditions(world_model(world), &(Conditions){.on_battery = true});
    ck_assert_uint_eq(next_result(world, WELL), 300);
    model_set_conditions(world_model(world), &(Conditions){0});
    ck_assert_uint_eq(next_result(world, WELL), 60);
}

#define SUSPECTING(confidence)                                             \
    "units:\n  service:db: {probes: {p: {tcp: 'db:1'}}}\n  service:web:\n" \
    "    {systemd: web, suspects: {service:db: " confidence "}, probes: {p: {tcp: 'web:1'}}}\n"

TEST_LOOP(a_suspect_takes_the_blame_from_a_confidence_of_seven_tenths, 2)
{
    _cleanup_(world_freep) World *world =
        healthy_world(_i == 0 ? SUSPECTING("0.69") : SUSPECTING("0.7"));

    world_service(world, "service:db")->ailment = BROKEN;
    world_service(world, WEB)->ailment = SICK;
    world_run(world, SECONDS(120));
    ck_assert_uint_eq(world_service(world, WEB)->repairs.n, _i == 0);
    ck_assert_uint_eq(world_unit(world, "service:db")->state->incident->affected.n, _i == 1);
}
