/* What is refused, where the mistake is said to be, and which mend is offered. */

#include "tests/manifest/loading.h"

/* Both leave their argument at the start of line 2. */
#define UNIT(keys) \
    "units: {service:external:x: {systemd: x}, u: {systemd: u, scope: user}, a: {\n " keys "}}"
#define PROBE(keys) \
    "units: {service:external:x: {systemd: x}, a: {systemd: a, probes: {p: {\n " keys "}}}}"

typedef struct Row {
    const char *text;
    const char *place;
    const char *part;
} Row;

static const Row manifests[] = {
    {"units:\n\ta: b", "2:1", "indent with spaces"},
    {"units:\n  a:\n    description: a: b", "3:19", "quote a value"},
    {"units:\n  a: {description: \"\\d\"}", "2:21", "single quotes"},
    {"units:\n  a: {description: caf\xe9 x}", "2:24", "save the file as UTF-8"},
    {"units: {a: {systemd: a, description: \"\\0\"}}", "1:38", "NUL"},
    {"units:\n  a:\n    probes:\n      p:\n        command: ! test -f x", "5:18", "tag"},
    {"units: &a {a: *a}", "1:15", "no anchor &a"},
    {"x-a: &a {systemd: a}\n---\nunits: {a: *a}", "3:12", "in this document"},
    {"units: {a: {systemd: a, <<: 1}}", "1:29", "merges mappings"},
    {"units: {[a]: b}", "1:9", "plain text"},
    {"- a", "1:1", "\"units:\""},
    {"unit: {}", "1:1", "did you mean \"units\""},
    {"tick: 1s", "1:1", "belongs in planarian.yaml"},
    {"units:\n  - a: {}", "2:3", "no dash"},
    {"units:\n  a: {systemd: a}\n  a: {systemd: b}", "3:3", "a.yaml:2"},
    {"units: {a: {systemd: a}}\n---\nunits: {a: {systemd: b}}", "3:9", "duplicate unit a"},
    {"units: {a: {}}", "1:9", "neither a probe nor a systemd unit"},
    {"units: {journal: {systemd: a}}", "1:9", "call the unit service:journal"},
    {"units: {a/b: {systemd: a}}", "1:9", "no slash"},
    {"units: {\"a\\e[2J\": {systemd: a}}", "1:9", "\"a\\x1b[2J\""},
    {"units: {u: {systemd: u, scope: user}, u@1: {systemd: a}}", "1:39", "instance of u"},
    {"units: {service:external:x: {systemd: a, repair: restart}}", "1:50", "never repaired"},
    {"units: {service:external:x: {systemd: a, canonical: yes}}", "1:53", "cannot judge"},
    {UNIT("systemd: a, Systemd: b"), "2:14", "duplicate key"},
    {UNIT("systemd: a b"), "2:11", "systemd unit's name"},
    {UNIT("systemd: a@.service"), "2:11", "template"},
    {UNIT("systemd: a, timeout: 1"), "2:14", "in an entry of \"probes\""},
    {UNIT("systemd: a, depends_on: u"), "2:14", "did you mean \"requires\""},
    {UNIT("systemd: a, grace: "), "2:14", "has no value"},
    {UNIT("systemd: a, grace: 5x"), "2:21", "duration such as"},
    {UNIT("systemd: a, desired: sesion"), "2:23", "did you mean \"session\""},
    {UNIT("systemd: a, desired: {device: {}}"), "2:23", "no subsystem"},
    {UNIT("systemd: a, requires: a"), "2:24", "cycle: a -> a"},
    {UNIT("systemd: a, requires: u"), "2:24", "once for each user"},
    {UNIT("systemd: a, requires: external:x"), "2:24", "did you mean \"service:external:x\""},
    {UNIT("systemd: a, suspects: {service:external:x: 0.69}"), "2:25", "0.7 or more"},
    {UNIT("systemd: a, suspects: {u: 70}"), "2:28", "from 0 to 1"},
    {UNIT("systemd: a, repair: [restart, none]"), "2:32", "beside other steps"},
    {UNIT("systemd: a, repair: {command: [/absent]}"), "2:32", "does not exist"},
    {UNIT("repair: reload, probes: {p: {tcp: h:1}}"), "2:10", "only a systemd unit"},
    {UNIT("probes: {p: {timeout: 1}}"), "2:11", "has no kind"},
    {UNIT("probes: {p: http://a}"), "2:14", "named probes"},
    {PROBE("htpp: http://a"), "2:2", "did you mean \"http\""},
    {PROBE("tcp: h:1, http: http://a"), "2:12", "both \"tcp\" and \"http\""},
    {PROBE("tcp: h:1, fail-after: 1"), "2:12", "did you mean \"fail_after\""},
    {PROBE("tcp: h:1, status: 200"), "2:12", "does not apply to tcp"},
    {PROBE("tcp: h:1, fail_after: 5/3"), "2:24", "3/5"},
    {PROBE("tcp: h:1, per: 99ms"), "2:17", "at least 100ms"},
    {PROBE("tcp: h:1, timeout: 0"), "2:21", "at least 1ms"},
    {PROBE("tcp: h:1, timeout: -1"), "2:21", "duration"},
    {PROBE("tcp: h:1, expect: 'a('"), "2:20", "missing closing parenthesis"},
    {PROBE("tcp: h:1, expect: [a]"), "2:20", "in quotes"},
    {PROBE("tcp: h:1, establishes: service:external:x"), "2:25", "add it to \"requires\""},
    {PROBE("tcp: h:1, establishes: nobody"), "2:25", "unknown unit"},
    {PROBE("tcp: h:1, side_effects: audible"), "2:26", "role: diagnostic"},
    {PROBE("tcp: h:1, side_effects: visible, per: on-demand"), "2:26", "role: diagnostic"},
    {PROBE("tcp: h:1, side_effects: disk, role: diagnostic"), "2:26", "per: on-demand"},
    {PROBE("tcp: h:1, side_effects: remote-state-change, role: diagnostic, per: on-demand, "
           "per_on_battery: 1h"),
     "2:26", "per: on-demand"},
    {PROBE("tcp: h:1, send: a, dialog: {send: b}"), "2:18", "exclude each other"},
    {PROBE("tcp: h"), "2:7", "no port"},
    {PROBE("tcp: h:65536"), "2:7", "1 to 65535"},
    {PROBE("tcp: '::1:80'"), "2:7", "in brackets"},
    {PROBE("tcp: 1.2.3.256:1"), "2:7", "IPv4"},
    {PROBE("tcp: tcp://h:1"), "2:7", "no scheme"},
    {PROBE("http: localhost/x"), "2:8", "http://"},
    {PROBE("http: file:///etc/passwd"), "2:8", "http://"},
    {PROBE("http: http:///x"), "2:8", "no host"},
    {PROBE("http: http://h:0/"), "2:8", "1 to 65535"},
    {PROBE("http: http://h/a b"), "2:8", "%20"},
    {PROBE("http: http://h, status: 299-200"), "2:26", "200-299"},
    {PROBE("http: http://h, headers: {A: \"b\\r\\nC: d\"}"), "2:31", "one line"},
    {PROBE("http: http://h, json: {a: 1}"), "2:25", "did you mean \"/a\""},
    {PROBE("http: http://h, token_file: /absent"), "2:30", "No such file"},
    {PROBE("http: http://h, token_file: /dev/zero"), "2:30", "not a regular file"},
    {PROBE("http: http://h, ca_file: /etc/passwd"), "2:27", "no PEM certificate"},
    {PROBE("dbus: a.b, bus: session"), "1:43", "scope: user"},
    {UNIT("scope: user, probes: {p: {display: any}}"), "1:73", "graphical-session"},
    {PROBE("resource: memory, max: 101%"), "2:25", "only the load"},
    {PROBE("resource: memory, max: 90"), "2:25", "add %"},
    {"units:\n  a:\xc2\xa0x\n  b: {}", "3:4", "no-break space on line 2"},
    {PROBE("dbus: ab"), "2:8", "bus name"},
    {PROBE("file: a"), "2:8", "absolute path"},
    {PROBE("filesystem: /, min_free: 101%"), "2:27", "100%"},
    {PROBE("route: gateway"), "2:9", "IP address"},
    {PROBE("command: []"), "2:11", "a list such as"},
    {PROBE("command: [absent-program]"), "2:11", "install it"},
    {PROBE("command: [ls], env: {PATH: /absent}"), "2:11", "install it"},
    {PROBE("command: [ls -l]"), "2:11", "each argument an item"},
    {PROBE("command: /etc/passwd -x"), "2:11", "not executable"},
};

static const Row settings[] = {
    {"units: {}", "1:1", "units.d"},
    {"size: 1MiB", "1:1", "under \"journal\""},
    {"journal: {size: 1KiB}", "1:17", "at least 256 KiB"},
    {"journal: 1MiB", "1:10", "a mapping"},
    {"tick: 1s\n---\nmode: observe", "3:1", "one document"},
    {"overload: 0.9", "1:11", "percentage"},
    {"notify: [{command: 'true', webhook: http://h}]", "1:10", "one to an entry"},
    {"notify: {webhook: http://h, password_file: /proc/sys/kernel/ostype}", "1:44",
     "needs \"username\""},
    {"maintenance: {duration: 1h}", "1:14", "\"start\" is missing"},
    {"maintenance: {start: '24:00', duration: 1h}", "1:22", "23:59"},
    {"maintenance: {start: '1:00', duration: 1h, days: mo}", "1:50", "mon-fri"},
    {"maintenance: {start: '1:00', duration: 1h, time_zone: Europe}", "1:55", "Europe/Berlin"},
    {"maintenance: {start: '1:00', duration: 1h, units: nobody}", "1:51", "unknown unit"},
    {"maintenance: {start: '1:00', duration: 1h, units: []}", "1:51", "leave it out"},
};

static const Row warnings[] = {
    {PROBE("tcp: h:1, per: 1min, stale_after: 1s"), "2:36", "warning: each result goes stale"},
    {PROBE("tcp: h:1, warn_slower_than: 2s"), "2:30", "warning: the probe times out"},
    {PROBE("tcp: h:1, per: on-demand"), "2:17", "warning: the unit is unknown"},
};

static void assert_only_mistake(const char *file, const Row *row)
{
    _cleanup_free_ char *start = xasprintf("%s:%s: ", file, row->place);
    const char *printed = last_mistakes();

    ck_assert_msg(startswith(printed, start) && strstr(printed, row->part) &&
                      !strchr(printed, '\n')[1],
                  "%s\ngave: %s", row->text, printed);
}

TEST_LOOP(a_manifest_is_refused, ELEMENTSOF(manifests))
{
    ck_assert_msg(!try_config(NULL, manifests[_i].text), "%s", manifests[_i].text);
    assert_only_mistake("a.yaml", &manifests[_i]);
}

TEST_LOOP(settings_are_refused, ELEMENTSOF(settings))
{
    ck_assert_msg(!try_config(settings[_i].text, NULL), "%s", settings[_i].text);
    assert_only_mistake("planarian.yaml", &settings[_i]);
}

TEST_LOOP(a_doubtful_manifest_loads, ELEMENTSOF(warnings))
{
    config_free(must_config(NULL, warnings[_i].text));
    assert_only_mistake("a.yaml", &warnings[_i]);
}

TEST(a_mistake_in_an_anchor_is_told_once)
{
    ck_assert(!try_config(NULL, "units: {a: {probes: {p: &p {tcp: h}, q: *p, r: {<<: *p}}}}"));
    assert_only_mistake("a.yaml", &(Row){"", "1:34", "no port"});
}

TEST(the_units_of_a_broken_file_are_not_missed)
{
    put_file("config/units.d/b.yaml", "units: {b: {systemd: b}");
    ck_assert(!try_config(NULL, "units: {a: {systemd: a, requires: b}}"));
    assert_only_mistake("b.yaml", &(Row){"", "2:1", "from line 1"});
}

static const char *const leaky[] = {
    PROBE("http: 'http://u:hunter2@h:x/'"),
    PROBE("http: 'ftp://h/?token=hunter2'"),
    PROBE("http: http://h, proxy: 'http://u:hunter2@h:x'"),
    PROBE("http: http://h, password: hunter2"),
    PROBE("http: http://h, password:hunter2"),
    PROBE("http: http://h, token_file: hunter2"),
    PROBE("http: http://h, token_file: %s"),
    PROBE("http: http://h, cert_file: %1$s, key_file: %1$s"),
    PROBE("http: http://h, headers: {Authorization: \"hunter2\\n\"}"),
    PROBE("http: http://h, headers: {Authorization:hunter2}"),
    PROBE("http: http://h, headers: ['Authorization: hunter2']"),
    PROBE("command: [/absent -p hunter2]"),
    PROBE("command: /absent -p hunter2"),
    PROBE("command: env, env: {KEY=hunter2}"),
};

TEST_LOOP(no_mistake_shows_a_secret, ELEMENTSOF(leaky))
{
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    _cleanup_free_ char *manifest = xasprintf(leaky[_i], put_file("secret", "hunter2\nhunter2\n"));

    ck_assert(!try_config(NULL, manifest));
    ck_assert_msg(!strstr(last_mistakes(), "hunter2"), "%s", last_mistakes());
}
