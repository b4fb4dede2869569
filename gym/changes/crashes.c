/* The daemon dies or hangs in each state, and its successor or the watchdog ends the change. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gym/changes/bed.h"
#include "gym/servers/servers.h"

static const struct {
    const char *state;
    const char *generation;
    const char *step; /* The one to hold; if NULL, a probe that hangs holds the state. */
    const char *end;
    const char *live;
} rows[] = {
    {"Prepared", "good", "stage", "Rejected", "base\n"},
    {"Staged", "good", "build", "Rejected", "base\n"},
    {"Built", "good", NULL, "Rejected", "base\n"},
    {"Activating", "half", "half", "Reverted", "base\n"},
    {"Checking", "hangs", NULL, "Reverted", "base\n"},
    {"Checking", "good", "promote", "Reverted", "base\n"},
    {"Reverting", "bad", "revert", "Reverted", "base\n"},
    {"Promoted", "good", "commit", "Committed", "good\n"},
};

static pid_t prepare(void)
{
    gate_steps();
    make_generation("half", 200, "echo half >live; echo $$ >half.pid; touch held-half; sleep 600");
    make_generation("hangs", 200, "echo hangs >live; echo hang >health; exit");
    return generations_start("  lease: 600ms", NULL);
}

static void reach(size_t row)
{
    if (rows[row].step)
        hold_step(rows[row].step);
    if (streq(rows[row].state, "Built"))
        write_text("health", "hang\n");
    must("planarian apply --no-wait %s", rows[row].generation);
    if (rows[row].step)
        await_step(rows[row].step);
    await_state(rows[row].state);
}

static void see_it_end(size_t row)
{
    eventually(60, json_get_integer(last_transaction(), "epoch") == 2);
    if (rows[row].step)
        release_step(rows[row].step);
    eventually(60, json_get_boolean(last_transaction(), "finished") &&
                       !json_get_string(last_transaction(), "step"));
    expectf(streq(last_state(), rows[row].end), "%s ended %s", rows[row].state, last_state());
    expect_text(read_text("live"), rows[row].live);
    expect_text(xasprintf("%s\n", generation_marked("current")), rows[row].live);
    if (streq(rows[row].state, "Activating"))
        expect(run("ps -o stat= -p $(cat half.pid) | grep -v Z").status != 0);
}

SCENARIO(the_next_daemon_ends_a_change_in_any_state)
{
    pid_t daemon = prepare();

    for (size_t row = 0; row < ELEMENTSOF(rows); row++) {
        reach(row);
        finish(daemon, SIGKILL);
        write_text("health", "200\n");
        write_text("activations", "%s", "");
        daemon = instance_start();
        see_it_end(row);
        /* A revert that was under way is adopted, and not run again. */
        expect(count_text(read_text("activations"), "revert") == streq(rows[row].end, "Reverted"));
        await_status("service:web", "running");
    }
    instance_stop(daemon);
}

static void the_watchdog_ends_each(int signal)
{
    pid_t daemon = prepare();

    for (size_t row = 0; row < ELEMENTSOF(rows); row++) {
        reach(row);
        kill(daemon, signal);

        pid_t watchdog = spawn("planarian-watchdog");
        see_it_end(row);
        expect(finish(daemon, 0) == 128 + SIGKILL);
        expect(finish(watchdog, SIGTERM) == 0);
        write_text("health", "200\n");
        daemon = instance_start();
        await_status("service:web", "running");
    }
    expect(count_text(must("planarian journal show --json"), "\"watchdog\"") >= ELEMENTSOF(rows));
    eventually(30, notice_count("reverted") >= 4);
    instance_stop(daemon);
}

SCENARIO(the_watchdog_takes_over_from_a_dead_daemon_in_any_state)
{
    the_watchdog_ends_each(SIGKILL);
}

SCENARIO(the_watchdog_takes_over_from_a_frozen_daemon_in_any_state)
{
    the_watchdog_ends_each(SIGSTOP);
}

SCENARIO(the_watchdog_leaves_a_live_daemon_alone_and_the_client_sees_its_work)
{
    make_generation("slow", 200, "[ $PLANARIAN_ACTION = revert ] || sleep 4.5");

    pid_t daemon = generations_start("  lease: 3s", NULL), watchdog = spawn("planarian-watchdog");
    must("planarian apply slow");
    expect(json_get_integer(last_transaction(), "epoch") == 1);

    make_generation("fatal", 200, xasprintf("kill -KILL %d", daemon));
    Run applied = run("planarian apply fatal");
    expect(applied.status == 2);
    expect_contains(applied.out, "let its lease run out");
    expect_contains(applied.out, "where every unit passes");
    expect_text(read_text("live"), "slow\n");
    finish(watchdog, SIGTERM);
}

SCENARIO(the_watchdog_itself_tells_of_a_revert_that_failed)
{
    pid_t daemon = generations_start("  lease: 600ms", NULL);

    make_generation("fatal", 200, xasprintf("kill -KILL %d", daemon));
    make_generation("base", 200, "exit 1");
    run("planarian apply --no-wait fatal");
    expect(finish(daemon, 0) == 128 + SIGKILL);

    pid_t watchdog = spawn("planarian-watchdog");
    await_state("RecoveryFailed");
    eventually(30, notice_count("watchdog") == 1);
    expect_contains(read_text("notices"), "RecoveryFailed");
    finish(watchdog, SIGTERM);
}

/* No signal from within a pid namespace kills its first process. */
SCENARIO(a_person_is_told_if_the_daemon_cannot_be_killed, .needs_root = true)
{
    gate_steps();
    hold_step("activate");
    generations_prepare("  lease: 600ms", NULL);
    must("sed -i 's|^notify:|&\\n  - webhook: http://127.0.0.1:8081/|' config/planarian.yaml");
    server_start("health 8081 hook hook.log");

    pid_t outer = spawn("unshare --pid --fork --mount-proc planariad");
    eventually(30, run("planarian status").status == 0);
    must("planarian apply --no-wait good");
    await_step("activate");

    const char *daemon = must("pgrep -P %d", outer);
    must("kill -STOP %s", daemon);
    spawn("nsenter -t %s --pid --mount planarian-watchdog", daemon);
    eventually(60, notice_count("watchdog") == 1);
    expect_contains(read_text("hook.log"), "planariad cannot be killed");
    expect(json_get_integer(last_transaction(), "epoch") == 1);
}

SCENARIO(a_failed_revert_blocks_repairs_until_it_is_resolved)
{
    pid_t daemon = generations_start(NULL, NULL), watchdog = spawn("planarian-watchdog");

    write_text("state/override", "original\n");
    write_text("sick", "echo 503 >health; touch wrecked\n");
    make_generation("base", 200, "if [ -e wrecked ]; then echo 'cannot go back' >&2; exit 1; fi");
    Run applied = run("planarian apply --override sick");
    expect(applied.status == 2);
    expect_contains(applied.out, "RecoveryFailed");

    must("planarian journal compact");
    finish(daemon, SIGKILL);
    finish(watchdog, SIGKILL);
    write_text("config/units.d/units.yaml", "%s    grace: 0s\n",
               read_text("config/units.d/units.yaml"));
    daemon = instance_start();
    watchdog = spawn("planarian-watchdog");

    json_t *failed = last_transaction();
    json_int_t id = json_get_integer(failed, "id");
    char *target = xasprintf("transaction:%lld", id);
    expect_text(json_get_string(failed, "state"), "RecoveryFailed");
    expect_text(json_get_string(failed, "base"), generation_path("base"));
    expect_text(json_get_string(failed, "failed_step"), "revert");
    expect_contains(json_get_string(failed, "observed"), "cannot go back");
    expect_text(json_get_string(failed, "override_hash"), must("sha256sum <sick | cut -c-64"));
    expect_text(json_get_string(failed, "base_override_hash"),
                must("sha256sum <state/override | cut -c-64"));
    expect_text(json_get_string(incident_on(target), "kind"), "recovery");

    /* Nothing else clears it. */
    eventually(30, incident_on("service:web"));
    run("planarian acknowledge %lld", json_get_integer(incident_on(target), "id"));
    must("planarian clear service:web && planarian reload && planarian suppress service:web && "
         "planarian lift service:web");
    expect(run("planarian resolve %lld", id).status == 64);
    throughout(2, streq(mutation_status(), "blocked") && access("repairs", F_OK) < 0);

    must("planarian resolve %lld --manual-repaired", id);
    finish(daemon, SIGKILL);
    daemon = instance_start();
    expect_text(mutation_status(), "allowed");
    expect(!incident_on(target));
    eventually(30, access("repairs", F_OK) == 0);
    expect(run("planarian resolve %lld --as-reverted", id).status == 2);
    finish(watchdog, SIGTERM);
    instance_stop(daemon);
}

SCENARIO(a_rollback_after_a_failed_revert_goes_no_further_back)
{
    make_generation("fragile", 200, "test ! -e wrecked");
    make_generation("wrecker", 200, "touch wrecked; exit 1");

    pid_t daemon = generations_start(NULL, NULL);
    must("planarian apply fragile");
    expect_contains(run("planarian apply wrecker").out, "RecoveryFailed");
    must("rm wrecked && planarian rollback");
    expect_text(read_text("activations"), "fragile apply\nfragile apply\n");
    expect_text(mutation_status(), "blocked");
    must("planarian rollback");
    expect_text(read_text("live"), "base\n");
    instance_stop(daemon);
}

SCENARIO(the_watchdog_reports_an_integrity_failure)
{
    expect(run("planarian-watchdog --once").status == 66);

    pid_t daemon = generations_start(NULL, NULL);
    must("planarian journal compact");
    instance_stop(daemon);
    must("planarian-watchdog --once");

    pid_t watchdog = spawn("planarian-watchdog 2>watchdog.log");
    must("printf X | dd of=state/journal/checkpoint bs=1 seek=120 conv=notrunc status=none");
    eventually(30, strstr(read_text("watchdog.log"), "Integrity failure"));
    expect(run("planarian-watchdog --once").status == 65);
    expect(finish(watchdog, SIGTERM) == 0);
}
