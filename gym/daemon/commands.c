/* How the command line takes its words. */
#include <sys/socket.h>

#include "base/file.h"
#include "base/strv.h"
#include "gym/harness/instance.h"

SCENARIO(a_unit_answers_to_each_of_its_names)
{
    instance_manifest("units: {service:web: {systemd: nginx, probes: {p: {file: /}}}}");
    instance_start();
    await_status("service:web", "running");
    must("planarian hold web");

    STRV_FOREACH(command, STRV("status", "explain", "history", "journal show --unit", "probe run",
                               "probe run --manifest config/units.d/units.yaml"))
        STRV_FOREACH(name, STRV("service:web", "web", "nginx", "nginx.service"))
            expect_contains(must("planarian %s %s", *command, *name), "service:web");
    expect_text(must("planarian history ngnix"), "Nothing is recorded of ngnix.");
}

SCENARIO(help_and_version_run_nothing)
{
    expect_text(must("planarian hold --version"), must("planarian --version"));
    expect_text(must("planarian help probe run"), must("planarian probe run --help"));
    expect_contains(must("planarian help journal"), "journal verify");
    expect_text(must("planarian help"), must("planarian --help"));
    expect(run("planarian schema --home ''").status == 64);
}

SCENARIO(a_manifest_is_pushed_through_a_socket)
{
    static const char manifest[] = "units: {a: {probes: {p: {file: /}}}}";
    int ends[2];

    instance_start();
    expect(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    expect(fd_write_all(ends[0], manifest, strlen(manifest)) == 0);
    fd_close(ends[0]);
    must("bash -c 'planarian desired accept - --sequence 1 <&%d'", ends[1]);
    await_status("a", "running");
}

SCENARIO(doctor_finds_a_daemon_with_a_long_home)
{
    const char *home = xasprintf("%s/%0120d", gym_home(), 0);

    write_text(xasprintf("%s/config/planarian.yaml", home), "builtin_units: no\n");
    spawn("planariad --home %s", home);
    eventually(30, run("planarian status --home %s", home).status == 0);
    expect_contains(run("planarian doctor --home %s", home).out, "it is running");
}
