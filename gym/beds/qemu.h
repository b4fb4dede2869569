/* gym/beds/qemu.h: an emulated machine with planarian installed but not yet enabled.
 *
 * It has a kernel of its own, cgroup v2, a hardware watchdog and no network but its loopback. It
 * has "gym" on its $PATH, and ends with the scenario. Its console, which carries its journal's
 * warnings, goes to the scenario's log. A boot is slow, so show many things with each. */
#pragma once
#include "gym/beds/image.h"
#include "gym/harness/shell.h"

#define QEMU_SCENARIO(id, ...)                                                   \
    SCENARIO(id, .suite = SUITE_VM, .needs_root = true, .prepare = qemu_prepare, \
             .seconds_max = 3600, __VA_ARGS__)

typedef enum QemuLoader {
    QEMU_DIRECT, /* No firmware and no /boot: the quickest. */
    QEMU_SYSTEMD_BOOT,
    QEMU_GRUB,
} QemuLoader;

typedef struct QemuMachine {
    /* With a loader, it boots /boot/vmlinuz and /boot/initrd.img through UEFI. */
    QemuLoader loader;
    bool udev;    /* Slows each boot. Without it there are no device units. */
    bool battery; /* A battery and a charger, plugged in. They need udev. */
} QemuMachine;

void qemu_prepare(void);

/* Before the first boot: the path by which the scenario reaches a guest's file. */
char *qemu_path(const char *path);
/* Like write_text(), at any time. */
void qemu_write(const char *path, const char *format, ...) _printf_(2, 3);

/* Both return once the boot has finished. */
void qemu_boot(QemuMachine machine);
void qemu_reboot(void);
/* Loses what the guest has not yet written to its disks, and boots it again. */
void qemu_cut_power(void);

/* Returns as soon as a later boot takes commands, which is before it has started any service. */
void qemu_await_boot(void);
void qemu_await_startup(void);
/* The kernel's command line of every boot so far, a line each, also of those that got no further
 * than the initrd. */
char *qemu_boots(void);

/* Run a shell command as root and outside any session. The status is 255 if the guest rebooted. */
Run qemu_run(const char *format, ...) _printf_(1, 2);
char *qemu_must(const char *format, ...) _printf_(1, 2);
json_t *qemu_json(const char *format, ...) _printf_(1, 2);

void qemu_set_on_battery(bool on_battery);
