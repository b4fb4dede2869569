/* Accepting a generation that was put in place by other means. */
#include "gym/changes/bed.h"

SCENARIO(an_accepted_generation_is_the_one_that_a_revert_returns_to)
{
    gate_steps();
    pid_t daemon = generations_start(NULL, NULL);

    expect(run("planarian generations accept good/activate").status == 64);
    expect(run("planarian generations accept absent").status != 0);
    must("planarian generations accept good");
    expect_text(generation_marked("accepted_baseline"), "good");
    expect_text(generation_marked("current"), "good");
    expect_text(read_text("activations"), "");

    hold_step("activate");
    must("planarian apply --no-wait bad");
    await_step("activate");
    expect_contains(run("planarian generations accept base").err, "is under way");
    expect_contains(must("planarian generations | grep /bad"), "candidate");
    release_step("activate");
    await_state("Reverted");
    expect_text(read_text("live"), "good\n");
    instance_stop(daemon);
}
