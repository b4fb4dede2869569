/* The daemon itself runs short: of descriptors, and of room for its agents' results. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "gym/journal/app.h"

SCENARIO(a_client_waits_out_a_lack_of_descriptors)
{
    pid_t daemon = start_app("touch up");
    struct rlimit usual;

    expect(prlimit(daemon, RLIMIT_NOFILE, NULL, &usual) == 0);
    expect(prlimit(daemon, RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}, NULL) == 0);
    pid_t client = spawn("planarian sessions");
    throughout(1, waitpid(client, NULL, WNOHANG) == 0);

    expect(prlimit(daemon, RLIMIT_NOFILE, &usual, NULL) == 0);
    expect(finish(client, 0) == 0);
    await_status("service:app", "running");
    expect(repairs() == 0);
    instance_stop(daemon);
}

SCENARIO(a_repair_runs_though_its_result_cannot_be_kept, .needs_root = true)
{
    pid_t daemon = start_app("echo out of ideas >&2; exit 3");

    must("mkdir -p run/agents && mount -t tmpfs -o ro tmpfs run/agents");
    expect_contains(run("planarian repair service:app 2>&1").out, "out of ideas");
    expect(repairs() == 1);
    instance_stop(daemon);
}
