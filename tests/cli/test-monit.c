/* What each of Monit's statements becomes. */
#include "base/strv.h"
#include "cli/draft/monit.h"
#include "tests/manifest/loading.h"

#define PROCESS "check process p with pidfile /run/p.pid\n"
#define RESTARTED PROCESS "start program = \"/bin/systemctl start p\"\n"
#define HOST "check host h with address 192.0.2.1\n"

/* The manifest on one line, and then each omission. */
static char *import(const char *monitrc)
{
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(draft_done) Draft draft;
    Buffer shown = {0};

    draft_init(&draft, "");
    ck_assert_int_eq(monit_import(put_file("monitrc", monitrc), &draft), 0);

    _cleanup_free_ char *yaml = draft_text(&draft);
    _cleanup_config_ Config *config = config_check_text("", yaml, &mistakes);
    ck_assert_msg(config, "%s\n%s\n%s", monitrc, yaml, mistakes.items[0].message);

    _cleanup_strv_ char **words = strv_split(yaml, " \n");
    STRV_FOREACH(word, words)
        buffer_printf(&shown, "%s ", *word);
    VECTOR_FOREACH(omission, draft.omitted)
        buffer_printf(&shown, "\nline %u: %s", omission->line, omission->message);
    return buffer_take(&shown);
}

static const char *const carried[][2] = {
    {RESTARTED "stop program = \"/bin/systemctl stop p\"", "service:p: systemd: p probes:"},
    {"\xef\xbb\xbf"
     "CHECK Process p PIDFILE=/run/p.pid\r\n\r\n  Mode Active\r\n",
     "process: /run/p.pid"},
    {"# A comment\rcheck process p with pidfile /run/p.pid\r", "process: /run/p.pid"},
    {PROCESS "start = \"/bin/sh -c 'a $b'\" stop program \"/bin/kill 1\"",
     "command: \"/bin/kill 1; /bin/sh -c 'a $b'\""},
    {PROCESS "restart program = \"/bin/echo a\" with timeout 9 seconds",
     "[/bin/echo, a]} repair_timeout: 9s"},
    {PROCESS "stop \"/bin/true\" as uid www and gid web start \"/bin/echo\" as uid www",
     "runuser -u www -g web -- /bin/true; runuser -u www -- /bin/echo"},
    {RESTARTED "mode passive", "repair: none"},
    {PROCESS "every 2 cycles if 3 restarts within 5 cycles then unmonitor\nset daemon 10",
     "repairs: 3 window: 50s probes: process: process: /run/p.pid per: 20s fail_after: 1"},
    {PROCESS "if not exist for 3 cycles then restart",
     "probes: process: process: /run/p.pid fail_after: 3"},
    {RESTARTED "if memory>200.5MB for 2 times within 5 cycles then alert",
     "max_memory: 200.5MiB fail_after: 2/5 warn_only: true"},
    {"check process p matching \"a b.*\"", "[pgrep, -f, --, 'a b.*']"},
    {"check process external:p pidfile /p start \"/bin/true\"", "service:local:external:p:"},
    {"check file start path /a if timestamp is older than 2 hours then alert", "max_age: 2h"},
    {"check file f path /a if size < 1 kB then alert\n" PROCESS "depends on f",
     "requires: [file:f]"},
    {"check filesystem f path / if space usage > 80 % then alert", "min_free: 20%"},
    {"check filesystem f path / if inode free < 500 then alert",
     "min_free: 0 min_free_inodes: 500"},
    {"check system $HOST if loadavg(1min) per core > 2 then alert", "resource: load max: 200%"},
    {"check network n interface eth0 if failed link then alert", "link: eth0"},
    {"check program p path \"/bin/echo a\" timeout 5 seconds if status != 0 then alert",
     "[/bin/echo, a] timeout: 5s network: true"},
    {HOST "if failed port 22 proto SSH then alert",
     "service:external:h: probes: port: tcp: 192.0.2.1:22 expect: '^SSH-'"},
    {HOST "if failed port 993 protocol imaps then alert", "tls: true timeout: 5s verify: false"},
    {HOST "if failed port 1 ssl options {verify: enable} then alert", "tls: true timeout: 5s "},
    {"set ssl {verify: enable}\n" HOST "if failed port 1 ssl {verify: disable} then alert",
     "verify: false"},
    {"set ssl options {\n  # verify: enable\n}\n" HOST "if failed port 1 ssl then alert",
     "verify: false"},
    {HOST "if failed port 1 send \"a\\0x41\\r\\n\" expect \"^b\" then alert",
     "- {send: \"aA\\r\\n\"} - {expect: '^b'}"},
    {HOST "if failed port 443 protocol https request /a?b=c status = 404 content != \"x\"\n"
          "with http headers [Host: v, A: b] and certificate valid > 30 days then alert",
     "http: 'https://192.0.2.1:443/a?b=c' status: 404 timeout: 5s reject: x headers: Host: v A: b "
     "cert_warn: 30d "},
    {PROCESS "if failed unixsocket /run/s protocol http then restart",
     "http://localhost/ unix_socket: /run/s"},
    {PROCESS "if failed url http://[::1]:81/ then restart",
     "http: 'http://[::1]:81/' status: 200-399"},
};

TEST_LOOP(is_carried_over_whole, ELEMENTSOF(carried))
{
    _cleanup_free_ char *shown = import(carried[_i][0]);

    assert_contains(shown, carried[_i][1]);
    ck_assert_msg(!strchr(shown, '\n'), "%s", shown);
}

/* Each has something on line 2 that cannot be carried over. */
static const char *const omitted[] = {
    "\nset httpd port 2812 allow admin:hunter2",
    "\nset mmonit http://a:hunter2@h/collector",
    "\nset mailserver h username a password hunter2",
    "\nset daemon 5 with start delay 60",
    "\ninclude absent",
    "\ninclude monitrc",
    "\nif failed port 1 then alert",
    "\ncheck planet p",
    "\ncheck program p path /absent",
    "\ncheck program p path /bin/true as uid nobody",
    "\ncheck filesystem f path /dev/absent",
    PROCESS PROCESS,
    PROCESS "if cpu > 60% then restart",
    PROCESS "if memory > 10% then restart",
    PROCESS "if failed port 1 then exec \"/bin/page hunter2\"",
    PROCESS "if failed port 1 then alert else if succeeded then exec \"/bin/true\"",
    PROCESS "if failed port 1 for 33 cycles then alert",
    PROCESS "if failed port 53 type udp protocol dns then restart",
    PROCESS "if failed port 1 protocol sip then restart",
    PROCESS "if failed port 1 send \"\\0x00\" then restart",
    PROCESS "if failed port 1 retry 3 then restart",
    PROCESS "if failed port 1 protocol http username a password hunter2 then restart",
    PROCESS "if failed port 1 protocol http http headers [Authorization: hunter2] then restart",
    PROCESS "if failed port 1 protocol http http headers [X-Api-Key: hunter2] then restart",
    PROCESS "if failed url http://a:hunter2@h/ then restart",
    PROCESS "if failed port 1 protocol http request \"/a?token=hunter2\" then restart",
    PROCESS "if failed port 1",
    PROCESS "start program \"/bin/true\" as uid 33",
    PROCESS "start program \"/absent\"",
    PROCESS "start program \"/bin/true",
    PROCESS "every \"* 8-19 * * 1-5\"",
    PROCESS "not every \"* 0-3 * * 0\"",
    PROCESS "depends on nobody",
    PROCESS "depends on p",
    PROCESS "depends on f check file f path /a depends on p",
    PROCESS "if failed port 1 ssl options {verify: enable, version: auto} then alert",
    PROCESS "alert a@b only on { timeout }",
    PROCESS "onreboot nostart",
    HOST "if failed ping then alert",
};

TEST_LOOP(is_listed_by_line_without_its_secret, ELEMENTSOF(omitted))
{
    _cleanup_free_ char *shown = import(omitted[_i]);

    assert_contains(shown, "\nline 2: ");
    ck_assert_msg(!strstr(shown, "hunter2"), "%s", shown);
}

TEST_LOOP(spliced_statements_still_give_a_valid_manifest, 10)
{
    Random random = {_i};

    for (int round = 0; round < 100; round++) {
        const char *head = carried[random_below(&random, ELEMENTSOF(carried))][0];
        const char *tail = omitted[random_below(&random, ELEMENTSOF(omitted))];
        _cleanup_free_ char *spliced =
            xasprintf("%.*s %s", (int)random_below(&random, strlen(head) + 1), head,
                      tail + random_below(&random, strlen(tail)));

        free(import(spliced));
    }
}

TEST(a_long_cycle_loses_one_dependency)
{
    _cleanup_(buffer_done) Buffer monitrc = {0};

    for (int i = 1; i <= 50; i++)
        buffer_printf(&monitrc, "check file f%d path /a depends on f%d\n", i, i % 50 + 1);

    _cleanup_free_ char *shown = import(monitrc.data);
    assert_contains(shown, "requires: [file:f50]");
    ck_assert_str_eq(strchr(shown, '\n'), "\nline 50: depends on f1: that would close a cycle");
}

static const char *const inverse[] = {
    RESTARTED "if exist then alert",
    "check file f path /etc/nologin if does exist for 2 cycles then alert",
    "check program p path /bin/false if status = 0 then alert",
    "check program p path /bin/false if status != 1 then alert",
};

TEST_LOOP(a_check_never_becomes_its_opposite, ELEMENTSOF(inverse))
{
    _cleanup_free_ char *shown = import(inverse[_i]);

    assert_contains(shown, "units: {}");
    assert_contains(shown, "would fail where it passes");
}
