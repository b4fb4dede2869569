/* The filesystem contract: the store on real filesystems with no space left. */
#include <signal.h>
#include <stdio.h>

#include "core/model/state.h"
#include "core/store/store.h"
#include "gym/journal/volume.h"

static State state;
static Store *store;

static const StoreStatus *reopen(void)
{
    Places places;

    places_init(&places, NULL);
    store_free(store);
    state_done(&state);
    expect(store_open(NULL, &places, 0, &state, NULL, &store) == 0);
    return store_status(store);
}

static int decide(void)
{
    Record record = {RECORD_PASSED, state.seq + 1, .unit = "u", .probe = "p",
                     .fingerprint = state.seq + 1};

    expect(state_apply(&state, &record) == 0);
    store_append(store, &record);
    return store_flush(store);
}

static void expect_after_reopening(uint64_t seq)
{
    expect(reopen()->health == STORE_OK && state.seq == seq);
    expect(unit_state_probe(state_unit(&state, "u"), "p")->passed_as == seq);
    must("planarian journal verify");
}

static void init(void)
{
    write_text("config/planarian.yaml", "journal: {size: 256KiB}\n");
    json_t *result = run_json("planarian journal init --json");
    expect(json_get_integer(result, "reserved") >= 512 << 10);
    expect(json_get_boolean(result, "guaranteed"));
    expect(reopen()->reservation_intact);
}

/* 47 records go once round the journal, and through a checkpoint. */
static void expect_writes_succeed(int records)
{
    uint64_t before = state.seq;

    for (int i = 0; i < records; i++)
        expectf(decide() == 0, "record %d: %s", i, store_status(store)->problem);
    expect(store_status(store)->usage.checkpoint_seq > before);
    expect_after_reopening(before + records);
}

/* Where the contract does not hold, a write may still find room; if not, that must be said. */
static void expect_written_or_explicit(void)
{
    int r = 0;

    for (int i = 0; i < 100 && r == 0; i++)
        r = decide();

    const StoreStatus *status = store_status(store);
    printf("with shared blocks: %s\n", r == 0 ? "written" : status->problem);
    expect(r == 0 || (status->health == STORE_NO_SPACE && store_why_blocked(store)));
    must("planarian journal verify");

    volume_unfill();
    eventually(60, store_flush(store) == 0);
    expect(!store_why_blocked(store) != status->sentinel.raised);
    expect_after_reopening(state.seq);
}

SCENARIO(a_full_ext4_takes_records_and_checkpoints, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q", 16);
    init();
    volume_fill();
    expect_writes_succeed(150);
}

SCENARIO(a_full_xfs_takes_records_until_a_reflink_shares_them, .needs_root = true)
{
    volume_mount("mkfs.xfs -q", 300);
    init();
    volume_fill();
    expect_writes_succeed(150);

    volume_unfill();
    must("cp -r --reflink=always state/journal state/copy");
    volume_fill();
    expect_written_or_explicit();
}

SCENARIO(a_full_btrfs_takes_records_until_a_snapshot_shares_them, .needs_root = true)
{
    volume_mount("mkfs.btrfs -q -m single", 128);
    init();
    expect_contains(must("lsattr -l state/journal/journal"), "No_COW");
    volume_fill();
    expect_writes_succeed(150);

    volume_unfill();
    must("btrfs subvolume snapshot -r state state/snapshot");
    volume_fill();
    expect_written_or_explicit();

    /* And again, after the journal has been reused since the snapshot. */
    expect_writes_succeed(150);
    volume_fill();
    expect_written_or_explicit();
}

SCENARIO(a_full_zfs_pool_takes_records_even_after_a_snapshot, .needs_root = true)
{
    need_program("zfs-fuse");
    /* Its cache of pools must not be the machine's. */
    must("mkdir -p /run/lock/zfs /run/zfs && for d in /var/lib/zfs /etc/zfs; do "
         "test ! -d $d || mount -t tmpfs tmpfs $d; done");
    pid_t daemon = spawn("zfs-fuse --no-daemon --no-kstat-mount");
    eventually(30, run("zpool list").status == 0);
    must("truncate -s 128M image && zpool create -m $PWD/state gym $PWD/image && "
         "zfs create gym/journal");

    init();
    expect(!streq(must("zfs get -Hp -o value refreservation gym/journal"), "0"));
    must("zfs snapshot gym/journal@before");
    volume_fill();
    expect_writes_succeed(60);

    store_free(store);
    finish(daemon, SIGKILL);
}

SCENARIO(a_disk_too_full_for_a_new_journal_is_left_as_it_was, .needs_root = true)
{
    volume_mount("mkfs.ext4 -q", 16);
    Run refused = run("planarian journal init");
    expect(refused.status == 2);
    expect_contains(refused.err, "NoSpace");
    expect_text(must("ls state/journal"), "");
    expect(run("planarian journal verify").status == 66);
}
