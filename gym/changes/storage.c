/* Real filesystems fill up under a change. The journal, the builds and the override share one. */
#include <signal.h>
#include <unistd.h>

#include "gym/changes/bed.h"
#include "gym/journal/volume.h"

#define NEEDS_SPACE "head -c 64k /dev/zero >state/data"

static const struct {
    const char *step; /* The disk fills just before it. */
    const char *override;
    bool revert_needs_space;
    const char *end;
} rows[] = {
    {"stage", "echo new >live", false, "Rejected"},
    {"build", "echo new >live", false, "Rejected"},
    {"activate", "echo half >live; " NEEDS_SPACE, false, "Reverted"},
    {"promote", "echo new >live", false, "Reverted"},
    {"revert", "echo 503 >health; echo sick >live", false, "Reverted"},
    {"revert", "echo 503 >health; echo sick >live", true, "RecoveryFailed"},
    {"commit", "echo 200 >health; echo new >live", false, "Committed"},
};

static void check_row(size_t row)
{
    bool committed = streq(rows[row].end, "Committed");

    expectf(streq(last_state(), rows[row].end), "%s ended %s", rows[row].step, last_state());
    expect_text(read_text("state/override"), committed ? read_text("new") : "original\n");
    expect_text(must("ls state | grep -c ^override"), "1");

    if (streq(rows[row].end, "RecoveryFailed")) {
        expect_contains(json_get_string(last_transaction(), "observed"), "NoSpace");
        expect_text(mutation_status(), "blocked");
        eventually(30, strstr(read_text("notices"), "RecoveryFailed"));
        must("planarian resolve %lld --manual-repaired",
             json_get_integer(last_transaction(), "id"));
        return;
    }
    expect_text(read_text("live"), committed ? "new\n" : "base\n");
    if (!committed && !streq(rows[row].step, "revert"))
        expect_contains(json_get_string(last_transaction(), "reason"), "NoSpace");
    if (streq(rows[row].end, "Rejected")) {
        expect_text(json_get_string(incident_on("storage:generations"), "kind"), "storage");
        expect_contains(run("planarian apply --override new").err, "incident is still open");
    }
}

SCENARIO(the_disk_fills_before_each_step, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q -b 4096", 16);
    gate_steps();
    write_text("state/override", "original\n");

    pid_t daemon = generations_start(NULL, NULL);
    for (size_t row = 0; row < ELEMENTSOF(rows); row++) {
        make_generation("base", 200, rows[row].revert_needs_space ? NEEDS_SPACE : NULL);
        write_text("new", "%s\n", rows[row].override);
        hold_step(rows[row].step);
        must("planarian apply --no-wait --override new");
        await_step(rows[row].step);
        volume_fill();
        release_step(rows[row].step);

        eventually(60, json_get_boolean(last_transaction(), "finished"));
        check_row(row);
        must("rm -rf state/filler* state/data");
        eventually(30, !incident_on("storage:generations"));
    }
    instance_stop(daemon);
}

static pid_t start_with_collector(void)
{
    generations_prepare(NULL, "gc: [{command: 'cd $PLANARIAN_HOME; echo >>collections; "
                              "test -e stubborn || rm -f state/filler*'}]");
    write_text("config/units.d/storage.yaml",
               "units:\n  device:fs-journal:\n    budget: {repairs: 100, window: 1min}\n"
               "    probes: {space: {filesystem: %s/state, min_free: 4MiB}}\n",
               gym_home());

    pid_t daemon = instance_start();
    await_status("device:fs-journal", "running");
    await_status("service:web", "running");
    return daemon;
}

SCENARIO(only_emergency_collection_starts_on_a_full_disk, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q -b 4096", 16);

    pid_t daemon = start_with_collector();
    write_text("stubborn", "\n");
    volume_fill();
    eventually(30, access("collections", F_OK) == 0);
    expect_contains(must("planarian journal show --json | grep CollectGarbage"),
                    "\"emergency\":true");

    write_text("health", "503\n");
    eventually(30, incident_on("service:web"));
    expect_contains(run("planarian apply good").err, "NoSpace");
    throughout(1, access("repairs", F_OK) < 0);

    unlink("stubborn");
    await_status("device:fs-journal", "running");
    eventually(30, access("repairs", F_OK) == 0);
    instance_stop(daemon);
}

SCENARIO(a_disk_that_fills_between_steps_ends_the_change, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q -b 4096", 16);

    pid_t daemon = start_with_collector();
    write_text("stubborn", "\n");
    write_text("health", "hang\n");
    must("planarian apply --no-wait good");
    await_state("Built");
    volume_fill();
    await_state("Rejected");
    expect_contains(json_get_string(last_transaction(), "reason"), "NoSpace");

    finish(daemon, SIGKILL);
    must("rm state/filler*; echo 200 >health");
    daemon = instance_start();
    eventually(30, !incident_on("storage:generations"));
    await_status("device:fs-journal", "running");

    make_generation("greedy", 200, "head -c 32M /dev/zero >state/filler || true");
    write_text("config/planarian.yaml", "%s",
               must("sed 's/settle: .*/settle: 2s/' config/planarian.yaml"));
    must("planarian reload");
    expect_contains(run("planarian apply greedy").out, "device:fs-journal fails");
    expect_text(last_state(), "Reverted");
    expect_text(read_text("live"), "base\n");
    instance_stop(daemon);
}

SCENARIO(a_reservation_that_cannot_be_restored_fails_the_journals_unit, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q -b 4096", 16);
    instance_manifest("units: {device:fs-journal: {probes: {space: "
                      "{filesystem: %s/state, min_free: 0}}}}",
                      gym_home());

    pid_t daemon = instance_start();
    await_status("device:fs-journal", "running");
    kill(daemon, SIGSTOP);
    must("rm state/journal/checkpoint.spare");
    volume_fill();
    kill(daemon, SIGCONT);
    must("planarian hold");
    eventually(30, strstr(run("planarian status device:fs-journal").out, "reservation"));
    expect_text(unit_status("device:fs-journal"), "failed");

    volume_unfill();
    must("planarian release");
    await_status("device:fs-journal", "running");
    instance_stop(daemon);
}

/* Or it would collect while the disk is still being filled. */
static void fill_behind_its_back(pid_t daemon)
{
    kill(daemon, SIGSTOP);
    volume_fill();
    kill(daemon, SIGCONT);
}

/* A snapshot takes the reservation away, so either ending is right; a silent one is not. */
SCENARIO(a_full_btrfs_collects_or_says_that_it_cannot, .needs_root = true)
{
    volume_mount("mkfs.btrfs -q --mixed", 64);

    pid_t daemon = start_with_collector();
    for (int i = 0; i < 10; i++)
        must("planarian hold --reason reuse && planarian release && planarian journal compact");
    fill_behind_its_back(daemon);
    eventually(30, access("collections", F_OK) == 0);
    eventually(
        30, run("btrfs filesystem sync state && planarian status device:fs-journal").status == 0);

    must("btrfs subvolume snapshot state state/snapshot; rm collections");
    fill_behind_its_back(daemon);
    eventually(30, access("collections", F_OK) == 0 || incident_on("journal"));
    if (access("collections", F_OK) == 0) {
        expect_contains(must("planarian journal show --json"), "CollectGarbage");
    } else {
        expect_text(mutation_status(), "blocked");
        expect_contains(must("planarian incidents --json"), "NoSpace");
    }
    instance_stop(daemon);
}

/* A reflink copy takes the journal's reservation away, so only the sentinel can be written. */
SCENARIO(a_change_that_cannot_be_recorded_says_so_and_is_reverted_once_resolved, .needs_root = true)
{
    volume_mount("mkfs.xfs -q", 300);
    gate_steps();
    hold_step("activate");

    pid_t daemon = generations_start(NULL, NULL), client = spawn("planarian apply good >said");
    await_step("activate");
    must("cp --reflink=always state/journal/journal state/copy");
    volume_fill();
    release_step("activate");
    expect(finish(client, 0) == 2);
    expect_contains(read_text("said"), "cannot go on");
    expect_contains(read_text("said"), "NoSpace");
    /* If a mere remark was the first to be refused, the sentinel rises at the next attempt. */
    eventually(30, strstr(run("planarian status").out, "planarian resolve journal"));
    expect_text(mutation_status(), "blocked");

    volume_unfill();
    eventually(30, run("planarian resolve journal --manual-repaired").status == 0);
    await_state("Reverted");
    expect_text(read_text("live"), "base\n");
    instance_stop(daemon);
}
