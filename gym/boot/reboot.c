/* Candidates on a UEFI machine that really reboots. Each scenario is a chain of cases, in which
 * one's fallback is the next one's start. A candidate's fault is one of its kernel options. */
#include <stdio.h>

#include "base/buffer.h"
#include "base/strv.h"
#include "core/act/generation.h"
#include "gym/beds/qemu.h"

/* Each look costs the emulated machine time that it needs, so they are spaced out. */
#define await(condition) eventually(300, (condition) || (sleep_ms(2000), false))

static const char *backend = "backend: directory, baseline: /gen/base";
static const char *more_boot_settings = "";
static char *plain_options;

#define begin(name) printf("-- %s\n", name)

static void write_settings(const char *ready_timeout, const char *confirm_after)
{
    qemu_write("/etc/planarian/planarian.yaml",
               "tick: 2s\nbuiltin_units: false\njournal: {size: 1MiB}\n"
               "generations: {%s, settle: 2s}\n"
               "boot: {ready_timeout: %s, confirm_after: %s%s}\n",
               backend, ready_timeout, confirm_after, more_boot_settings);
}

static void set_times(const char *ready_timeout, const char *confirm_after)
{
    write_settings(ready_timeout, confirm_after);
    qemu_must("planarian reload");
}

static void add_service(const char *name, const char *unit, const char *command)
{
    qemu_write(
        xasprintf("/etc/systemd/system/%s.service", name),
        "[Unit]\n%s\n[Service]\nExecStart=sh -c '%s'\n[Install]\nWantedBy=multi-user.target\n",
        unit, command);
    must("chroot %s systemctl --quiet enable %s", qemu_path("/"), name);
}

static void install(void)
{
    write_settings("10min", "1h");
    qemu_write("/gen/base/activate", "#!/bin/sh\n");
    qemu_write("/etc/planarian/units.d/guest.yaml",
               "units:\n"
               "  service:web:\n"
               "    systemd: web.service\n"
               "    probes: {health: {http: 'http://127.0.0.1:8080/', timeout: 30s}}\n"
               "  service:network:\n"
               "    grace: 5min\n"
               "    probes: {up: {file: /run/network-is-up, timeout: 30s}}\n"
               "  service:desk: {systemd: desk.service}\n"
               "  service:external:db:\n"
               "    probes: {reach: {tcp: '127.0.0.1:1', per: 10s}}\n");
    add_service("web", "",
                "! grep -q gym.web=broken /proc/cmdline && test ! -e /web-is-broken && "
                "exec gym tool serve health 8080");
    add_service("network", "", "test -e /network-is-late && sleep 20; touch /run/network-is-up");
    add_service("desk", "After=systemd-user-sessions.service", "exec sleep infinity");
    add_service("stray", "ConditionKernelCommandLine=gym.stray", "exec sleep infinity");
    add_service("crash", "ConditionKernelCommandLine=gym.crash", "echo c >/proc/sysrq-trigger");
    add_service("stall",
                "ConditionKernelCommandLine=gym.stall\nDefaultDependencies=no\n"
                "Before=sysinit.target\n[Service]\nType=oneshot",
                "exec sleep infinity");
    must("chroot %s systemctl --quiet enable planariad", qemu_path("/"));
}

static void boot(QemuLoader loader)
{
    qemu_boot((QemuMachine){loader});
    plain_options = qemu_must("cut -d' ' -f2- /proc/cmdline");
    if (loader == QEMU_GRUB)
        qemu_write("/boot/grub/custom.cfg", "source $prefix/planarian/menu.cfg\n");
    await(qemu_run("planarian status service:web").status == 0);
}

static void make_candidate(const char *name, const char *options)
{
    qemu_must("cp -r /gen/base /gen/%s && cd /gen/%s && ln -s /boot/vmlinuz kernel && "
              "ln -s /boot/initrd.img initrd && echo '%s gym.name=%s %s' >kernel-params",
              name, name, plain_options, name, options);
}

static void boot_candidate(const char *name)
{
    qemu_must("planarian apply --boot /gen/%s", name);
    qemu_run("systemctl reboot");
}

/* Every boot so far: its generation's name, with a question mark for a trial. */
static char *boots(void)
{
    Buffer names = {0};

    STRV_FOREACH(line, strv_split(qemu_boots(), "\n")) {
        const char *name = startswith(strstr(*line, "gym.name=") ?: "", "gym.name=") ?: "debian";

        buffer_printf(&names, "%s%.*s%s", names.size ? " " : "", (int)strcspn(name, " "), name,
                      strstr(*line, "planarian.trial") ? "?" : "");
    }
    return buffer_take(&names);
}

/* Waits until the boots so far end in these, and the last has started. Nobody helps the guest. */
static void await_boots(const char *latest)
{
    do
        qemu_await_boot();
    while (!endswith(boots(), latest) && endswith(boots(), "?"));
    expectf(endswith(boots(), latest), "it booted %s, not ... %s", boots(), latest);
    qemu_await_startup();
    qemu_must("test ! -e /run/nologin && systemctl is-active planarian-ready.target");
}

/* The field of the generation's latest transaction. */
static const char *transaction(const char *name, const char *field)
{
    json_t *reply = json_loads(qemu_run("planarian transactions --json").out, 0, NULL), *row;
    json_t *latest = NULL;
    size_t i;

    json_array_foreach(json_object_get(reply, "transactions"), i, row)
        if (endswith(json_get_string(row, "generation") ?: "", name) &&
            json_get_integer(row, "id") > json_get_integer(latest, "id"))
            latest = row;
    return json_get_string(latest, field);
}

static void await_state(const char *name, const char *state)
{
    await(streq(transaction(name, "state"), state));
}

static void await_revert(const char *name, const char *reason)
{
    await_state(name, "Reverted");
    expect_contains(transaction(name, "reason"), reason);
    expect(qemu_run("grep -rq --include='*.conf' gym.name=%s /boot", name).status == 1);
}

/* As the signed report has it. */
static bool is_marked(const char *name, const char *mark)
{
    json_t *marks = json_object_get(qemu_json("planarian report"), "generations");

    return streq(json_get_string(json_object_get(marks, mark), "id"),
                 generation_id(xasprintf("/gen/%s", name)));
}

static json_t *incident_of(const char *target)
{
    return json_find(json_object_get(qemu_json("planarian incidents --json"), "incidents"),
                     "target", target);
}

static void admits_and_falls_back(QemuLoader loader)
{
    install();
    boot(loader);

    begin("a full /boot");
    make_candidate("good", "");
    qemu_must("fallocate -l $(($(stat -fc %%f*%%S /boot) - 6000000)) /boot/fill");
    expect(qemu_run("planarian apply --boot /gen/good").status == 2);
    await_revert("good", "space");
    expect_text(qemu_must("find /boot -path '*/planarian/*/*'; rm /boot/fill"), "");

    begin("a good candidate, with the network 20 s late and an external unit down");
    qemu_must("touch /network-is-late");
    boot_candidate("good");
    await_boots("debian good?");
    qemu_must("rm /network-is-late && "
              "test $(stat -c %%Y /run/network-is-up) -le $(date +%%s -d \"$(systemctl show -P "
              "ActiveEnterTimestamp systemd-user-sessions)\")");
    expect_text(transaction("good", "state"), "Promoted");
    expect(qemu_run("systemctl is-active planarian-trial").status != 0);
    expect(!is_marked("good", "known_good") && !is_marked("good", "live_tested"));

    begin("the daemon is killed between admission and confirmation");
    qemu_must("systemctl kill --kill-whom=main --signal=KILL planariad");
    await(qemu_run("test $(systemctl show -P NRestarts planariad) = 1 && "
                   "systemctl is-active planariad")
              .status == 0);
    expect_text(transaction("good", "state"), "Promoted");
    set_times("10min", "1s");
    await_state("good", "Committed");
    expect(is_marked("good", "known_good") && is_marked("good", "booted"));
    set_times("10min", "1h");

    begin("a collection while a candidate awaits its boot");
    make_candidate("failing", "gym.web=broken");
    qemu_must("planarian apply --boot /gen/failing && planarian gc");
    expect_text(qemu_must("find /boot -name linux | wc -l"), "2");

    begin("a candidate with a failing service, and a fallback that fails too");
    qemu_run("touch /web-is-broken && systemctl reboot");
    await_boots("debian good? failing? good");
    await_revert("failing", "service:web");
    await(incident_of("service:web"));
    qemu_must("sleep 20 && test ! -e /run/nologin");
    expect(is_marked("good", "known_good") && is_marked("good", "booted"));
    expect_text(boots(), "debian good? failing? good");
}

QEMU_SCENARIO(systemd_boot_admits_and_falls_back)
{
    admits_and_falls_back(QEMU_SYSTEMD_BOOT);
}

QEMU_SCENARIO(grub_admits_and_falls_back)
{
    admits_and_falls_back(QEMU_GRUB);
}

/* There is no NixOS here, so the store is real but the system in it only acts like one. */
QEMU_SCENARIO(a_nix_system_is_admitted_and_confirmed)
{
    backend = "backend: nix";
    more_boot_settings = ", closure: /etc/closure";
    install();
    qemu_write("/etc/closure", "/usr\n/etc\n");
    qemu_write("/etc/nix/nix.conf", "build-users-group =\nsubstituters =\n");
    qemu_write(
        "/system/bin/switch-to-configuration",
        "#!/bin/sh\necho $1 >>/switches\necho default debian.conf >/boot/loader/loader.conf\n");
    add_service(
        "stage-2", "Before=planariad.service\n[Service]\nType=oneshot",
        "grep -o \"/nix/store/[^ ]*\" /proc/cmdline | xargs -I@ ln -s @ /run/booted-system");
    boot(QEMU_SYSTEMD_BOOT);

    json_t *bootspec = json_pack("{s{ss ss ss s[ss]}}", "org.nixos.bootspec.v1", "kernel",
                                 "/boot/vmlinuz", "initrd", "/boot/initrd.img", "init",
                                 "/sbin/init", "kernelParams", plain_options, "gym.name=system");
    qemu_write("/system/boot.json", "%s", json_dumps(bootspec, 0));
    char *system = qemu_must("nix-store --add /system");
    qemu_must("planarian apply --boot %s && test ! -e /switches", system);
    qemu_run("systemctl reboot");
    await_boots("debian system?");
    expect_text(transaction("system", "state"), "Promoted");

    set_times("10min", "1s");
    await_state("system", "Committed");
    expect_text(qemu_must("cat /switches"), "boot");
    expect_text(qemu_must("realpath /nix/var/nix/profiles/system"), system);
    expect_text(qemu_must("find /sys/firmware/efi/efivars -name 'LoaderEntry[DO]*'"), "");
}

QEMU_SCENARIO(a_boot_that_never_ends_falls_back)
{
    install();
    boot(QEMU_SYSTEMD_BOOT);

    begin("a candidate that panics");
    make_candidate("panics", "gym_init=/bin/false");
    boot_candidate("panics");
    await_boots("debian panics? debian");
    await_revert("panics", "fell back");

    begin("a candidate that hangs before planariad starts");
    set_times("10s", "1h");
    make_candidate("hangs", "gym.stall");
    boot_candidate("hangs");
    await_boots("hangs? debian");
    await_revert("hangs", "fell back");
}

QEMU_SCENARIO(the_hardware_watchdog_ends_a_locked_kernel)
{
    install();
    boot(QEMU_GRUB);

    make_candidate("locks", "gym.crash panic=0 systemd.watchdog_sec=20");
    boot_candidate("locks");
    await_boots("debian locks? debian");
    await_revert("locks", "fell back");
}

QEMU_SCENARIO(an_admitted_candidate_can_still_fail)
{
    install();
    boot(QEMU_GRUB);

    begin("a candidate that needed a repair");
    make_candidate("repaired", "");
    boot_candidate("repaired");
    await_boots("debian repaired?");
    qemu_must("systemctl kill --signal=KILL web");
    await(streq(json_get_string(incident_of("service:web"), "state"), "cooling"));
    set_times("10min", "1s");
    await_revert("repaired", "service:web needed a repair");
    expect(!is_marked("repaired", "known_good"));
    expect_text(qemu_must("grub-editenv /boot/grub/planarian/env list | xargs"),
                "planarian_default= planarian_once=");
    set_times("10min", "1h");

    begin("a candidate that panics after its admission");
    make_candidate("panics", "");
    boot_candidate("panics");
    await_boots("repaired? panics?");
    expect_text(transaction("panics", "state"), "Promoted");
    qemu_run("echo c >/proc/sysrq-trigger");
    await_boots("panics? debian");
    await_revert("panics", "");

    begin("a loader that boots another entry");
    make_candidate("ignored", "");
    qemu_must("planarian apply --boot /gen/ignored && "
              "grub-editenv /boot/grub/planarian/env set planarian_once= && sync");
    qemu_cut_power();
    await_revert("ignored", "booted another generation");
    expect_text(boots(), "debian repaired? panics? debian debian");
}

QEMU_SCENARIO(a_power_cut_during_a_transaction_is_reverted)
{
    install();
    qemu_write("/gen/base/activate", "#!/bin/sh\n"
                                     "rm -f /half-applied\n"
                                     "systemctl is-active planarian-ready.target >/reverted\n");
    qemu_write("/gen/slow/activate", "#!/bin/sh\ntouch /half-applied\nsync /\nexec sleep 600\n");
    boot(QEMU_DIRECT);

    qemu_must("planarian apply /gen/slow >/dev/null 2>&1 &");
    await(qemu_run("test -e /half-applied").status == 0);
    expect_text(transaction("slow", "state"), "Activating");
    qemu_cut_power();

    await_state("slow", "Reverted");
    expect_text(qemu_must("test ! -e /half-applied && cat /reverted"), "active");
    qemu_must("planarian journal verify");
}

QEMU_SCENARIO(boot_findings_are_integrity_failures)
{
    install();
    must("openssl genpkey -algorithm ed25519 -out packager.pem && "
         "make -s -C '%s' sign-core DESTDIR='%s' SIGNING_KEY=$PWD/packager.pem",
         gym_build(), qemu_path(""));
    boot(QEMU_SYSTEMD_BOOT);
    expect_contains(qemu_must("planarian boot-report | grep ^core"), "ok");

    begin("a candidate with an undeclared early unit");
    make_candidate("strays", "gym.stray");
    qemu_write("/gen/strays/closure", "/usr\ngym-agent.service\nweb.service\nnetwork.service\n");
    boot_candidate("strays");
    await_boots("debian strays? debian");
    await_revert("strays", "stray.service");
    qemu_must("planarian acknowledge %lld",
              json_get_integer(incident_of("unit:stray.service"), "id"));
    expect_text(json_get_string(qemu_json("planarian status --json"), "integrity"), "ok");

    begin("a modified core");
    qemu_must("cd /usr/local/sbin && cp planariad new && echo >>new && mv new planariad");
    qemu_reboot();
    expect(qemu_run("planarian boot-report").status == 65);
    expect_text(json_get_string(incident_of("core"), "kind"), "integrity");
    expect_text(json_get_string(qemu_json("planarian status --json"), "mutation"), "blocked");
}
