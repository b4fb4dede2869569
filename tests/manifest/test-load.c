/* What a valid configuration loads as. */
#include <pthread.h>

#include "base/parse.h"
#include "base/strv.h"
#include "core/manifest/target.h"
#include "tests/manifest/loading.h"

#define BARE "builtin_units: false"
#define assert_list(list, ...) ck_assert(strv_equal(list, STRV(__VA_ARGS__)))

static const ProbeConfig *probe_of(const Config *config, const char *id, size_t index)
{
    const UnitConfig *unit = config_find_unit(config, id);

    ck_assert(unit && index < unit->probes.n);
    return &unit->probes.items[index];
}

TEST(an_empty_instance_has_the_defaults)
{
    _cleanup_config_ Config *config = must_config(NULL, NULL);
    const Settings *settings = &config->settings;

    ck_assert_uint_eq(settings->tick, 5 * USEC_PER_SEC);
    ck_assert_uint_eq(settings->journal_size, 64 * MIB);
    ck_assert_str_eq(settings->sandbox_user, "planarian-probe");
    ck_assert(settings->overload == 90 && !settings->observe_only);
    ck_assert_uint_eq(settings->report.per, USEC_PER_MINUTE);
    ck_assert_uint_eq(settings->changes.generations.settle, 30 * USEC_PER_SEC);
    ck_assert_uint_eq(settings->boot.confirm_after, 10 * USEC_PER_MINUTE);

    const UnitConfig *root = config_find_unit(config, "device:fs-root");
    ck_assert(root->storage == STORAGE_ROOT && root->canonical);
    ck_assert(root->repair.n == 1 && root->repair.items[0].action == REPAIR_COLLECT_GARBAGE);
    ck_assert_uint_eq(config_find_unit(config, "device:fs-journal")->repair.n, 1);

    const ProbeSpec *journal = probe_of(config, "device:fs-journal", 0)->spec;
    ck_assert(endswith(journal->target, "/state/journal") && journal->min_free.value == 64e6);
}

TEST(a_built_in_unit_can_be_redefined_or_named)
{
    _cleanup_config_ Config *config =
        must_config(BARE, "units:\n"
                          "  device:fs-root: {probes: {mine: {filesystem: /srv, min_free: 10%}}}\n"
                          "  a: {systemd: a, requires: device:fs-journal}\n");
    const UnitConfig *root = config_find_unit(config, "device:fs-root");

    ck_assert_uint_eq(config->units.n, 3);
    ck_assert(root->storage == STORAGE_ROOT &&
              root->repair.items[0].action == REPAIR_COLLECT_GARBAGE);
    ck_assert(root->probes.n == 1 && root->probes.items[0].spec->min_free.percent);
}

TEST(units_and_probes_have_the_defaults)
{
    _cleanup_config_ Config *config =
        must_config("tick: 3s", "units:\n"
                                "  web: {systemd: nginx, probes: {p: {http: http://a/}}}\n"
                                "  disk: {probes: {p: {file: /a, wakes_hardware: yes},\n"
                                "                  q: {file: /a, wakes_hardware: yes, per: 10s}}}\n"
                                "  service:external:db: {systemd: tunnel.socket}\n"
                                "  mine: {scope: user, systemd: a}\n");
    const UnitConfig *web = config_find_unit(config, "web");
    const UnitConfig *db = config_find_unit(config, "service:external:db");
    const ProbeConfig *probe = probe_of(config, "web", 0);
    _cleanup_(probe_spec_unrefp) ProbeSpec *plain = probe_spec_new(PROBE_HTTP);

    ck_assert_str_eq(web->systemd, "nginx.service");
    ck_assert(web->repair.n == 1 && web->repair.items[0].action == REPAIR_RESTART);
    ck_assert(web->budget_repairs == 3 && web->budget_window == 10 * USEC_PER_MINUTE);
    ck_assert(web->grace == USEC_PER_MINUTE && web->cooling == 5 * USEC_PER_MINUTE);
    ck_assert(web->canonical && !db->canonical && !config_find_unit(config, "mine")->canonical);
    ck_assert(db->external && db->repair.n == 0);
    ck_assert(probe->per == 3 * USEC_PER_SEC && probe->per_on_battery == probe->per);
    ck_assert(probe->fail_after == 2 && probe->fail_window == 2 && probe->pass_after == 1);
    plain->target = xstrdup("http://a/");
    ck_assert(probe_spec_equal(probe->spec, plain));

    ck_assert_uint_eq(probe_of(config, "disk", 0)->per, USEC_PER_MINUTE);
    ck_assert_uint_eq(probe_of(config, "disk", 0)->per_on_battery, 5 * USEC_PER_MINUTE);
    ck_assert_uint_eq(probe_of(config, "disk", 1)->per_on_battery, 10 * USEC_PER_SEC);
}

TEST(http_keys_reach_the_spec)
{
    _cleanup_free_ char *manifest = xasprintf(
        "units: {a: {probes: {p: {http: 'HTTP://[::1]:81/a?b#c', status: [200, 3xx, 400 - 404],\n"
        "  method: post, headers: {X-A: 1}, username: me, password_file: %s, fail_after: 3/5,\n"
        "  json: {/a: 1, /b: '1', /c: UP, /d: True, /e: ~, /f: [1, {x: no}]}},\n"
        "  q: {http: 'http://us%%40er:p%%3Aw@host/'}}}}",
        put_file("password", "\xef\xbb\xbf pass word\r\n \t\n"));
    _cleanup_config_ Config *config = must_config(BARE, manifest);
    const ProbeSpec *spec = probe_of(config, "a", 0)->spec;

    ck_assert_str_eq(spec->target, "http://[::1]:81/a?b#c");
    assert_list(spec->status, "200", "300-399", "400-404");
    ck_assert_str_eq(spec->method, "POST");
    assert_list(spec->headers, "X-A: 1");
    ck_assert_str_eq(spec->password, " pass word");
    assert_list(spec->json, "/a", "1", "/b", "\"1\"", "/c", "\"UP\"", "/d", "true", "/e", "null",
                "/f", "[1,{\"x\":\"no\"}]");
    ck_assert(probe_of(config, "a", 0)->fail_after == 3 &&
              probe_of(config, "a", 0)->fail_window == 5);

    spec = probe_of(config, "a", 1)->spec;
    ck_assert_str_eq(spec->target, "http://host/");
    ck_assert_str_eq(spec->username, "us@er");
    ck_assert_str_eq(spec->password, "p:w");
}

TEST(other_keys_reach_the_spec)
{
    _cleanup_config_ Config *config = must_config(
        BARE, "units:\n"
              "  a:\n"
              "    desired: {device: {subsystem: usb, ID_MODEL: x}}\n"
              "    repair: [{command: 'true'}, collect-garbage]\n"
              "    probes:\n"
              "      p: {tcp: /run/s, expect: b, send: \"a\\r\\n\"}\n"
              "      q: {tcp: h:1, dialog: [{expect: a, send: b}, {send: c, expect: d}]}\n"
              "      r: {command: [env, 1, ''], env: {A: b}, exit_codes: monitoring, groups: adm,\n"
              "          side_effects: disk, role: diagnostic, per: on-demand}\n"
              "      s: {resource: Load, max: 1.5}\n"
              "      t: {command: 'test $(/bin/pidof a)'}\n");
    const UnitConfig *unit = config_find_unit(config, "a");
    const ProbeSpec *command = probe_of(config, "a", 2)->spec;

    ck_assert(unit->desired == DESIRED_DEVICE);
    assert_list(unit->device, "SUBSYSTEM=usb", "ID_MODEL=x");
    assert_list(unit->repair.items[0].argv, "/bin/sh", "-c", "true");
    assert_list(probe_of(config, "a", 0)->spec->dialog, ">a\r\n", "<b");
    assert_list(probe_of(config, "a", 1)->spec->dialog, "<a", ">b", ">c", "<d");
    assert_list(command->argv, "env", "1", "");
    assert_list(command->env, "A=b");
    assert_list(command->groups, "adm");
    ck_assert(command->writes_disk && command->monitoring_exit_codes && !command->network);
    ck_assert(!command->sees_processes && probe_of(config, "a", 4)->spec->sees_processes);
    ck_assert_str_eq(probe_of(config, "a", 3)->spec->target, "load");
    ck_assert(probe_of(config, "a", 3)->spec->max.value == 1.5);
}

TEST(settings_reach_the_config)
{
    _cleanup_config_ Config *config = must_config(
        "mode: observe\n"
        "notify: [{command: [cat]}, {webhook: https://h/x}]\n"
        "maintenance: {days: [Fri-Mon, wednesday], start: 19:40, duration: 11h, time_zone: UTC}\n"
        "gc: {command: 'true'}\n"
        "generations: {backend: directory}\n"
        "report: {profile: full}\n",
        NULL);
    const Settings *settings = &config->settings;
    const MaintenanceWindow *window = settings->maintenance.items;

    ck_assert(settings->observe_only && settings->report.profile == PROFILE_FULL);
    assert_list(settings->notify.items[0].argv, "cat");
    ck_assert(!settings->notify.items[0].webhook && !settings->notify.items[1].argv);
    ck_assert_str_eq(settings->notify.items[1].webhook->method, "POST");
    ck_assert(window->weekdays == 0x6b && window->start_minute == 19 * 60 + 40);
    assert_list(settings->changes.gc_commands.items[0], "/bin/sh", "-c", "true");
    ck_assert(settings->changes.generations.backend == BACKEND_DIRECTORY);
    ck_assert_uint_eq(settings->changes.generations.lease, 15 * USEC_PER_SEC);
}

static const char *const spellings[] = {
    "units: {a: {probes: {p: {tcp: h:1, timeout: 90, tls: true}}}}",
    "\xef\xbb\xbfunits:\r\n\r\n  a:\r\n    probes:\r\n      p:\r\n        tcp: h:1 # Here.\r\n"
    "        timeout: 1min 30s\r\n        tls: ON\r\n",
    "{\"$schema\": \"x\", \"units\": {\"a\": {\"probes\": {\"p\":\n"
    "\t{\"tcp\": \"h:1\", \"timeout\": \"90s\", \"tls\": true}}}}}",
    "Units: {a: {PROBES: {p: {TCP: h:1, Timeout: 1.5MIN, TLS: Yes, Role: Readiness}}, requires: }}",
    "---\n# Nothing.\n---\nunits:\n---\nunits: {a: {probes: {p: {tcp: h:1, timeout: 90, tls: "
    "on}}}}\n...",
    "x-a: &a {timeout: 90, tls: no}\nx-b: &b {timeout: 1, tcp: h:1}\n"
    "units: {a: {probes: {p: {tls: yes, <<: [*a, *b]}}}}",
    "x-a: &a {tcp: h:1, timeout: 1}\nx-b: &b {<<: *a, tls: yes}\n"
    "units: {a: {probes: {p: {<<: *b, timeout: 90}}}}",
};

TEST_LOOP(each_spelling_gives_the_same_probe, ELEMENTSOF(spellings))
{
    _cleanup_config_ Config *first = must_config(BARE, spellings[0]);
    _cleanup_config_ Config *config = must_config(BARE, spellings[_i]);

    ck_assert_uint_eq(config->units.n, 1);
    ck_assert(probe_spec_equal(probe_of(first, "a", 0)->spec, probe_of(config, "a", 0)->spec));
    ck_assert((first->fingerprint == config->fingerprint) == (_i == 0));
}

TEST(only_manifests_are_read_from_the_folder)
{
    put_file("config/units.d/b.YML", "units: {b: {systemd: b}}");
    put_file("config/units.d/c.json", "{\"units\": {\"c\": {\"systemd\": \"c\"}}}");
    put_file("config/units.d/.#b.yaml", "[");
    put_file("config/units.d/b.yaml.dpkg-old", "[");
    put_file("config/units.d/README", "[");
    _cleanup_config_ Config *config = must_config(BARE, "");

    ck_assert_uint_eq(config->units.n, 2);
}

TEST(a_repeated_edge_keeps_its_strongest_confidence)
{
    _cleanup_config_ Config *config = must_config(
        BARE, "units:\n"
              "  a: {suspects: {service:external:x: 0.5}, requires: [service:external:x],\n"
              "      probes: {p: {tcp: h:1, establishes: service:external:x}}}\n"
              "  b: {suspects: {service:external:x: 0.7, a: 0.1},\n"
              "      probes: {p: {tcp: h:1, establishes: service:external:x}}}\n"
              "  c: {systemd: c,\n"
              "      probes: {p: {tcp: h:1, establishes: service:external:x, role: diagnostic}}}\n"
              "  service:external:x: {probes: {p: {tcp: h:1, establishes: service:external:x}}}\n");
    const UnitConfig *unit = config_find_unit(config, "a");

    ck_assert(unit->edges.n == 1 && unit->edges.items[0].confidence == 1);
}

TEST(the_external_manifest_joins_the_others)
{
    static const char offered[] = "units: {c: {systemd: c, requires: a}}";
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(places_done) Places places;

    put_file("state/desired", "units: {b: {systemd: b, requires: a}}");
    _cleanup_config_ Config *stored = must_config(BARE, "units: {a: {systemd: a}}");
    places_init(&places, test_directory());
    _cleanup_config_ Config *replaced =
        config_load_with_desired(&places, "offer", offered, strlen(offered), &mistakes);

    ck_assert(config_find_unit(stored, "b"));
    ck_assert(config_find_unit(replaced, "c") && !config_find_unit(replaced, "b"));
    ck_assert(!config_load_with_desired(&places, "offer", "units: {a: {}}", 14, &mistakes));
    ck_assert_str_eq(mistakes.items[0].file, "offer");
}

static void *load_file(void *path)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};

    return config_load_files(STRV(path), &mistakes);
}

TEST(threads_load_at_once_and_a_missing_program_does_not_stop_them)
{
    const char *path =
        put_file("m.yaml", "units: {a: {probes: {p: {command: [/absent], expect: x}}}}");
    pthread_t threads[4];

    for (size_t i = 0; i < ELEMENTSOF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, load_file, (void *)path), 0);
    for (size_t i = 0; i < ELEMENTSOF(threads); i++) {
        _cleanup_config_ Config *config = NULL;

        pthread_join(threads[i], (void **)&config);
        ck_assert(config && config->units.n == 1);
    }
}

TEST(a_bare_target_becomes_a_probe)
{
    _cleanup_free_ char *why = NULL;
    _cleanup_(probe_spec_unrefp) ProbeSpec *tcp =
        config_probe_for_target("tcp://[::1]:5/", 7, &why);
    _cleanup_(probe_spec_unrefp) ProbeSpec *http = config_probe_for_target("https://a", 0, &why);

    ck_assert(tcp->kind == PROBE_TCP && tcp->timeout == 7 && streq(tcp->target, "[::1]:5"));
    ck_assert(http->kind == PROBE_HTTP && http->timeout == 2 * USEC_PER_SEC);
    ck_assert(!config_is_target("service:web") && !config_probe_for_target("tcp://a", 0, &why));
    assert_contains(why, "no port");
}
