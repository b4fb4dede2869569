/* gym/sandbox/surroundings.c: the sandbox where it is granted less, or cannot be had at all. */
#include "gym/harness/instance.h"
#include "gym/sandbox/kernel.h"

#define AS_NOBODY "setpriv --reuid nobody --regid nogroup --clear-groups "
#define WITHOUT_NAMESPACES "setpriv --bounding-set -sys_admin "

static void copy_programs(const char *mode)
{
    must("mkdir -m %s bin && cd %s && cp planarian planarian-prober planarian-sandbox %s/bin", mode,
         gym_build(), gym_home());
}

static const char *finding(const char *launcher, const char *name)
{
    json_t *checks =
        json_object_get(run_json("%s bin/planarian doctor --json", launcher), "checks");

    return json_get_string(json_find(checks, "name", name), "state");
}

/* The promises that hold wherever there is Landlock. */
static void check_confined(const char *launcher)
{
    must("mkdir -p -m 777 /run/open");
    write_text("probes.yaml", "units:\n"
                              "  service:a:\n"
                              "    probes:\n"
                              "      user: {command: 'test $(id -u) != 0 && grep \"CapEff:.0*$\" "
                              "/proc/self/status', timeout: 20s}\n"
                              "      write: {command: '! touch /run/open/file', timeout: 20s}\n"
                              "      network: {command: [bash, -c, '! : >/dev/tcp/127.0.0.1/9'], "
                              "expect: denied, timeout: 20s}\n"
                              "      orphan: {command: '(setsid sleep 1000 &)', timeout: 20s}\n"
                              "      typed: {file: /, timeout: 20s}\n");
    must("%s bin/planarian probe run --manifest probes.yaml", launcher);
    expect(run("pgrep -x sleep").status == 1);
}

SCENARIO(probes_are_confined_without_root_or_namespaces, .needs_root = true)
{
    copy_programs("755");
    if (landlock_version() < 0)
        skip("this kernel has no Landlock");

    expect_text(finding("", "landlock"), "ok");
    check_confined(AS_NOBODY);
    expect_text(finding(AS_NOBODY, "user"), "missing");
    check_confined(WITHOUT_NAMESPACES);
    expect_text(finding(WITHOUT_NAMESPACES, "mount-namespace"), "missing");
    expect_text(finding("", "mount-namespace"), "ok");
}

SCENARIO(no_probe_runs_unless_it_can_leave_root, .needs_root = true)
{
    copy_programs("700");
    expect_text(finding("", "probe"), "ok");

    write_text("probes.yaml", "units: {service:a: {probes: {p: {command: 'true', timeout: 20s}}}}");
    Run stuck =
        run("setpriv --bounding-set -setuid bin/planarian probe run --manifest probes.yaml");
    expect(stuck.status == 3);
    expect_contains(stuck.out, "CAP_SETUID");

    instance_settings("sandbox: {user: no-such-user}");
    Run missing = run("planarian doctor");
    expect(missing.status == 2);
    expect_contains(missing.out, "useradd");
    expect_contains(run("timeout 5 planariad").err, "useradd");

    instance_settings("sandbox: {user: root}");
    expect(run("planarian doctor").status == 2);
}

SCENARIO(the_helper_runs_nothing_as_an_identity_that_it_cannot_take, .needs_root = true)
{
    static const char *const refusals[][3] = {
        {"", "--uid=0", "never runs as root"},
        {"", "--uid=4294967295", "is not a uid"},
        {"", "--uid=54321", "no user has the uid 54321"},
        {"", "--user=nobody --group=no-such-group", "group no-such-group does not exist"},
        {"", "", "planariad runs this program"},
        {AS_NOBODY, "--uid=1", "only root can"},
        {"setpriv --bounding-set -setgid", "--user=nobody", "CAP_SETGID"},
    };

    copy_programs("755");
    expect_text(must("bin/planarian-sandbox --user=nobody /bin/echo ran"), "ran");
    for (size_t i = 0; i < ELEMENTSOF(refusals); i++) {
        Run refused =
            run("%s bin/planarian-sandbox %s /bin/echo ran", refusals[i][0], refusals[i][1]);

        expect(refused.status != 0 && !*refused.out);
        expect_contains(refused.err, refusals[i][2]);
    }
    expect_contains(run("bin/planarian-prober").err, "never as root");
}
