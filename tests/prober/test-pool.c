/* tests/prober/test-pool.c: the pool with real workers in their sandboxes. */
#include <signal.h>
#include <sys/wait.h>

#include "base/strv.h"
#include "tests/prober/rig.h"

TEST(runs_a_command)
{
    Rig *rig = rig_new(NULL);
    Trial *trial = rig_add(rig, shell_spec("echo hello; echo world >&2"));

    pooled_probe_want_output(trial->probe, true);
    trial_run(trial);
    ck_assert_str_eq(trial->detail, "hello");
    ck_assert_str_eq(trial->output, "hello\nworld\n");
    ck_assert_int_eq(trial->outcome, OUTCOME_PASS);
    rig_free(rig);
}
