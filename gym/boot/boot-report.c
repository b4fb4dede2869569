/* The boot report's findings: the core and the chain in a private instance, the closure in a boot.
 */
#include "gym/beds/nspawn.h"
#include "gym/harness/instance.h"

static const char *check(const json_t *report, const char *name)
{
    return json_get_string(json_find(json_object_get(report, "checks"), "name", name), "result");
}

static const char *local_check(const char *name)
{
    return check(run_json("planarian boot-report --json"), name);
}

static const char *mutation(void)
{
    return json_get_string(run_json("planarian status --json"), "mutation");
}

SCENARIO(a_modified_core_changes_nothing)
{
    pid_t daemon = instance_start();

    expect(run("planarian boot-report").status == 0);
    expect_text(local_check("core"), "not configured");
    expect_text(local_check("closure"), "not configured");
    expect_text(local_check("build"), "ok");
    instance_stop(daemon);

    must("mkdir bin && cp '%s'/planaria[dn]* bin && openssl genpkey -algorithm ed25519 -out key && "
         "make -s -C '%s' sign-core SIGNING_KEY=$PWD/key sbindir=$PWD/bin pkgdatadir=$PWD",
         gym_build(), gym_build());
    setenv("PATH", xasprintf("%s/bin:%s", gym_home(), getenv("PATH")), true);
    instance_settings(
        xasprintf("boot: {signing_key: %s/planariad.pub, signature: %s/planariad.sig}\n",
                  gym_home(), gym_home()));
    instance_manifest("units:\n  service:a:\n    grace: 0\n    probes: {p: {file: %s/up}}\n"
                      "    repair: {command: [touch, %s/up]}\n",
                      gym_home(), gym_home());
    write_text("up", "up");
    daemon = instance_start();
    await_status("service:a", "running");
    expect_text(local_check("core"), "ok");
    instance_stop(daemon);

    must("echo >>bin/planariad && rm up");
    daemon = instance_start();
    expect(run("planarian boot-report").status == 65);
    expect_text(json_get_string(incident_on("core"), "kind"), "integrity");
    run("planarian acknowledge %lld", json_get_integer(incident_on("core"), "id"));
    eventually(30, incident_on("service:a"));
    throughout(1, streq(mutation(), "blocked") && streq(unit_status("service:a"), "failed"));
    instance_stop(daemon);

    must("truncate -s -1 bin/planariad");
    daemon = instance_start();
    expect(!incident_on("core"));
    await_status("service:a", "running");
    instance_stop(daemon);
}

SCENARIO(a_broken_chain_and_a_missing_closure_are_findings)
{
    instance_settings("boot: {closure: /no/such/list}\n");
    pid_t daemon = instance_start();

    eventually(30, incident_on("closure"));
    must("planarian hold --reason original && planarian release");
    instance_stop(daemon);

    must("sed -i s/original/tampered/ state/journal/journal");
    daemon = instance_start();
    expect_text(local_check("chain"), "failed");
    expect(run("planarian boot-report").status == 65);
    expect(
        json_find(json_object_get(run_json("planarian report"), "incidents"), "kind", "integrity"));
    instance_stop(daemon);
}

static void add_service(const char *name, const char *order, const char *program)
{
    nspawn_write(xasprintf("/etc/systemd/system/%s.service", name),
                 "[Unit]\n%s\n[Service]\nType=exec\nExecStartPre=sleep 0.1\nExecStart=%s infinity\n"
                 "ExecStartPost=sleep 0.1\n[Install]\nWantedBy=multi-user.target\n",
                 order, program);
}

static char *open_findings(void)
{
    return nspawn_must("planarian incidents --json | grep -oP '\"target\": ?\"\\K[^\"]*' | "
                       "sort -u | xargs");
}

/* A system in the store that holds a copy of early.service. */
static char *add_nix_system(const char *name)
{
    nspawn_write("/system/bin/switch-to-configuration", "# %s\n", name);
    nspawn_must("systemctl cat early >/system/early.service");
    return nspawn_must("nix-store --add /system");
}

NSPAWN_SCENARIO(a_nix_switch_before_the_first_look_is_no_finding)
{
    add_service("early", "Before=systemd-user-sessions.service", "sleep");
    nspawn_write("/etc/nix/nix.conf", "build-users-group =\nsubstituters =\n");
    nspawn_write("/etc/closure", "/usr\n");
    nspawn_write("/etc/planarian/planarian.yaml",
                 "tick: 200ms\nbuiltin_units: false\njournal: {size: 256KiB}\n"
                 "generations: {backend: nix}\nboot: {closure: /etc/closure}\n");
    must("chroot %s systemctl --quiet enable early", nspawn_path("/"));
    nspawn_boot();

    char *booted = add_nix_system("booted"), *current = add_nix_system("current");
    nspawn_must("ln -s %1$s /run/booted-system && ln -s %2$s /run/current-system && "
                "ln -sf %2$s/early.service /etc/systemd/system && systemctl start planariad",
                booted, current);
    eventually(30, strstr(nspawn_must("planarian journal show"), "BootReport"));
    expect_text(check(nspawn_json("planarian boot-report --json"), "closure"), "ok");
}

NSPAWN_SCENARIO(what_ran_early_undeclared_is_a_finding)
{
    add_service("declared", "Before=planarian-ready.target", "/opt/early");
    add_service("stray", "After=planariad.service\nBefore=planarian-ready.target", "sleep");
    add_service("later", "After=systemd-user-sessions.service", "/opt/later");
    nspawn_write("/etc/closure", "/usr\n/etc/systemd/system/declared.service\n");
    nspawn_write("/etc/planarian/planarian.yaml",
                 "tick: 200ms\nbuiltin_units: false\njournal: {size: 256KiB}\n"
                 "boot: {closure: /etc/closure}\n");
    must("chroot %s sh -c 'cp /bin/sleep /opt/early && cp /bin/sleep /opt/later && "
         "systemctl --quiet enable planariad declared stray later'",
         nspawn_path("/"));
    nspawn_boot();

    eventually(30, strstr(nspawn_must("planarian journal show"), "BootReport"));
    expect_text(open_findings(), "process:/opt/early unit:stray.service");
    expect(nspawn_run("planarian boot-report").status == 65);
    json_t *status = nspawn_json("planarian status --json");
    expect_text(json_get_string(status, "integrity"), "failed");
    expect_text(json_get_string(status, "mutation"), "allowed");

    json_t *findings = json_object_get(nspawn_json("planarian boot-report --json"), "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        nspawn_must("planarian acknowledge %lld",
                    json_get_integer(json_array_get(findings, i), "incident"));
    nspawn_must("systemctl restart planariad");
    expect(count_text(nspawn_must("planarian boot-report"), "(acknowledged)") == 2);
    expect_text(open_findings(), "");
}
