/* discover and the recipes, in a guest with real nginx, PostgreSQL, Redis and sshd. */
#include "gym/beds/nspawn.h"
#include "gym/beds/package.h"
#include "gym/manifest/examples.h"

#define MANIFEST "/etc/planarian/units.d/machine.yaml"
#define SERVERS "nginx postgresql redis-server ssh"
#define MACHINE_STATE                                                                \
    "systemctl show -p InvocationID 'nginx*' 'postgresql*' 'redis*' 'ssh*' | sort; " \
    "find /etc -printf '%%p %%T@\\n' | sha256sum"

static void boot_servers(bool packaged)
{
    nspawn_use_image(image_servers_root());
    if (packaged)
        package_stage();
    nspawn_write("/etc/nginx/conf.d/tls.conf",
                 "server { listen 443 ssl; include snippets/snakeoil.conf; return 502; }\n");
    nspawn_write(
        "/etc/systemd/system/plain.service",
        "[Service]\nExecStart=gym tool serve echo 7007\n[Install]\nWantedBy=multi-user.target\n");
    nspawn_write("/etc/systemd/system/broken.service",
                 "[Service]\nExecStart=false\n[Install]\nWantedBy=multi-user.target\n");
    must("truncate -s 64M data.img && mkfs.ext4 -q data.img && mkdir -p %1$s && mount -o loop "
         "data.img %1$s",
         nspawn_path("/srv/data"));
    nspawn_boot();
    if (packaged)
        nspawn_must("dpkg -i " PACKAGE_IN_GUEST);
    nspawn_must("mkdir -p /etc/planarian/units.d && systemctl -q enable --now plain broken " SERVERS
                " 2>&1");
    await_port(7007);
    eventually(60, nspawn_run("pg_isready").status == 0);
}

static char *postgresql_unit(void)
{
    return nspawn_must("pg_lsclusters -h | awk '{ print \"postgresql@\" $1 \"-\" $2 }'");
}

/* Those for nginx, PostgreSQL, Redis, sshd and backups. */
static void try_recipes(void)
{
    extract_examples(xasprintf("%s/docs/recipes.md", gym_source()));
    nspawn_must(
        "mkdir -p /var/backups/nightly && truncate -s 2M /var/backups/nightly/latest.tar.gz");
    for (int number = 1; number <= 5; number++) {
        nspawn_write("/recipe.yaml", "%s",
                     read_text(xasprintf("manifests/recipes.md-%d.yaml", number)));
        nspawn_must("planarian check /recipe.yaml && planarian probe run --manifest /recipe.yaml");
    }
}

static const char *outcome(const json_t *answer, const char *unit)
{
    return json_get_string(json_find(json_object_get(answer, "results"), "unit", unit), "outcome")
               ?: "none";
}

SCENARIO(discovered_probes_pass_and_notice_a_freeze, .needs_root = true,
         .prepare = image_prepare_servers, .seconds_max = 180)
{
    boot_servers(false);
    char *before = nspawn_must(MACHINE_STATE), *manifest = nspawn_must("planarian discover");
    expect_text(nspawn_must(MACHINE_STATE), before);
    nspawn_write(MANIFEST, "%s\n", manifest);

    expect_contains(manifest, "http: http://127.0.0.1:80/");
    expect_contains(manifest, "http: https://127.0.0.1:443/");
    expect_contains(manifest, "tcp: 127.0.0.1:7007");
    expect_contains(manifest, "filesystem: /srv/data");
    expect_contains(manifest, "since it has failed: broken.service");
    expect(!strstr(manifest, "systemd-") && !strstr(manifest, "dbus"));
    expect_text(nspawn_must("planarian check 2>&1 >/dev/null"), "");
    nspawn_must("planarian probe run --manifest " MANIFEST);
    expect_contains(nspawn_must("runuser -u alice -- planarian discover 2>&1"),
                    "only root can see");

    try_recipes();

    char *postgresql = postgresql_unit();
    const char *const frozen[] = {"nginx", postgresql, "redis-server", "ssh"};

    nspawn_must("systemctl kill -s STOP nginx %s redis-server ssh", postgresql);
    json_t *answer = nspawn_json("planarian probe run --json --manifest " MANIFEST);
    for (size_t i = 0; i < ELEMENTSOF(frozen); i++)
        expect_text(outcome(answer, xasprintf("service:%s", frozen[i])), "timeout");
    expect_text(outcome(answer, "service:plain"), "pass");
}

static char *invocation_of(const char *unit)
{
    return nspawn_must("systemctl show -p InvocationID --value %s", unit);
}

static void prepare_packaged(void)
{
    image_prepare_servers();
    package_build();
}

/* With the default tick and timeouts, so it takes minutes. */
SCENARIO(each_discovered_service_comes_back_from_a_freeze, .suite = SUITE_VM, .needs_root = true,
         .prepare = prepare_packaged, .seconds_max = 1200)
{
    boot_servers(true);
    nspawn_write("/etc/planarian/planarian.yaml", "overload: 100%%\nbuiltin_units: false\n");
    nspawn_must("planarian discover >" MANIFEST " && planarian reload");

    const char *const units[] = {"nginx", "redis-server", "ssh", postgresql_unit()};
    for (size_t i = 0; i < ELEMENTSOF(units); i++) {
        char *before = invocation_of(units[i]);

        eventually(60, nspawn_run("planarian status").status == 0);
        nspawn_must("systemctl kill -s STOP %s", units[i]);
        eventually(300, !streq(invocation_of(units[i]), before));
        eventually(60, nspawn_run("planarian probe run service:%s", units[i]).status == 0);
    }
    expect(json_array_size(json_object_get(nspawn_json("planarian incidents --all --json"),
                                           "incidents")) == ELEMENTSOF(units));
}
