/* Commands reach the guest over a virtio serial port, as lines of JSON. Its agent greets with the
 * boot's id, which each request repeats, so that none is carried out by the wrong boot.
 *
 * A reset ends the emulator, and a new one starts on the same disks. Resetting in place makes the
 * firmware and the kernel take four times as long. */
#include "gym/beds/qemu.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"

/* What only costs an emulated processor time is switched off. The check of the TSC stays: on a busy
 * host it can be calibrated so badly that the guest's clock runs ten times too fast. */
#define KERNEL_OPTIONS                                                                        \
    "console=ttyS0 quiet mitigations=off cryptomgr.notests no_timer_check "                   \
    "init_on_alloc=0 rodata=off audit=0 lsm=landlock,yama systemd.show_status=no "            \
    "initcall_blacklist=ftrace_check_for_weak_functions,tracer_init_tracefs,trace_eval_init," \
    "init_kprobe_trace"

#define IDLE_UNITS                                                                              \
    "getty.target e2scrub_reap.service systemd-pstore.service dev-hugepages.mount "             \
    "dev-mqueue.mount sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount " \
    "sys-fs-fuse-connections.mount modprobe@.service kmod-static-nodes.service "                \
    "systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-binfmt.service "  \
    "systemd-random-seed.service systemd-boot-system-token.service systemd-sysusers.service "   \
    "systemd-boot-update.service systemd-modules-load.service systemd-sysctl.service "          \
    "systemd-remount-fs.service systemd-journal-flush.service ldconfig.service "                \
    "systemd-tmpfiles-setup-dev.service"

#define UDEV_UNITS                                                                    \
    "systemd-udevd.service systemd-udev-trigger.service systemd-udevd-kernel.socket " \
    "systemd-udevd-control.socket"

enum {
    SILENCE_SECONDS_MAX = 900
};

static char *cached, *directory, *root, *command_line, *boot_id;
static Buffer received;
static size_t console_shown;
static pid_t emulator;
static int port = -1;
/* Greetings heard, and how many of them the scenario has waited for. */
static unsigned boots, boots_awaited;

/* A failure shows as the end of the stream, to whoever reads next. */
static void send_message(int fd, json_t *message)
{
    _cleanup_free_ char *text = json_dumps(message, JSON_COMPACT), *line = xasprintf("%s\n", text);

    (void)fd_write_all(fd, line, strlen(line));
    json_decref(message);
}

TOOL(guest_agent)
{
    char *this_boot = read_text("/proc/sys/kernel/random/boot_id"), *line = NULL;
    size_t size = 0;
    FILE *stream;

    eventually(60, (stream = fopen(must("echo /dev/vport*p1"), "r+e")));
    send_message(fileno(stream), json_pack("{ss}", "boot", this_boot));
    while (getline(&line, &size, stream) > 0) {
        json_t *request = json_loads(line, 0, NULL);

        if (!streq(json_get_string(request, "boot"), this_boot))
            continue;
        Run result = run("%s", json_get_string(request, "command"));
        send_message(fileno(stream),
                     json_pack("{si so so}", "status", result.status, "out", json_text(result.out),
                               "err", json_text(result.err)));
    }
    return EXIT_FAILURE;
}

void qemu_prepare(void)
{
    image_prepare_bootable();
    if (getuid() == 0)
        cached = must("'%s/gym/beds/qemu-disks.sh' cached '%s' '%s'", gym_source(), gym_cache(),
                      image_bootable_root());
}

static void mount_root(void)
{
    need_program("qemu-system-x86_64");
    directory = xasprintf("%s/guest", gym_home());
    root = xasprintf("%s/root", directory);
    must("mkdir -p %s && cd %s && cp '%s/root.img' . && mount -o loop,nobarrier root.img root && "
         "tar -C '%s' -c . | tar -C root -x --keep-directory-symlink --no-overwrite-dir && "
         "chroot root sh -c 'systemd-sysusers && systemctl --quiet mask " IDLE_UNITS "' 2>&1",
         root, directory, cached, image_installed());

    qemu_write("/etc/systemd/journald.conf.d/gym.conf",
               "[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=no\nForwardToConsole=yes\n"
               "MaxLevelConsole=warning\n");
    qemu_write("/etc/systemd/system/gym-agent.service",
               "[Unit]\nDefaultDependencies=no\nIgnoreOnIsolate=yes\n"
               "[Service]\nExecStart=/usr/local/bin/gym tool guest_agent\n"
               "Environment=HOME=/root\nStandardOutput=null\n");
    must(
        "cd %s/etc/systemd/system && mkdir -p sysinit.target.wants && "
        "ln -s ../gym-agent.service sysinit.target.wants && "
        "ln -sf /lib/systemd/system/multi-user.target default.target && mkdir ../system-generators "
        "&& for path in %s/usr/lib/systemd/system-generators/*; do case $path in *-debug-*) ;; "
        "*) ln -s /dev/null ../system-generators/${path##*/} ;; esac; done",
        root, root);
}

char *qemu_path(const char *path)
{
    expectf(!emulator, "the guest has booted");
    if (!root)
        mount_root();
    return xasprintf("%s%s", root, path);
}

void qemu_write(const char *path, const char *format, ...)
{
    _cleanup_free_ char *text = FORMAT_ARGUMENTS(format);

    if (emulator)
        qemu_must("install -D -m %s /dev/stdin '%s' <<'END-OF-FILE'\n%s%sEND-OF-FILE",
                  startswith(text, "#!") ? "755" : "644", path, text,
                  endswith(text, "\n") ? "" : "\n");
    else
        write_text(qemu_path(path), "%s", text);
}

static char *console(void)
{
    _cleanup_free_ char *path = xasprintf("%s/console", directory);
    _cleanup_(buffer_done) Buffer raw = {0};

    file_read(path, GIB, &raw);
    return text_from_bytes(buffer_text(&raw), raw.size);
}

static void show_console(void)
{
    _cleanup_free_ char *text = console();
    char *line = text + console_shown;

    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        line[strcspn(line, "\r\n")] = '\0';
        _cleanup_free_ char *escaped = text_escape(line);
        if (*line && !strchr(line, '\033'))
            printf("| %s\n", escaped);
    }
    console_shown = line - text;
}

char *qemu_boots(void)
{
    Buffer lines = {0};

    for (const char *line = console(); (line = strstr(line, "booting: ")); line++)
        buffer_printf(&lines, "%.*s\n", (int)strcspn(line, "\r\n"), line);
    return buffer_take(&lines);
}

static void start_emulator(void)
{
    struct sockaddr_un address = {AF_UNIX};

    signal(SIGPIPE, SIG_IGN);
    fd_close(port);
    buffer_truncate(&received, 0);
    snprintf(address.sun_path, sizeof address.sun_path, "%s/port", directory);
    emulator = spawn("env -C %s %s", directory, command_line);
    port = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    eventually(60, connect(port, (struct sockaddr *)&address, sizeof address) == 0);
}

static void follow_reset(void)
{
    expectf(finish(emulator, 0) == 0, "the emulator has failed");
    expectf(!strstr(console(), "reboot: Power down"), "the guest has powered off");
    start_emulator();
}

/* The agent's next reply, or NULL for a greeting. */
static json_t *receive(void)
{
    usec_t limit = clock_now(CLOCK_MONOTONIC) + SILENCE_SECONDS_MAX * USEC_PER_SEC;
    const char *end;

    while (!(end = strchr(buffer_text(&received), '\n'))) {
        bool ended = poll(&(struct pollfd){port, POLLIN}, 1, 1000) > 0 &&
                     buffer_read(&received, port, 64 * KIB) <= 0;

        show_console();
        if (ended)
            follow_reset();
        expectf(clock_now(CLOCK_MONOTONIC) < limit, "the guest does not answer");
    }
    json_t *message = json_loadb(received.data, end - received.data, 0, NULL);
    expectf(message, "the guest said: %s", received.data);
    buffer_consume(&received, end + 1 - received.data);
    if (!json_get_string(message, "boot"))
        return message;
    string_assign(&boot_id, json_get_string(message, "boot"));
    boots++;
    return NULL;
}

Run qemu_run(const char *format, ...)
{
    _cleanup_free_ char *command = FORMAT_ARGUMENTS(format);

    expectf(emulator, "the guest is not running");
    send_message(port, json_pack("{ss ss}", "boot", boot_id, "command", command));
    json_t *reply = receive();
    if (!reply)
        return (Run){255, xstrdup(""), xstrdup("")};

    Run result = {(int)json_get_integer(reply, "status"), xstrdup(json_get_string(reply, "out")),
                  xstrdup(json_get_string(reply, "err"))};
    if (*result.err)
        printf("guest$ %.300s\n%.4000s", command, result.err);
    return result;
}

char *qemu_must(const char *format, ...)
{
    _cleanup_free_ char *command = FORMAT_ARGUMENTS(format);
    Run result = qemu_run("%s", command);

    expectf(result.status == 0, "the guest's %s gave %d\n%s", command, result.status, result.out);
    result.out[strlen(result.out) - endswith(result.out, "\n")] = '\0';
    return result.out;
}

json_t *qemu_json(const char *format, ...)
{
    _cleanup_free_ char *command = FORMAT_ARGUMENTS(format);
    const char *out = qemu_run("%s", command).out;

    return json_loads(out, 0, NULL)
               ?: (fail("the guest's %s gave no JSON\n%s", command, out), NULL);
}

void qemu_await_boot(void)
{
    while (boots == boots_awaited)
        receive();
    boots_awaited = boots;
}

void qemu_await_startup(void)
{
    expectf(qemu_run("systemctl is-system-running --wait").status != 255,
            "the guest rebooted before it had started");
}

static void power_on(void)
{
    start_emulator();
    qemu_await_boot();
    qemu_await_startup();
}

static void add_disk(Buffer *command, const char *name, unsigned boot_order)
{
    buffer_printf(command,
                  " -drive if=none,id=%s,file=%s.img,format=raw,cache=unsafe"
                  " -device virtio-blk-pci,drive=%s,bootindex=%u",
                  name, name, name, boot_order);
}

void qemu_boot(QemuMachine machine)
{
    Buffer command = {0};

    if (!machine.udev && !machine.battery)
        must("chroot %s systemctl --quiet mask " UDEV_UNITS, qemu_path("/"));
    must("umount %s", qemu_path("/"));

    buffer_printf(&command,
                  "qemu-system-x86_64 -accel tcg -M q35,sata=off,smbus=off -m 1024 -nodefaults "
                  "-no-reboot -display none -chardev file,id=console,path=console,append=on "
                  "-serial chardev:console -device i6300esb -action watchdog=reset "
                  "-device virtio-rng-pci -chardev socket,id=port,path=port,server=on,wait=on "
                  "-device virtio-serial-pci,max_ports=2 -device virtserialport,chardev=port");
    add_disk(&command, "root", 2);
    if (machine.battery) {
        must("iasl -p %s/battery '%s/gym/beds/battery.asl'", directory, gym_source());
        buffer_printf(&command, " -serial null -acpitable file=battery.aml");
    }
    if (machine.loader == QEMU_DIRECT) {
        buffer_printf(&command, " -kernel '%s/vmlinuz' -initrd '%s/initrd.img' -append '%s'",
                      cached, cached, KERNEL_OPTIONS);
    } else {
        must("cd %s && '%s/gym/beds/qemu-disks.sh' %s '%s' '%s' '" KERNEL_OPTIONS "'", directory,
             gym_source(), machine.loader == QEMU_GRUB ? "grub" : "systemd-boot", cached,
             image_bootable_root());
        buffer_printf(&command, " -drive if=pflash,format=raw,readonly=on,"
                                "file=/usr/share/OVMF/OVMF_CODE_4M.fd"
                                " -drive if=pflash,format=raw,file=vars.fd");
        add_disk(&command, "esp", 1);
        if (machine.loader == QEMU_GRUB)
            add_disk(&command, "boot", 3);
    }
    command_line = buffer_take(&command);
    power_on();
}

void qemu_reboot(void)
{
    qemu_run("systemctl reboot");
    qemu_await_boot();
    qemu_await_startup();
}

void qemu_cut_power(void)
{
    finish(emulator, SIGKILL);
    power_on();
}

/* The kernel reads the battery at most once a second. */
void qemu_set_on_battery(bool on_battery)
{
    qemu_must("printf '\\%d' | dd of=/dev/port bs=1 seek=%d status=none && sleep 1.1 && "
              "udevadm trigger --subsystem-match=power_supply",
              on_battery, 0x2ff);
}
