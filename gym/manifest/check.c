/* planarian check, as an administrator meets it. */
#include <unistd.h>

#include "base/strv.h"
#include "gym/harness/instance.h"

#define WEB(edge)                                                                          \
    "units:\n"                                                                             \
    "  service:web:\n"                                                                     \
    "    " edge "\n"                                                                       \
    "    probes:\n"                                                                        \
    "      health: {http: 'http://127.0.0.1:8080/', establishes: [service:external:db]}\n" \
    "  service:external:db:\n"                                                             \
    "    probes:\n"                                                                        \
    "      reach: {tcp: 127.0.0.1:5432}\n"

static char *refusal(void)
{
    Run result = run("planarian check");

    expectf(result.status == 78, "status %d: %s", result.status, result.err);
    return result.err;
}

SCENARIO(a_weak_edge_to_an_external_dependency_is_rejected)
{
    write_text("config/units.d/web.yaml", WEB("suspects: {service:external:db: 0.5}"));
    expect_contains(refusal(), "web.yaml:3:16: a confidence of 0.5");
    write_text("config/units.d/web.yaml", WEB("description: No edge at all"));
    expect_contains(refusal(), "web.yaml:5:62: this readiness probe establishes");

    write_text("config/units.d/web.yaml", WEB("suspects: {service:external:db: 0.7}"));
    must("planarian check");
    write_text("config/units.d/web.yaml", WEB("requires: service:external:db"));
    expect_contains(must("planarian check config/units.d/web.yaml"), "2 units, 2 probes");
}

SCENARIO(every_mistake_is_listed_in_one_run)
{
    write_text("config/planarian.yaml", "tik: 1s\n");
    write_text("config/units.d/a.yaml", "units:\n  web: {probes: {p: {htp: http://a}}}\n");
    write_text("config/units.d/b.yaml",
               "units:\n  web: {systemd: b}\n  job: {probes: {p: {command: [/absent]}}}\n");

    char *listed = refusal();
    expect(count_text(listed, "\n") == 4);
    expect_contains(listed, "planarian.yaml:1:1: unknown key \"tik\"; did you mean \"tick\"?");
    expect_contains(listed, "a.yaml:2:22: unknown key \"htp\"; did you mean \"http\"?");
    expect_contains(listed, xasprintf("b.yaml:2:3: duplicate unit web, first defined at "
                                      "%s/config/units.d/a.yaml:2:3",
                                      gym_home()));
    expect_contains(listed, "b.yaml:3:31: \"command\" runs /absent, which does not exist");

    json_t *result = run_json("planarian check --json");
    expect(!json_get_boolean(result, "valid"));
    expect(json_array_size(json_object_get(result, "mistakes")) == 4);
    must("planarian check --portable config/units.d/b.yaml");
    must("iconv -t UTF-16 config/units.d/b.yaml | planarian check --portable /dev/stdin");
    expect_contains(run("planarian check absent.yaml").err, "absent.yaml:1:1: cannot be read");
}

SCENARIO(root_refuses_what_another_user_can_write, .needs_root = true)
{
    static const char *const changes[][3] = {
        {"chmod o+w config/units.d/a.yaml", "chmod o-w config/units.d/a.yaml",
         "a.yaml is writable"},
        {"chmod g+w config/planarian.yaml", "chmod g-w config/planarian.yaml", "by its group"},
        {"chown 1 config/units.d/a.yaml", "chown 0 config/units.d/a.yaml", "owned by uid 1"},
        {"chmod 1777 config/units.d", "chmod 0755 config/units.d", "units.d is writable"},
        {"chmod 777 config", "chmod 755 config", "config is writable"},
        {"chown 1 .", "chown 0 .", "owned by uid 1"},
        {"chmod -t common", "chmod +t common", "common is writable"},
        {"chown -h 1 common/link", "chown -h 0 common/link", "link is owned"},
    };

    write_text("config/planarian.yaml", "tick: 1s\n");
    write_text("config/units.d/a.yaml", "units: {a: {systemd: a}}\n");
    write_text("common/b.yaml", "units: {b: {systemd: b}}\n");
    must("chmod 1777 common && ln -s b.yaml common/link && "
         "ln -s ../../common/link config/units.d/b.yaml && planarian check");

    for (size_t i = 0; i < ELEMENTSOF(changes); i++) {
        must("%s", changes[i][0]);
        expect_contains(refusal(), changes[i][2]);
        must("%s && planarian check", changes[i][1]);
    }
}

static void write_repair(const char *scope, const char *command)
{
    must("echo \"units: {a: {systemd: a, scope: %s, repair: {command: %s}}}\" "
         ">config/units.d/a.yaml",
         scope, command);
}

SCENARIO(the_script_of_another_user_is_a_mistake, .needs_root = true)
{
    static const char *const repairs[][2] = {
        {"[$PWD/theirs]", "theirs is owned by uid 1"},
        {"[/bin/sh, $PWD/theirs]", "theirs is owned by uid 1"},
        {"$PWD/ours && exec $PWD/theirs now", "theirs is owned by uid 1"},
        {"$PWD/common/absent || true", "another user could create it"},
        {"[$PWD/ours, $PWD/theirs]"},
        {"su daemon -c 'cd /; $PWD/theirs'"},
    };

    write_text("ours", "#!/bin/sh\n");
    must("cp ours theirs && chown 1 theirs && mkdir -p config/units.d && mkdir -m 1777 common");
    for (size_t i = 0; i < ELEMENTSOF(repairs); i++) {
        write_repair("system", repairs[i][0]);
        if (repairs[i][1])
            expect_contains(refusal(), repairs[i][1]);
        else
            must("planarian check");
    }
    write_repair("user", repairs[0][0]);
    must("planarian check");

    STRV_FOREACH(key, STRV("notify: {command", "gc: {command", "generations: {build")) {
        write_text("config/planarian.yaml", "%s: %s/theirs}\n", *key, gym_home());
        expect_contains(refusal(), "theirs is owned by uid 1");
    }
}

SCENARIO(root_runs_no_script_of_another_user, .needs_root = true)
{
    write_text("script", "#!/bin/sh\ntouch %s/ran\n", gym_home());
    write_text("config/planarian.yaml",
               "builtin_units: no\nnotify: {command: %1$s/script}\ngc: {command: %1$s/script}\n",
               gym_home());
    instance_manifest("units: {a: {repair: {command: %1$s/script}, probes: {p: {file: %1$s/absent, "
                      "fail_after: 1}}}}",
                      gym_home());
    must("chown 1 script");
    instance_start();

    eventually(30, strstr(run("planarian status").out, "not getting through"));
    expect_contains(run("planarian repair a").out, "script is owned by uid 1");
    expect_contains(run("planarian gc").err, "script is owned by uid 1");
    expect(access("ran", F_OK) < 0);
    must("chown 0 script && planarian repair a && test -e ran");
}

SCENARIO(no_user_leads_root_to_a_secret, .needs_root = true)
{
    write_text("roots", "hunter2\n");
    write_text("config/units.d/a.yaml",
               "units: {a: {probes: {p: {http: 'http://127.0.0.1/', token_file: %s/app/token}}}}\n",
               gym_home());
    must("mkdir app && cp roots app/token && cp roots app/own && chown 1 app app/own");
    must("planarian check");
    must("ln -sf own app/token && planarian check");
    must("ln -sf ../roots app/token");
    expect_contains(refusal(), "could point at any file");
    must("chown 0 app && planarian check");
}

SCENARIO(roots_own_links_lead_to_a_secret, .needs_root = true)
{
    write_text("real/app/token", "hunter2\n");
    write_text("config/units.d/a.yaml",
               "units: {a: {probes: {p: {http: 'http://127.0.0.1/', "
               "token_file: %s/alias/app/token}}}}\n",
               gym_home());
    must("ln -s config/../real alias && chmod 660 real/app/token && planarian check");
    must("chown 1 real/app && planarian check");
    must("mv real/app/token roots && ln -s ../../roots real/app/token");
    expect_contains(refusal(), "could point at any file");
}

/* As Debian leaves it wherever /etc/staff-group-for-usr-local exists. */
SCENARIO(the_group_that_owns_usr_local_is_trusted_there, .needs_root = true)
{
    static const char *const changes[][2] = {
        {"chmod o+w local/bin", "chmod o-w local/bin"},
        {"chgrp 51 local/bin", "chgrp 50 local/bin"},
        {"chmod g-w local", "chmod g+w local"},
        {"mv local/bin bin && ln -s $PWD/bin local/bin", "rm local/bin && mv bin local/bin"},
    };

    write_text("local/bin/page", "#!/bin/sh\n");
    write_text("config/planarian.yaml", "notify: {command: [/usr/local/bin/page]}\n");
    must("chgrp -R 50 local && chmod 2775 local local/bin && mount --bind local /usr/local");
    must("planarian check");
    for (size_t i = 0; i < ELEMENTSOF(changes); i++) {
        must("%s", changes[i][0]);
        expect_contains(refusal(), "bin is writable");
        must("%s && planarian check", changes[i][1]);
    }
}
