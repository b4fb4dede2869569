/* Both boot loaders' files, in the scenario's own folder. gym/boot/reboot.c boots from them. */
#include "core/act/loader.h"

#include <unistd.h>

#include "base/strv.h"
#include "gym/harness/shell.h"
#include "tests/random.h"

#define VARIABLE(name) "sys/firmware/efi/efivars/" name "-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"

static BootLoader loader;

static void set_variable(const char *path, const char *value)
{
    must("mkdir -p sys/firmware/efi/efivars && "
         "{ printf '\\7\\0\\0\\0'; printf '%s\\0' | iconv -t UTF-16LE; } >%s",
         value, path);
}

/* /boot is a small filesystem of its own. */
static void install(bool grub)
{
    must("umount boot 2>/dev/null; rm -rf sys; mkdir -p boot && "
         "mount -t tmpfs -o size=256k,nr_inodes=32 tmpfs boot");
    must("(printf MZ; seq 3000) >kernel; seq 2000 >initrd");
    write_text("proc/cmdline", "BOOT_IMAGE=/vmlinuz root=/dev/vda ro\n");
    if (grub) {
        write_text("boot/grub/grub.cfg", "menuentry Debian {\n}\n");
        write_text("boot/grub/custom.cfg", "source $prefix/planarian/menu.cfg\r\n");
    } else {
        write_text("boot/loader/entries/debian.conf", "linux /vmlinuz\n");
        set_variable(VARIABLE("LoaderInfo"), "systemd-boot 252");
        set_variable(VARIABLE("LoaderEntrySelected"), "debian+3.conf");
    }
    expect(loader_open(&loader, gym_home(), NULL) == 0);
}

static int publish(const char *generation, const char *options)
{
    return loader_publish(&loader,
                          &(BootEntry){generation, "kernel", "initrd", options, USEC_PER_MINUTE});
}

/* What a slot would boot, read from the files: "GENERATION", "GENERATION (trial)" or "Debian". */
static char *chosen(bool grub, bool once)
{
    const char *variable = once ? VARIABLE("LoaderEntryOneShot") : VARIABLE("LoaderEntryDefault");
    char *id = grub ? run("sed -sn 's/^planarian_%s=//p' boot/grub/planarian/env 2>&-",
                          once ? "once" : "default")
                          .out
                    : run("tail -c +5 %s 2>&- | tr -d '\\0'", variable).out;

    id[strcspn(id, "\n")] = '\0';
    if (!startswith(id, "planarian-"))
        return *id || !once ? "Debian" : "";
    return must("grep -ohP \"(title |menuentry ')planarian \\K[^']*\" boot/%s/%s",
                grub ? "grub/planarian" : "loader/entries", id);
}

static char *published_files(void)
{
    return must("find boot | grep -E '[0-9a-f]{16}|\\.[[:alnum:]]{6}$' || true");
}

SCENARIO(a_candidate_gets_one_boot_and_then_the_default)
{
    for (int grub = 0; grub < 2; grub++) {
        char *previous;

        install(grub);
        expect(loader_get_default(&loader, &previous) == 0);
        expect(publish("/gen/1", NULL) == 0);
        expect_text(chosen(grub, true), "/gen/1 (trial)");
        expect_text(chosen(grub, false), "Debian");
        must("cmp kernel $(find boot -name linux) && cmp initrd $(find boot -name initrd)");
        expect_contains(must("cat $(find boot -name '*-trial.conf') | tr -d \\'"),
                        "PLANARIAN_READY_TIMEOUT=60 planarian.generation=/gen/1 root=/dev/vda ro");

        for (int again = 0; again < 2; again++) {
            expect(loader_admit(&loader, "/gen/1") == 0);
            expect_text(chosen(grub, false), "/gen/1");
            expect_text(chosen(grub, true), "Debian");
        }
        expect(run("grep -r panic= boot").status == 1);
        expect(loader_confirm(&loader) == 0);
        expect_text(chosen(grub, true), "");
        expect(publish("/gen/1", NULL) == -EEXIST);
        expect_text(chosen(grub, false), "/gen/1");

        expect(loader_withdraw(&loader, "/gen/1", previous) == 0);
        expect_text(chosen(grub, false), "Debian");
        expect_text(published_files(), "");
        expect(loader_admit(&loader, "/gen/1") == -ENOENT);
    }
}

SCENARIO(a_full_boot_partition_at_every_step_changes_nothing)
{
    static const char *const fills[][2] = {
        {"cat /dev/zero >boot/fill", "truncate -s -4096 boot/fill"},
        {"for n in $(seq 32); do touch boot/fill$n; done", "rm $(ls boot/fill* | head -n 1)"},
    };

    for (int round = 0; round < 4; round++) {
        bool grub = round % 2;
        unsigned refusals = 0;
        char *previous;
        int r;

        install(grub);
        expect(publish("/gen/1", NULL) == 0 && loader_admit(&loader, "/gen/1") == 0);
        expect(loader_confirm(&loader) == 0 && loader_get_default(&loader, &previous) == 0);
        char *before = published_files();

        run("{ %s; } 2>&-", fills[round / 2][0]);
        for (; (r = publish("/gen/2", NULL)) == -ENOSPC; refusals++) {
            expect_contains(loader.error, "No space left");
            expect_text(published_files(), before);
            expect_text(chosen(grub, false), "/gen/1");
            expect_text(chosen(grub, true), "");
            must("%s", fills[round / 2][1]);
        }
        expect(r == 0 && refusals >= 5);

        run("cat /dev/zero >>boot/fill 2>&-");
        expect(loader_admit(&loader, "/gen/2") == 0);
        run("cat /dev/zero >>boot/fill 2>&-");
        expect(loader_withdraw(&loader, "/gen/2", previous) == 0);
        expect_text(chosen(grub, false), "/gen/1");
        expect_text(published_files(), before);
    }
}

static void expect_refusal(int error, const char *reason)
{
    expect(publish("/gen/1", NULL) == error);
    expect_contains(loader.error, reason);
    expect_text(published_files(), "");
}

SCENARIO(unsafe_layouts_are_refused)
{
    expect(loader_open(&loader, gym_home(), NULL) == -ENOENT);

    install(true);
    must("mkdir -p sys/dev/block/$(mountpoint -d boot)/dm");
    expect_refusal(-EOPNOTSUPP, "LVM");
    must("cd sys/dev/block/*; mv dm md");
    expect_refusal(-EOPNOTSUPP, "RAID");
    must("rm -r sys; sed -i 's/^/# /' boot/grub/custom.cfg");
    expect_refusal(-EOPNOTSUPP, "add the line 'source $prefix/planarian/menu.cfg'");
    write_text("boot/grub/grub.cfg", "source $prefix/planarian/menu.cfg\n");
    expect_refusal(-EOPNOTSUPP, "no boot entry to fall back to");

    install(false);
    must("ln -s /dev/null " VARIABLE("LoaderEntryOneShot"));
    expect_refusal(-EIO, "ignored the change of its one-shot entry");
    write_text("kernel", "a kernel without an EFI stub");
    expect_refusal(-ENOEXEC, "not a file that the boot loader can start");
    must("rm boot/loader/entries/debian.conf");
    expect_refusal(-EOPNOTSUPP, "no boot entry to fall back to");
    expect(access(VARIABLE("LoaderEntryDefault"), F_OK) < 0);
}

SCENARIO(grub_on_btrfs_is_refused, .needs_root = true)
{
    need_program("mkfs.btrfs");
    install(true);
    must("truncate -s 128M disk && mkfs.btrfs -q --rootdir boot disk && mount -o loop disk boot");
    expect_refusal(-EOPNOTSUPP, "is on btrfs");
}

SCENARIO(collection_spares_whatever_may_boot)
{
    for (int grub = 0; grub < 2; grub++) {
        install(grub);
        must("mount -o remount,nr_inodes=100,size=1m boot; mkdir -p %s/planarian/theirs",
             loader.directory);
        STRV_FOREACH(generation, STRV("old", "kept", "booted", "default"))
            expect(publish(*generation, NULL) == 0 && loader_admit(&loader, *generation) == 0);
        expect(publish("candidate", NULL) == 0);
        write_text("proc/cmdline", "planarian.generation=booted\n");

        expect(loader_collect(&loader, STRV("kept")) == 0);
        expect_text(must("grep -rohP 'generation=\\K\\w+' boot | sort -u | xargs"),
                    "booted candidate default kept");
        expect_text(must("find boot -name linux -o -name theirs | wc -l"), "5");
    }
}

SCENARIO(options_copied_from_a_trial_make_no_lasting_trial)
{
    install(false);
    expect(publish("/gen/1", NULL) == 0);

    char *copied = must("sed -n 's/^options //p' boot/loader/entries/*-trial.conf");
    expect(publish("/gen/2", copied) == 0 && loader_admit(&loader, "/gen/2") == 0);
    expect_text(must("grep -h generation=/gen/2 boot/loader/entries/*"),
                "options planarian.generation=/gen/2 root=/dev/vda ro");
}

SCENARIO(names_and_options_stay_text)
{
    Random random = {1};

    install(true);
    expect(publish("g", "a=\"b c\" it's $x;\r\n}\n") == 0);
    expect_contains(must("cat boot/grub/planarian/*l.conf"), " 'a=b c' 'it'\\''s' '$x;' '}'; then");
    expect(publish("g", xasprintf("%2000s", "x")) == -E2BIG);

    install(false);
    for (int round = 0; round < 50; round++) {
        char *name = xmemdup(&(uint64_t){random_next(&random) | 1}, 8);

        expect(publish(name, "quiet\ninitrd /other\n") == 0);
        must("sed -n 's/^options //p' boot/loader/entries/*-trial.conf >proc/cmdline");
        expect_text(loader_booted(gym_home()), name);
        expect(endswith(read_text("proc/cmdline"), " quiet initrd /other\n"));
        expect(loader_withdraw(&loader, name, "") == 0);
    }
}
