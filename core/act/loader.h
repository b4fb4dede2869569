/* core/act/loader.h: gives a generation one boot, and then the default, in systemd-boot or GRUB.
 *
 *   loader_open, loader_get_default, loader_publish, (reboot), loader_admit, loader_confirm
 *
 * loader_withdraw undoes that from any point. Whatever is written is durable and has been read
 * back, every step may be repeated after a crash, and only loader_publish needs free space.
 * All but loader_booted wait on a disk or the firmware, so they belong in an agent.
 *
 * A private instance finds boot/, sys/firmware/efi/efivars/ and proc/cmdline below its home, and
 * never touches the machine's. */
#pragma once
#include "base/time-util.h"

typedef struct LoaderDriver LoaderDriver;

typedef struct BootLoader {
    const LoaderDriver *driver;
    char *root;      /* The instance's home, or "". */
    char *directory; /* The boot partition for systemd-boot; the folder of grub.cfg for GRUB. */
    char *error;     /* After a negative errno: what went wrong and its mend, for a person. */
} BootLoader;

typedef struct BootEntry {
    const char *generation;
    const char *kernel;
    const char *initrd;  /* May be NULL. */
    const char *options; /* With init= if one is needed. NULL: those of the running kernel. */
    usec_t ready_timeout;
} BootEntry;

/* Finds the boot loader; -ENOENT if there is none. home is NULL for the system instance, and
 * directory NULL for the usual places. Call loader_done() whatever the result. */
int loader_open(BootLoader *loader, const char *home, const char *directory);
void loader_done(BootLoader *loader);

/* The default in the loader's own terms, for loader_withdraw. "": its configuration decides. */
int loader_get_default(BootLoader *loader, char **ret);

/* Copies the boot files and arranges one trial boot, which systemd ends unless it reaches
 * planarian-ready.target in time. A failure keeps the old default and leaves none of those files:
 * -ENOSPC for a full /boot, -EOPNOTSUPP if the trial would persist or have no fallback, and -EEXIST
 * if the generation is the default. */
int loader_publish(BootLoader *loader, const BootEntry *entry);

/* Makes the generation the default. Until loader_confirm, the next boot still goes to the old
 * default, so that a candidate that panics after its admission cannot loop. */
int loader_admit(BootLoader *loader, const char *generation);
int loader_confirm(BootLoader *loader);

/* Cancels the trial, gives the default back to previous and removes the generation's entry. */
int loader_withdraw(BootLoader *loader, const char *generation, const char *previous);

/* Withdraws generations that were confirmed, if one of them is the default and previous, the
 * default before them all, has not been collected since. */
int loader_give_back(BootLoader *loader, char *const *generations, const char *previous);

/* Leaves the default to the loader's configuration again, after a backend has rewritten that. */
int loader_release(BootLoader *loader);

/* Removes what was published, except for the default, the next boot and the generations in keep. */
int loader_collect(BootLoader *loader, char *const *keep);

/* The generation that was booted, which the caller frees, or NULL if the entry was not ours. */
char *loader_booted(const char *home);
