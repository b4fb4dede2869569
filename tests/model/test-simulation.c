/* Random machines through random faults. The world checks each repair as it is ordered. */
#include <inttypes.h>

#include "tests/model/seeds.h"
#include "tests/model/world.h"

enum {
    UNITS = 7,
    STEPS = 120,
    BATCHES = 8,
    RUNS_PER_BATCH = 12
};

static char *random_manifest(Random *random)
{
    Buffer text = {0};

    buffer_printf(&text, "units:\n  service:external:0: {probes: {p: {tcp: 'db:1'}}}\n");
    for (int i = 1; i < UNITS; i++) {
        bool systemd = random_chance(random, 70);
        const char *separator = "";

        buffer_printf(&text, "  service:%d:\n    %s\n    requires: [", i,
                      systemd ? "systemd: x.service" : "repair: [{command: [/bin/true]}]");
        for (int j = 0; j < i; j++)
            if (random_chance(random, 25))
                buffer_printf(&text, "%sservice:%s%d", TAKE(separator, ", "),
                              j == 0 ? "external:" : "", j);
        buffer_printf(&text, "]\n    budget: {repairs: %d, window: 5min}\n",
                      1 + (int)random_below(random, 4));
        buffer_printf(&text, "    grace: %d\n    cooling: 30s\n",
                      (int)random_below(random, 3) * 10);
        buffer_printf(&text, "    repair_starting: %s\n", random_chance(random, 50) ? "yes" : "no");
        buffer_printf(&text, "    probes: {p: {tcp: 'host:1', per: %d, ",
                      1 + (int)random_below(random, 20));
        buffer_printf(&text, "fail_after: %d}}\n", 1 + (int)random_below(random, 3));
    }
    return buffer_take(&text);
}

static void meddle(World *world, Unit *unit)
{
    Random *random = &world->random;
    Model *model = world_model(world);
    usec_t duration = SECONDS(random_below(random, 100));

    switch (random_below(random, 7)) {
    case 0:
        model_hold(model, random_chance(random, 80) ? unit->id : NULL, duration, NULL,
                   &administrator);
        break;
    case 1:
        model_release(model, unit->id, NULL, &administrator);
        break;
    case 2:
        model_suppress(model, unit, duration, false, NULL, &administrator);
        break;
    case 3:
        model_lift(model, unit->id, NULL, &administrator);
        break;
    case 4:
        world_clear(world, unit->id);
        break;
    case 5:
        world_repair_by_hand(world, unit->id);
        break;
    default:
        if (unit->config->systemd)
            world_set_phase(world, unit->id,
                            random_chance(random, 50) ? SERVICE_STOPPED : SERVICE_ACTIVE);
    }
}

static void shake_the_machine(World *world, const char *manifest)
{
    Random *random = &world->random;

    switch (random_below(random, 9)) {
    case 0:
        world_crash(world, random_chance(random, 30));
        break;
    case 1: /* The power goes in the middle of a write or a compaction. */
        fake_disk_fail(world->disk, random_below(random, 12), UINT64_MAX, -EIO);
        store_compact(world->store);
        store_flush(world->store);
        world_crash(world, true);
        break;
    case 2:
        store_compact(world->store);
        store_flush(world->store);
        break;
    case 3: /* A sleep that is never recorded would count as time awake after a crash. */
        fake_disk_fail(world->disk, 0, 0, 0);
        world_suspend(world, SECONDS(1 + random_below(random, 1000)));
        break;
    case 4:
        world_reload(world, manifest);
        break;
    case 5:
        world->overloaded = random_chance(random, 30);
        break;
    case 6: /* The disk fails for some writes, and the daemon lives on. */
        fake_disk_fail(world->disk, random_below(random, 4), random_below(random, 12), -EIO);
        break;
    case 7:
        world->refused_notices = random_chance(random, 50) ? "opened" : NULL;
        break;
    default:
        world->notices_fail = random_chance(random, 30);
    }
}

static void take_a_step(World *world, const char *manifest)
{
    Random *random = &world->random;
    Unit *unit = world->model->units.items[random_below(random, UNITS)];
    uint64_t roll = random_below(random, 100);

    if (roll < 25)
        world_service(world, unit->id)->ailment = random_below(random, AILMENT_COUNT);
    else if (roll < 60)
        world_service(world, unit->id)->ailment = WELL;
    else if (roll < 70 && unit->config->systemd)
        world_set_phase(world, unit->id,
                        random_chance(random, 80) ? SERVICE_DEAD : SERVICE_PULLED_DOWN);
    else if (roll < 85)
        meddle(world, unit);
    else
        shake_the_machine(world, manifest);
    world_run(world, random_chance(random, 30) ? 1 + random_below(random, 50000)
                                               : SECONDS(1 + random_below(random, 40)));
}

/* What a restart would mend is left for the daemon. */
static void stop_the_faults(World *world)
{
    world->overloaded = world->notices_fail = false;
    world->refused_notices = NULL;
    fake_disk_fail(world->disk, 0, 0, 0);
    model_release(world_model(world), NULL, NULL, &administrator);
    VECTOR_FOREACH(each, world->model->units) {
        const Unit *unit = *each;
        Service *service = world_service(world, unit->id);

        if (unit->config->external || (service->ailment != SICK && service->ailment != HUNG))
            service->ailment = WELL;
        model_release(world->model, unit->id, NULL, &administrator);
        model_lift(world->model, unit->id, NULL, &administrator);
        world_clear(world, unit->id);
    }
}

/* A unit may stay down only if a person stopped it or has been asked to help, and then they do. */
static void help_where_asked(World *world)
{
    VECTOR_FOREACH(each, world->model->units) {
        const Unit *unit = *each;
        const Incident *incident = unit_open_incident(unit);

        if (unit->status == STATUS_RUNNING || unit_cause(unit))
            continue;
        if (unit->status != STATUS_STOPPED &&
            !(incident && verdicts[unit->verdict].class == VERDICT_WITHHELD))
            ck_abort_msg("seed %" PRIu64 ": %s is %s (%s), and nobody knows", world->seed, unit->id,
                         status_names[unit->status], verdicts[unit->verdict].name);
        world_repair_by_hand(world, unit->id);
    }
}

static bool all_is_well(const World *world)
{
    VECTOR_FOREACH(unit, world->model->units)
        if ((*unit)->status != STATUS_RUNNING)
            return false;
    return world->state.incidents.n == 0 && world->state.notices.n == 0 &&
           world->state.agents.n == 0;
}

static size_t simulate(uint64_t seed)
{
    _cleanup_free_ char *manifest = random_manifest(&(Random){~seed});
    _cleanup_(world_freep) World *world = world_new(seed, manifest);
    size_t repairs = 0;

    world_run(world, SECONDS(5));
    for (int step = 0; step < STEPS; step++)
        take_a_step(world, manifest);

    stop_the_faults(world);
    for (int round = 0; round == 0 || (round <= UNITS && !all_is_well(world)); round++) {
        world_run(world, 20 * USEC_PER_MINUTE);
        help_where_asked(world);
    }
    ck_assert_msg(all_is_well(world), "seed %" PRIu64 ": it does not heal", seed);

    uint64_t seq = world->state.seq;
    world_run(world, 5 * USEC_PER_MINUTE);
    ck_assert_msg(world->state.seq == seq, "seed %" PRIu64 ": a healthy machine writes", seed);

    VECTOR_FOREACH(unit, world->model->units)
        repairs += world_service(world, (*unit)->id)->repairs.n;
    return repairs;
}

TEST_LOOP(keeps_its_promises_through_random_faults, BATCHES)
{
    Seeds seeds = seeds_choose(BATCHES * RUNS_PER_BATCH);
    uint64_t repairs = 0;

    for (uint64_t run = _i; run < seeds.count; run += BATCHES)
        repairs += simulate(seeds.first + run);
    ck_assert(repairs > 0 || seeds.count < BATCHES * RUNS_PER_BATCH);
}
