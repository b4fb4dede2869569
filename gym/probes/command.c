/* gym/probes/command.c: commands, well and badly behaved. */
#include "gym/probes/cases.h"

#define PLUGINS "/usr/lib/nagios/plugins/"

SCENARIO(command_verdicts)
{
    write_text("plain", "no program");
    write_text("a folder/check", "#!/bin/sh\ncat \"${0%%/*}/../plain\"\n");
    CHECK_CASES(
        {"command: [echo, '$(id)', '*']", "pass", "$(id) *"},
        {"command: ['$HOME/a folder/check']", "pass", "no program"},
        {"command: [check], env: {PATH: '$HOME/a folder:/bin'}", "pass", "no program"},
        {"command: 'echo sick >/dev/stderr; exit 3'", "fail", "exit status 3: sick"},
        {"command: 'exit 1', exit_codes: monitoring", "warn"},
        {"command: 'echo \"BAD|load=9\"; exit 2', exit_codes: monitoring", "fail", "BAD", "load=9"},
        {"command: 'exit 3', exit_codes: monitoring", "error"},
        {"command: [$HOME/absent]", "error", "No such file"},
        {"command: [$HOME/plain]", "error", "Permission denied"},
        {"command: 'no-such-program'", "error", "127"},
        {"command: 'kill -SEGV $$'", "error", "signal 11"},
        {"command: 'echo $A $LANG', env: {A: b, LANG: C}, expect: '^b C$'", "pass"},
        {"command: 'echo down', expect: up", "fail", "nothing matches"},
        {"command: 'printf %060000dx 0', expect: '(0+)+[yz]'", "error", "too costly"},
        {"command: 'sleep 0.05', warn_slower_than: 10ms", "warn", "more than 10ms"},
        {"command: 'echo $API_TOKEN; false', env: {API_TOKEN: swordfish}", "fail", "***", "***",
         "swordfish"},
        {"command: 'cat; yes | head -1'", "pass", "y", .absent = "Broken pipe"},
        /* The child keeps standard output open for longer than the timeout. */
        {"command: 'sleep 1000 & echo done'", "pass", "done"},
        {"command: 'sleep 1000', timeout: 200ms", "timeout/run"});
}

SCENARIO(command_floods_both_streams)
{
    json_t *results = CHECK_CASES({"command: 'yes | head -c 100M & yes | head -c 100M >&2; wait', "
                                   "bytes_max: 1000, timeout: 80s",
                                   "pass", .truncated = true});

    expect(strlen(json_get_string(json_array_get(results, 0), "output")) == 1000);
}

SCENARIO(ordinary_programs_work)
{
    need_program("curl");
    need_program("python3");
    need_program(PLUGINS "check_http");
    nginx_start("", "");
    CHECK_CASES(
        {"command: [curl, -sSf, --cacert, $HOME/ca.pem, 'https://localhost:8443/'], network: true",
         "pass", "ok"},
        {"command: [curl, -sSf, 'http://127.0.0.1:8080/']", "fail"},
        {"command: [curl, -sSf, --unix-socket, $HOME/nginx.sock, 'http://localhost/']", "pass",
         "ok"},
        {"command: [python3, -c, 'import multiprocessing as m, subprocess, tempfile; "
         "tempfile.TemporaryFile(); "
         "subprocess.run(\"true\"); print(m.Pool(2).map(abs, [-7]))']",
         "pass", "[7]"},
        {"command: 'timeout 0.05 sleep 100; test $? = 124'", "pass"},
        {"command: [" PLUGINS
         "check_http, -H, 127.0.0.1, -p, '8080'], network: true, exit_codes: monitoring",
         "pass", "HTTP OK"},
        {"command: [" PLUGINS
         "check_tcp, -H, 127.0.0.1, -p, '9'], network: true, exit_codes: monitoring",
         "fail", "refused"},
        {"command: [" PLUGINS "check_disk, -w, 100%, -c, 0%, -p, /], exit_codes: monitoring",
         "warn", "DISK WARNING"},
        {"command: [" PLUGINS "check_procs, -C, nginx, -c, '1:'], exit_codes: monitoring", "pass",
         "PROCS OK"},
        {"command: 'pgrep -x nginx'", "pass"});
}

/* Each needs little time by itself, but all at once would share the CPU until their deadlines. */
SCENARIO(hundreds_come_due_together, .alone = true)
{
    enum {
        EACH = 200
    };
    ProbeCase *cases = new0(ProbeCase, 3 * EACH);

    server_start("health 8080");
    for (size_t i = 0; i < EACH; i++) {
        cases[3 * i] = (ProbeCase){"command: 'sleep 0.02'", "pass"};
        cases[3 * i + 1] = (ProbeCase){"filesystem: /, min_free: 0, read_only: true", "pass"};
        cases[3 * i + 2] = (ProbeCase){"http: 'http://127.0.0.1:8080/'", "pass"};
    }
    cases_check(cases, 3 * EACH);
}
