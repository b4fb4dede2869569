/* tests/sandbox/test-sandbox.c: a sandbox that is let go of. */
#include <poll.h>

#include "base/file.h"
#include "base/strv.h"
#include "sandbox/sandbox.h"
#include "tests/prober/rig.h"

TEST_LOOP(a_freed_sandbox_is_reaped_by_the_loop, 2)
{
    _cleanup_strv_ char **arguments =
        sandbox_arguments(&(SandboxOptions){.user = "nobody", .foreign = _i});
    _cleanup_free_ char *prober = built_program("planarian-prober");
    Rig *rig = rig_new(NULL);
    Sandbox *sandbox;
    int fds[2];

    ck_assert_int_eq(sandbox_start(rig->event, arguments, STRV(prober), NULL, NULL, fds, &sandbox),
                     0);
    ck_assert_int_eq(poll(&(struct pollfd){fds[1], POLLIN}, 1, -1), 1);
    ck_assert(has_children());
    sandbox_free(sandbox);
    rig_await_no_children(rig);
    fd_close(fds[0]);
    fd_close(fds[1]);
    rig_free(rig);
}
