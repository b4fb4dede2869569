/* One story a test: how notices reach a channel that is down, slow or refuses them. */
#include "base/log.h"
#include "tests/model/story.h"
#include "tests/store/quiet.h"

TEST(notices_wait_for_a_channel_across_reloads_and_restarts)
{
    HEALTHY_WORLD(WEB_WITH(""));

    world->notices_fail = true;
    afflict(world, WEB, SICK, 60);
    world_reload(world, WEB_WITH(""));
    world_run(world, SECONDS(60));
    world_crash(world, false);
    world->notices_fail = false;
    world_run(world, SECONDS(600));
    assert_notices("opened " WEB ", resolved " WEB);
}

TEST_LOOP(notices_that_are_refused_hold_up_no_others_and_are_kept, 2)
{
    HEALTHY_WORLD(WEB_WITH("") DB_UNIT);

    world->notice_timeout = SECONDS(3 * _i);
    world->refused_notices = WEB;
    afflict(world, WEB, SICK, 60);
    afflict(world, DB, BROKEN, 60);
    afflict(world, DB, WELL, 600);
    assert_notices("opened " DB ", resolved " DB);
    ck_assert_uint_eq(world->state.notices.n, 2);

    world->refused_notices = NULL;
    world_run(world, SECONDS(301));
    assert_notices("opened " DB ", resolved " DB ", opened " WEB ", resolved " WEB);
}

TEST(a_prompt_refusal_holds_up_not_even_the_same_units_notices)
{
    HEALTHY_WORLD(WEB_WITH(""));

    world->refused_notices = "opened";
    afflict(world, WEB, SICK, 120);
    assert_notices("resolved " WEB);
}

/* The outage may end while a later notice is on its way. */
TEST_LOOP(a_channel_that_times_out_gets_a_units_notices_in_order, 20)
{
    HEALTHY_WORLD(WEB_WITH(""));

    world->notices_fail = true;
    world->notice_timeout = SECONDS(10);
    afflict(world, WEB, SICK, 60 + 5 * _i);
    world->notices_fail = false;
    world_run(world, SECONDS(400));
    assert_notices("opened " WEB ", resolved " WEB);
}

/* The outage ends at another point between two attempts each time. */
TEST_LOOP(a_long_outage_of_the_channel_keeps_the_order, 10)
{
    HEALTHY_WORLD("units:\n" DB_UNIT);

    world->notices_fail = true;
    afflict(world, DB, BROKEN, 1000 + 31 * _i);
    if (_i % 2)
        afflict(world, DB, WELL, 1000);
    world->notices_fail = false;
    afflict(world, DB, WELL, 400);
    assert_notices("opened " DB ", resolved " DB);
}

TEST(a_notice_that_is_given_up_is_logged)
{
    log_to_file();
    log_set_threshold(LOG_WARNING);
    HEALTHY_WORLD(WEB_WITH(", repair: none"));

    world->notices_fail = true;
    afflict(world, WEB, SICK, 60);
    world_suspend(world, 8 * USEC_PER_DAY);
    world_run(world, SECONDS(1));
    ck_assert_uint_eq(world->state.notices.n, 0);
    ck_assert_uint_eq(logged_lines("could not be delivered"), 1);
}
