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
static void change_boot(const char *generation)
{
    write_text("proc/cmdline", "root=/dev/vda %s%s\n", generation ? "planarian.generation=" : "",
               generation ? generation_path(generation) : "");
    must("id=$(mktemp -p .); cat /proc/sys/kernel/random/uuid >$id; "
         "mount --bind $id /proc/sys/kernel/random/boot_id");
}

static pid_t boot_into(pid_t daemon, const char *generation)
{
    finish(daemon, SIGKILL);
    change_boot(generation);
    return instance_start();
}

/* Whether the default or the next boot is planarian's to choose. */
static bool has_own_default(void)
{
    return run("grep -E '^planarian_(once|default)=.' boot/grub/planarian/env").status == 0;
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

SCENARIO(a_rollback_gives_the_boot_default_back, .needs_root = true)
{
    pid_t daemon = start();

    make_generation("better", 200, NULL);
    make_bootable("better");
    must("planarian apply good && planarian apply better");
    must("planarian rollback --to accepted_baseline");
    expect(!has_own_default() && !has_entry("good") && !has_entry("better"));

    /* Merely applying a generation that brings no kernel leaves the kernel as it is. */
    must("planarian apply good && planarian apply base");
    expect(has_own_default() && has_entry("good"));
    instance_stop(daemon);
}

SCENARIO(a_repair_counts_against_a_candidate_though_its_unit_is_removed, .needs_root = true)
{
    pid_t daemon = start();

    must("sed -i 's/after: 1s/after: 1h/' config/planarian.yaml && planarian apply --boot good");
    daemon = boot_into(daemon, "good");
    must("planarian admit && planarian repair service:web && rm config/units.d/units.yaml");
    must("sed -i 's/after: 1h/after: 1s/' config/planarian.yaml && planarian reload");
    await_state("Reverted");
    expect_contains(json_get_string(last_transaction(), "reason"), "service:web needed a repair");
    instance_stop(daemon);
}

/* There is no systemd here to say what started early. */
SCENARIO(a_boot_that_cannot_be_checked_against_its_closure_is_not_admitted, .needs_root = true)
{
    pid_t daemon = start();

    write_text("good/closure", "/usr\n");
    must("sed -i 's/^boot: {/&ready_timeout: 3s, /' config/planarian.yaml");
    must("planarian apply --boot good");
    daemon = boot_into(daemon, "good");
    Run refused = run("planarian admit");
    expect(refused.status == 2);
    expect_contains(refused.out, "could not be checked against its closure");
    instance_stop(daemon);
}

/* Adds a system to a Nix store of the scenario's own. It logs what it is asked to do. */
static char *add_nix_system(const char *name)
{
    const char *home = gym_home();

    write_text("system/bin/switch-to-configuration", "#!/bin/sh\necho %s $1 >>%s/switches\n", name,
               home);
    write_text(
        "system/boot.json",
        "{\"org.nixos.bootspec.v1\": {\"kernel\": \"%s/good/kernel\", \"init\": \"/%s/init\", "
        "\"kernelParams\": [\"quiet\"]}}",
        home, name);
    return must("nix-store --add system");
}

SCENARIO(a_nix_system_gets_the_profile_only_once_it_is_confirmed, .needs_root = true)
{
    need_program("nix-store");
    setenv("NIX_STORE_DIR", generation_path("nix/store"), 1);
    setenv("NIX_STATE_DIR", generation_path("nix/var"), 1);
    setenv("NIX_LOG_DIR", generation_path("nix/log"), 1);
    setenv("NIX_CONF_DIR", generation_path("nix"), 1);
    setenv("NIX_REMOTE", "local", 1);
    write_text("nix/nix.conf", "build-users-group =\nsubstituters =\nsandbox = false\n");

    const char *old = add_nix_system("old"), *new = add_nix_system("new");
    must("nix-env -p nix/var/profiles/system --set %s", old);
    instance_stop(start());
    must("rm -r state");
    instance_settings("generations: {backend: nix}\n" BOOT_SETTINGS);

    pid_t daemon = instance_start();
    must("planarian apply --boot %s", new);
    must("grep -rq 'init=/new/init.*quiet' boot/grub/planarian");
    expect_text(must("realpath nix/var/profiles/system"), old);

    must("ln -s %s run/booted-system && ln -s %s run/current-system", new, new);
    finish(daemon, SIGKILL);
    change_boot(NULL);
    /* As planarian-inspect leaves it where there is a systemd to ask. */
    write_text("run/closure.json", "{\"boot_id\": \"%s\", \"complete\": true, \"findings\": {}}",
               must("tr -d - </proc/sys/kernel/random/boot_id"));
    daemon = instance_start();
    must("planarian admit");
    await_state("Committed");
    expect_text(must("realpath nix/var/profiles/system"), new);
    expect_text(read_text("switches"), "new boot\n");
    expect(!has_own_default());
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
