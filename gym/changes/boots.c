/* Changes that need a boot. The instance has a GRUB of its own, and a boot is a new boot id. */
#include <signal.h>

#include "base/strv.h"
#include "gym/changes/bed.h"

#define BOOT_SETTINGS "boot: {confirm_after: 1s}"

static void make_bootable(const char *name)
{
    must("(echo %s; seq 9000) >%s/kernel", name, name);
}

static pid_t start(void)
{
    must("mkdir boot && mount -t tmpfs -o size=256k tmpfs boot");
    write_text("proc/cmdline", "root=/dev/vda\n");
    write_text("boot/grub/grub.cfg", "menuentry Debian {\n}\nsource $prefix/planarian/menu.cfg\n");

    pid_t daemon = generations_start(NULL, BOOT_SETTINGS);
    make_bootable("good");
    make_bootable("bad");
    return daemon;
}

/* The generation is NULL for the distribution's own entry. */
static pid_t boot_into(pid_t daemon, const char *generation)
{
    finish(daemon, SIGKILL);
    write_text("proc/cmdline", "root=/dev/vda %s%s\n", generation ? "planarian.generation=" : "",
               generation ? generation_path(generation) : "");
    must("id=$(mktemp -p .); cat /proc/sys/kernel/random/uuid >$id; "
         "mount --bind $id /proc/sys/kernel/random/boot_id");
    return instance_start();
}

static bool has_entry(const char *name)
{
    return run("grep -rq 'planarian.generation=%s' boot", generation_path(name)).status == 0;
}

SCENARIO(a_boot_only_change_is_admitted_and_confirmed_or_withdrawn, .needs_root = true)
{
    pid_t daemon = start();

    expect_contains(run("planarian apply --boot base").out, "has no kernel");
    expect_contains(must("planarian apply --boot bad"), "reboot to try");
    expect_text(read_text("live"), "base\n");
    write_text("config/units.d/units.yaml", "%s    grace: 0s\n",
               read_text("config/units.d/units.yaml"));
    daemon = boot_into(daemon, "bad");
    expect(run("planarian admit").status == 2);
    expect_text(last_state(), "Reverted");
    expect(!has_entry("bad") && streq(read_text("live"), "base\n"));

    daemon = boot_into(daemon, NULL);
    must("planarian apply --boot good");
    daemon = boot_into(daemon, NULL);
    await_state("Reverted");
    expect(!has_entry("good"));

    must("planarian apply --boot good && planarian gc");
    expect(has_entry("good"));
    daemon = boot_into(daemon, "good");
    expect_contains(must("planarian admit"), "admitted");
    finish(daemon, SIGKILL);
    daemon = instance_start();
    await_state("Committed");
    expect_text(generation_marked("known_good"), "good");
    expect_text(generation_marked("live_tested"), "");
    must("planarian gc");
    expect(has_entry("good"));
    instance_stop(daemon);
}

SCENARIO(a_new_kernel_is_known_good_only_after_a_boot, .needs_root = true)
{
    pid_t daemon = start();

    expect_contains(must("planarian apply good"), "It changes the kernel, which only a reboot");
    throughout(2, streq(generation_marked("known_good"), ""));
    daemon = boot_into(daemon, "good");
    eventually(30, streq(generation_marked("known_good"), "good"));
    instance_stop(daemon);
}

SCENARIO(a_full_boot_partition_reverts_the_change, .needs_root = true)
{
    pid_t daemon = start();

    run("cat /dev/zero >boot/filler; truncate -s -16k boot/filler");
    STRV_FOREACH(option, STRV("", "--boot")) {
        expect_contains(run("planarian apply %s good", *option).out, "NoSpace");
        expect_text(last_state(), "Reverted");
        expect_text(read_text("live"), "base\n");
        expect(!has_entry("good") && streq(must("find boot -name linux"), ""));
    }
    instance_stop(daemon);
}
