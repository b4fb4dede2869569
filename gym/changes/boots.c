/* Changes that need a boot. The instance has a GRUB of its own, and a boot is a new boot id. */
#include <signal.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/strv.h"
#include "core/api/protocol.h"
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

/* "planarian admit" would first wait for systemd to be checked against the closure. */
static void ask_for_admission(void)
{
    static const char request[] = "{\"method\": \"admission\"}\n";
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    Buffer reply = {0};

    expect(api_socket_connect(fd, "run/socket") == 0 &&
           fd_write_all(fd, request, strlen(request)) == 0);
    fd_read_all(fd, 4096, &reply);
    expect_contains(buffer_text(&reply), "pending");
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
    daemon = boot_into(daemon, NULL);
    ask_for_admission();
    await_state("Committed");
    expect_text(must("realpath nix/var/profiles/system"), new);
    expect_text(read_text("switches"), "new boot\n");
    /* Neither the default nor the next boot is planarian's to choose any more. */
    expect(run("grep -E '^planarian_(once|default)=.' boot/grub/planarian/env").status == 1);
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
