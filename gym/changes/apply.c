/* Live changes with the directory backend, as an administrator makes them. */
#include <signal.h>
#include <unistd.h>

#include "gym/changes/bed.h"
#include "gym/servers/servers.h"

SCENARIO(a_good_change_commits_and_a_bad_one_is_reverted)
{
    pid_t daemon = generations_start(NULL, NULL);

    eventually(30, streq(generation_marked("accepted_baseline"), "base"));
    Run applied = run("planarian apply good");
    expect(applied.status == 0);
    expect_contains(applied.out, "Checking");
    expect_contains(applied.out, "good is live_tested");
    expect_text(generation_marked("live_tested"), "good");
    expect_text(generation_marked("known_good"), "");

    applied = run("planarian apply bad");
    expect(applied.status == 2);
    expect_contains(applied.out, "service:web fails: health: ");
    expect_contains(applied.out, "where every unit passes");
    expect_text(unit_status("service:web"), "running");
    expect_text(read_text("activations"), "good apply\nbad apply\ngood revert\n");
    expect_text(read_text("repairs"), "");
    expect_text(generation_marked("current"), "good");
    eventually(30, notice_count("reverted") == 1);

    make_generation("broken", 200, "printf 'no\\033[31m such thing\\n' >&2; exit 3");
    applied = run("planarian apply broken");
    expect(applied.status == 2 && !strchr(applied.out, '\033'));
    expect_contains(applied.out, "exited with status 3: no");

    expect(run("planarian apply nowhere").status == 64);
    expect(run("planarian apply").status == 64);
    expect_contains(run("planarian apply config").out, "needs an executable");
    expect_text(last_state(), "Rejected");

    must("planarian rollback");
    expect_text(read_text("live"), "base\n");
    expect_contains(must("planarian generations"), "accepted_baseline");
    expect(count_text(must("planarian transactions"), "Reverted") == 2);
    instance_stop(daemon);
    expect(json_array_size(
               json_object_get(run_json("planarian transactions --json"), "transactions")) == 5);
}

SCENARIO(an_activation_may_leave_a_service_but_no_user_may_write_it, .needs_root = true)
{
    pid_t daemon = generations_start(NULL, NULL);

    make_generation("starts", 200,
                    "(while :; do echo noise 2>&- || :; touch alive; sleep 0.1; done) &");
    must("planarian apply starts && rm alive");
    eventually(30, access("alive", F_OK) == 0);

    must("chmod o+w good");
    expect_contains(run("planarian apply good").out, "is writable by every user");
    expect_text(last_state(), "Rejected");

    must("chmod o-w good && touch good/kernel && chown nobody good/kernel");
    expect_contains(run("planarian apply good").out, "good/kernel is owned by");
    must("rm good/kernel && chmod 1777 good");
    expect_contains(run("planarian apply good").out, "good is writable by every user");

    /* A revert would run the base's program. */
    must("chmod 755 good && chown nobody starts/activate");
    expect_contains(run("planarian apply good").out, "starts/activate is owned by");
    expect_text(read_text("live"), "starts\n");
    instance_stop(daemon);
}

SCENARIO(a_change_goes_on_without_its_client)
{
    gate_steps();
    hold_step("activate");

    pid_t daemon = generations_start(NULL, NULL), client = spawn("planarian apply good");
    await_step("activate");
    finish(client, SIGHUP);
    expect_contains(run("planarian apply bad").err, "is Activating");
    release_step("activate");
    await_state("Committed");

    hold_step("activate");
    must("planarian apply --no-wait bad");
    await_step("activate");
    expect_contains(must("planarian rollback"), "rolled it back");
    expect_contains(must("planarian journal show --json | grep '\"action\":\"rollback\"'"),
                    "\"uid\":");
    expect_text(read_text("activations"), "good apply\ngood revert\n");
    instance_stop(daemon);
}

SCENARIO(old_and_external_failures_are_not_blamed_on_a_change)
{
    generations_prepare(NULL, NULL);
    write_text(
        "config/units.d/more.yaml",
        "units:\n"
        "  service:dead: {grace: 0s, probes: {port: {tcp: '127.0.0.1:1'}}}\n"
        "  service:aside: {canonical: false, probes: {up: {http: 'http://127.0.0.1:8081/'}}}\n"
        "  service:external:db: {probes: {up: {http: 'http://127.0.0.1:8081/'}}}\n"
        "  service:app:\n"
        "    requires: service:external:db\n"
        "    probes: {up: {http: 'http://127.0.0.1:8081/'}}\n");
    server_start("health 8081 db");
    make_generation("unlucky", 200, "echo 503 >db");

    pid_t daemon = instance_start();
    await_status("service:app", "running");
    must("planarian apply unlucky");
    expect_contains(must("planarian journal show --json | grep Excused"), "service:dead");
    expect_text(unit_status("service:app"), "failed");
    expect_contains(run("planarian apply bad").out, "where every unit that counts passes");
    instance_stop(daemon);
}

SCENARIO(a_change_that_cuts_the_machine_off_is_reverted, .needs_root = true)
{
    const char *connect = "ip address replace 10.1.0.1/32 dev lo";

    generations_prepare(NULL, NULL);
    write_text("config/units.d/more.yaml",
               "units:\n"
               "  service:external:db: {probes: {up: {tcp: '10.1.0.1:8081'}}}\n"
               "  service:app:\n"
               "    requires: service:external:db\n"
               "    probes: {up: {http: 'http://10.1.0.1:8081/'}}\n");
    make_generation("base", 200, connect);
    make_generation("cuts", 200, "ip address del 10.1.0.1/32 dev lo");
    must("%s", connect);
    server_start("health 10.1.0.1:8081");

    pid_t daemon = instance_start();
    await_status("service:app", "running");
    expect_contains(run("planarian apply cuts").out, "service:external:db cannot be reached");
    expect_text(last_state(), "Reverted");
    await_status("service:app", "running");
    instance_stop(daemon);
}

/* The external unit's probe is slow and rare, so the service is seen to fail well before it. */
SCENARIO(a_change_is_not_blamed_before_the_dependencies_have_answered)
{
    generations_prepare(NULL, NULL);
    write_text("config/units.d/more.yaml",
               "units:\n"
               "  service:external:db:\n"
               "    probes: {up: {http: 'http://127.0.0.1:8081/', per: 1h, timeout: 5s}}\n"
               "  service:app:\n"
               "    requires: service:external:db\n"
               "    probes: {up: {http: 'http://127.0.0.1:8082/'}}\n");
    server_start("health 8081 db");
    server_start("health 8082 app");
    make_generation("unlucky", 200, "echo hang >db; echo 503 >app");

    pid_t daemon = instance_start();
    await_status("service:external:db", "running");
    await_status("service:app", "running");
    must("planarian apply unlucky");
    instance_stop(daemon);
}

SCENARIO(an_override_is_promoted_only_with_its_generation)
{
    pid_t daemon = generations_start(NULL, "gc: [{command: 'touch $PLANARIAN_HOME/collected'}]");

    write_text("state/override", "original\n");
    write_text("one", "echo 200 >health; echo one >live\n");
    write_text("two", "echo 200 >health; echo two >live\n");
    write_text("sick", "echo 503 >health; echo sick >live\n");
    must("chmod 666 one && planarian apply --override one");
    expect_text(must("stat -c %%a state/override"), "644");
    expect(run("planarian apply --override sick").status == 2);
    expect_text(read_text("live"), "one\n");
    expect_text(read_text("state/override"), read_text("one"));

    must("planarian apply --override two && planarian rollback");
    expect_text(read_text("state/override"), read_text("one"));
    must("planarian rollback --to accepted_baseline");
    expect_text(read_text("state/override"), "original\n");

    /* Of the three that were built, only the previous one is still wanted. */
    expect_text(must("ls state/generations/built | wc -l"), "3");
    must("planarian gc && test -e collected && test -x good/activate");
    expect_text(must("ls state/generations/built"), generation_marked("previous"));

    write_text("build", "#!/bin/sh\nmkdir $PLANARIAN_OUT; echo 'syntax error' >&2; exit 1\n");
    expect_contains(run("planarian apply --override one").out, "syntax error");
    eventually(30, streq(must("find state/generations/staged state/generations/built "
                              "-mindepth 1 -maxdepth 1 | wc -l"),
                         "1"));
    instance_stop(daemon);
}

SCENARIO(a_rollback_removes_an_override_that_was_not_there)
{
    pid_t daemon = generations_start(NULL, NULL);

    write_text("one", "echo one >live\n");
    must("planarian apply --override one && planarian gc && planarian rollback");
    expect(access("state/override", F_OK) < 0);

    /* One that a person has put there since belongs to what runs. */
    write_text("state/override", "by hand\n");
    must("planarian apply base && planarian apply --override one && planarian rollback");
    expect_text(read_text("state/override"), "by hand\n");
    instance_stop(daemon);
}

SCENARIO(mistakes_are_caught_before_anything_is_activated)
{
    generations_prepare(NULL, NULL);
    must("sed -i 's|state/override|missing/override|' config/planarian.yaml");
    write_text("one", "echo one >live\n");

    pid_t daemon = instance_start();
    expect_contains(run("planarian apply --override one").out, "missing/override: No such");
    expect_text(last_state(), "Rejected");
    expect(run("planarian generations accept one").status == 64);
    instance_stop(daemon);
}

static json_t *only_approval(void)
{
    json_t *list = json_object_get(run_json("planarian approvals --json"), "approvals");

    expect(json_array_size(list) == 1);
    return json_array_get(list, 0);
}

SCENARIO(a_lower_security_level_asks_first)
{
    pid_t daemon = generations_start(NULL, NULL);

    write_text("good/security_level", "\xef\xbb\xbf"
                                      "3\r\n");
    must("planarian apply good");

    Run asked = run("planarian rollback");
    expect(asked.status == 75);
    expect_contains(asked.out, "security level 0, below the floor of 3");
    eventually(30, notice_count("approval") == 1);
    must("planarian deny %lld", json_get_integer(only_approval(), "id"));
    await_state("Rejected");

    /* A restart ends the request, and its token with it. */
    expect(run("planarian rollback").status == 75);
    const char *stale = json_get_string(only_approval(), "token");
    instance_stop(daemon);
    daemon = instance_start();
    expect(run("planarian rollback").status == 75);

    json_int_t id = json_get_integer(only_approval(), "id");
    const char *token = json_get_string(only_approval(), "token");
    expect(run("planarian approve %lld --token %s", id, stale).status == 77);
    expect_text(read_text("live"), "good\n");
    must("planarian approve %lld", id);
    await_state("Committed");
    expect_text(read_text("live"), "base\n");

    must("planarian journal compact");
    finish(daemon, SIGKILL);
    daemon = instance_start();
    expect_contains(run("planarian approve %lld --token %s", id, token).err, "has been used");
    expect(json_get_integer(run_json("planarian generations --json"), "security_floor") == 3);
    instance_stop(daemon);
}

SCENARIO(a_generation_that_cannot_read_the_journal_asks_first)
{
    pid_t daemon = generations_start(NULL, NULL);

    must("planarian journal kinds | grep -v '^Hold ' | sed 's/ Withdrawal.withdraws//' "
         ">good/journalKinds");
    must("planarian apply good && planarian rollback");
    must("planarian hold --reason test && planarian release");

    Run asked = run("planarian apply good");
    expect(asked.status == 75);
    expect_contains(asked.out, "in the journal: Hold, Withdrawal.withdraws");

    must("echo 'mode: observe' >>config/planarian.yaml && planarian reload");
    expect_contains(run("planarian approve %lld", json_get_integer(only_approval(), "id")).err,
                    "the mode is \"observe\"");
    expect_text(read_text("live"), "base\n");
    instance_stop(daemon);
}
