/* The journal under a real daemon: damage, crashes, and disks that fill or fail. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/strv.h"
#include "gym/journal/app.h"
#include "gym/journal/volume.h"

static void expect_observing_without_repair(void)
{
    must("rm up");
    await_status("service:app", "failed");
    eventually(30, streq(machine("mutation"), "blocked"));
    eventually(30, strstr(read_text("notices"), "\"target\":\"journal\""));
    throughout(1, repairs() == 0);
}

static void flip_a_bit_in(const char *kind)
{
    json_t *record = run_json("planarian journal show --json --kind %s | head -n1", kind);
    FILE *file = fopen("state/journal/journal", "r+e");
    long offset = json_get_integer(record, "offset") + json_get_integer(record, "length") / 2;

    expect(file && fseek(file, offset, SEEK_SET) == 0);
    int byte = fgetc(file);
    expect(fseek(file, offset, SEEK_SET) == 0 && fputc(byte ^ 1, file) != EOF && fclose(file) == 0);
}

SCENARIO(damage_stops_mutation_until_recovery_and_release)
{
    pid_t daemon = start_app("touch up");

    must("planarian suppress service:other");
    instance_stop(daemon);
    flip_a_bit_in("DaemonStarted");
    char *before = must("cksum <state/journal/journal");

    Run verified = run("planarian journal verify --json");
    expect(verified.status == 65 && run("planarian journal show").status == 65);
    expect_contains(verified.out, "\"result\":\"integrity\"");

    daemon = instance_start();
    expect_text(machine("integrity"), "failed");
    expect_observing_without_repair();
    expect(run("planarian hold").status == 65 && run("planarian journal compact").status == 65);
    expect_text(must("cksum <state/journal/journal"), before);

    expect_contains(must("planarian journal recover"), "Lost: record");
    expect_text(must("cat state/journal/journal.damaged-* | cksum"), before);
    eventually(30, streq(machine("integrity"), "ok"));
    await_status("service:other", "suppressed");
    expect_contains(must("planarian history"), "JournalRecovered");

    must("touch up");
    await_status("service:app", "running");
    must("rm up");
    await_status("service:app", "failed");
    throughout(1, repairs() == 0);
    must("planarian release");
    eventually(30, repairs() == 1);
    instance_stop(daemon);
    must("planarian journal verify");
}

SCENARIO(damage_repeats_no_notice_that_was_delivered_beyond_it)
{
    pid_t daemon = start_app("touch up");

    must("rm up");
    eventually(30, notice_count("resolved") == 1);
    instance_stop(daemon);
    flip_a_bit_in("IncidentOpened");

    daemon = instance_start();
    eventually(30, strstr(read_text("notices"), "Integrity failure"));
    expect(count_text(read_text("notices"), "service:app\"") == 2);
    instance_stop(daemon);
}

SCENARIO(a_lost_file_is_an_integrity_failure_and_never_a_fresh_start)
{
    expect(run("planarian journal verify").status == 66);
    expect(run("planarian journal compact").status == 66 && access("state", F_OK) < 0);

    pid_t daemon = start_app("touch up");
    must("planarian suppress service:other && planarian journal compact");
    instance_stop(daemon);
    must("cp -a state/journal good");

    STRV_FOREACH(mishap, STRV("rm checkpoint", ": >checkpoint", "rm journal", ": >journal")) {
        must("rm -r state/journal && cp -a good state/journal && cd state/journal && %s", *mishap);
        expect(run("planarian journal verify").status == 65);
        daemon = instance_start();
        expect_text(machine("integrity"), "failed");
        expect_text(machine("mutation"), "blocked");
        instance_stop(daemon);
        expect(run("planarian journal verify").status == 65);
        must("planarian journal recover && planarian journal verify");
    }

    daemon = instance_start();
    await_status("service:other", "suppressed");

    /* A running daemon notices at its next write, and still knows all that was decided. */
    must("rm state/journal/journal state/journal/checkpoint");
    expect(run("planarian hold service:app").status != 0);
    eventually(30, streq(machine("integrity"), "failed"));
    must("planarian journal recover");
    eventually(30, streq(machine("integrity"), "ok"));
    await_status("service:other", "suppressed");
    instance_stop(daemon);
}

SCENARIO(a_suppression_and_a_spent_budget_survive_compaction_and_kill)
{
    pid_t daemon = start_app("true");

    must("planarian suppress service:other && rm up");
    eventually(30, notice_count("gave-up") == 1);
    must("planarian journal compact");
    expect_text(must("planarian journal show --kind StopAndSuppress"), "");
    finish(daemon, SIGKILL);

    daemon = instance_start();
    await_status("service:other", "suppressed");
    await_status("service:app", "failed");
    throughout(2, repairs() == 2);
    instance_stop(daemon);
}

SCENARIO(no_acknowledged_decision_is_lost_to_kill)
{
    instance_settings(NULL);
    must("sed -i s/1MiB/256KiB/ config/planarian.yaml");

    for (int round = 0; round < 6; round++) {
        pid_t daemon = start_app("true");

        /* Each reason is a higher number than the last, and is noted once it is acknowledged. */
        write_text("decide",
                   "#!/bin/sh\ni=%d000\nwhile planarian suppress service:other --reason $i; do\n"
                   "echo $i >>acknowledged; i=$((i + 1))\n"
                   "[ $((i %% 3)) != 0 ] || planarian journal compact\ndone >/dev/null 2>&1\n",
                   round + 1);
        must("rm -f acknowledged");
        pid_t client = spawn("./decide");
        eventually(30, *read_text("acknowledged"));
        sleep_ms(round * 17);
        finish(daemon, SIGKILL);
        finish(client, 0);

        must("planarian journal verify");
        json_t *last = run_json("for where in --checkpoint ''; do planarian journal show --json "
                                "--kind StopAndSuppress $where; done | tail -n1");
        expect(strcmp(json_get_string(last, "reason"), must("tail -n1 acknowledged")) >= 0);
    }
}

SCENARIO(readers_see_no_damage_while_the_daemon_compacts)
{
    pid_t daemon = start_app("true");
    pid_t follower = spawn("planarian journal show --follow --json --unit service:other >followed");

    write_text("churn", "#!/bin/sh -e\nfor i in $(seq 25); do planarian hold; planarian release; "
                        "planarian journal compact; done >/dev/null\ntouch churned\n");
    pid_t churn = spawn("./churn");
    must("for i in $(seq 1000); do planarian journal verify >/dev/null || exit; "
         "test ! -e churned || break; done");
    expect(finish(churn, 0) == 0);

    must("planarian suppress service:other --reason 'after all that'");
    eventually(30, strstr(read_text("followed"), "after all that"));
    expect(count_text(read_text("followed"), "StopAndSuppress") == 1);
    expect(!strstr(read_text("followed"), "service:app"));
    expect(finish(follower, SIGTERM) == 128 + SIGTERM);
    instance_stop(daemon);
}

SCENARIO(a_full_disk_still_records_decisions, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q", 16);
    pid_t daemon = start_app("touch up");

    volume_fill();
    must("planarian suppress service:other && planarian journal compact");
    finish(daemon, SIGKILL);
    daemon = instance_start();
    await_status("service:other", "suppressed");
    must("planarian lift service:other && planarian journal compact");
    instance_stop(daemon);
}

/* A reflink copy takes the file's reservation away, as a snapshot does. */
static pid_t run_out_of_space(const char *shared)
{
    volume_mount("mkfs.xfs -q", 300);
    pid_t daemon = start_app("touch up");

    must("cp %s/planarian .", gym_build());
    must("mkdir state/copy && cd state/journal && cp --reflink=always %s ../copy", shared);
    volume_fill();
    expect_observing_without_repair();
    expect_contains(machine("blocked_because"), "NoSpace");

    expect_contains(must("planarian transactions --json"), "NoSpace");
    expect(!strstr(must("setpriv --reuid 65534 --regid 65534 --clear-groups ./planarian "
                        "transactions --json"),
                   "NoSpace"));
    return daemon;
}

SCENARIO(writing_resumes_unaided_when_space_returns, .needs_root = true)
{
    pid_t daemon = run_out_of_space("journal sentinel");

    volume_unfill();
    eventually(30, repairs() == 1);
    instance_stop(daemon);
    expect_contains(must("planarian history service:app"), "IncidentOpened");
}

SCENARIO(the_sentinel_blocks_mutation_until_it_is_resolved, .needs_root = true)
{
    pid_t daemon = run_out_of_space("journal");

    expect_contains(machine("blocked_because"), "RecoveryFailed");
    volume_unfill();
    eventually(30, run("planarian journal compact").status == 0);
    finish(daemon, SIGKILL);

    daemon = instance_start();
    expect_contains(machine("blocked_because"), "RecoveryFailed");
    await_status("service:app", "failed");
    throughout(1, repairs() == 0);
    must("planarian resolve journal --manual-repaired");
    eventually(30, repairs() == 1);
    instance_stop(daemon);
}

SCENARIO(a_read_only_disk_stops_mutation_until_it_is_writable, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q", 16);
    pid_t daemon = start_app("touch up");

    eventually(30, run("mount -o remount,ro state").status == 0);
    expect_observing_without_repair();
    expect_contains(machine("journal_problem"), "Read-only");
    must("mount -o remount,rw state");
    eventually(30, repairs() == 1);
    instance_stop(daemon);
    must("planarian journal verify");
}

SCENARIO(a_person_is_told_when_a_failing_disk_turns_out_damaged, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q", 16);
    pid_t daemon = start_app("touch up");

    must("mkdir writable && mount --bind state writable");
    eventually(30, run("mount -o remount,bind,ro state").status == 0);
    expect_observing_without_repair();
    must("rm writable/journal/checkpoint");
    eventually(30, strstr(read_text("notices"), "Integrity failure"));
    expect_text(json_get_string(incident_on("journal"), "kind"), "integrity");

    /* Nor does a mistake that a reload would refuse end the daemon when it starts afresh. */
    instance_manifest("units: [");
    must("mount -o remount,bind,rw state && planarian journal recover && planarian release");
    eventually(30, repairs() == 1);
    instance_stop(daemon);
}

SCENARIO(a_dead_disk_stops_mutation_and_a_person_is_told, .needs_root = true)
{
    volume_mount("mkfs.xfs -q", 300);
    pid_t daemon = start_app("touch up");

    must("planarian suppress service:other");
    /* As a power cut: what was not synced is gone, and all I/O fails from here on. */
    must("mountpoint state && xfs_io -x -c shutdown state");
    expect_observing_without_repair();
    expect_contains(machine("journal_problem"), "Input/output error");
    instance_stop(daemon);

    must("umount state && mount -o loop image state && planarian journal verify");
    instance_start();
    await_status("service:other", "suppressed");
}
