/* What a change in the set of units forgets, and what it leaves alone. */
#include "core/targets.h"
#include "tests/model/story.h"

TEST_LOOP(a_storage_incident_outlasts_a_reload_and_a_restart, 2)
{
    HEALTHY_WORLD(WEB_WITH(""));

    sink_raise(world_model(world)->sink, INCIDENT_STORAGE, STORAGE_TARGET, "NoSpace");
    world_run(world, SECONDS(2));
    if (_i == 0)
        world_reload(world, WEB_WITH(""));
    else
        world_crash(world, false);
    world_run(world, SECONDS(2));
    ck_assert(state_unit(&world->state, STORAGE_TARGET)->incident);
}
