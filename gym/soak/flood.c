/* A stranger who connects faster than the daemon can accept, without a break. */
#include <unistd.h>

#include "base/file.h"
#include "gym/soak/soak.h"

SCENARIO(shuts_out_no_other_user, .needs_root = true)
{
    instance_manifest("units: {service:a: {probes: {p: {file: /}}}}");
    instance_start();
    await_status("service:a", "running");

    for (int i = 0; i < 3; i++)
        if (fork() == 0)
            for (expect(setuid(61000) == 0);;)
                fd_close(soak_connect());

    expect(seteuid(61001) == 0);
    throughout(1, soak_ask("status", "{}") == 0);
}
