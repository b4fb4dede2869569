/* core/act/loader-driver.h: what differs between boot loaders.
 *
 * Both get a file per entry, whose name is the entry's id, and the kernel and initrd in
 * planarian/NAME/ below the loader's directory. */
#pragma once
#include "core/act/loader.h"

typedef enum Slot {
    SLOT_DEFAULT,
    SLOT_ONCE, /* Outranks the default. The loader empties it as it boots. */
} Slot;

typedef struct MenuEntry {
    const char *id;
    const char *title; /* Needs no quoting. */
    const char *name;
    const char *options;
    bool has_initrd;
    bool trial;
} MenuEntry;

struct LoaderDriver {
    const char *entries;      /* The folder of the entry files, below the directory. */
    const char *kernel_magic; /* What a kernel starts with, if the loader can start it. */
    /* The loader's directory, if it is in use and among those places; else NULL. */
    char *(*find)(const BootLoader *loader, char *const *places);
    /* Refuses a layout that cannot give one boot safely, and readies one that can. */
    int (*prepare)(BootLoader *loader);
    /* An empty slot is "". */
    int (*get)(BootLoader *loader, Slot slot, char **ret);
    int (*set)(BootLoader *loader, Slot slot, const char *id);
    /* An id that boots what the default boots now, whichever entries are added. */
    int (*resolve_default)(BootLoader *loader, char **ret);
    char *(*render)(const MenuEntry *entry);
};

extern const LoaderDriver loader_systemd_boot, loader_grub;

/* Sets loader->error and returns error, which is negative. */
int loader_fail(BootLoader *loader, int error, const char *format, ...) _printf_(3, 4);

/* Durably replaces a file below the loader's directory, and reads it back from the disk. */
int loader_write_file(BootLoader *loader, const char *relative, const void *data, size_t size);
