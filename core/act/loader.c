/* Each generation has two entries. The trial entry is only ever booted once, and its options make
 * the kernel and systemd reboot on a panic or a hang. The lasting entry has none of them, so the
 * default can never start a reboot loop. */
#include "core/act/loader.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/generation.h"
#include "core/act/kernel-options.h"
#include "core/act/loader-driver.h"

enum {
    /* The kernel cuts its command line at 2048 bytes, and the loader adds a path. */
    OPTIONS_MAX = 1900,
    NAME_LENGTH = 16,
};

/* What a generation's files are called. FAT keeps neither letter case nor most punctuation. */
typedef struct Names {
    char name[NAME_LENGTH + 1];
    char lasting[64];
    char trial[64];
} Names;

static Names names_from(const char *name)
{
    Names names;

    snprintf(names.name, sizeof names.name, "%.*s", NAME_LENGTH, name);
    snprintf(names.lasting, sizeof names.lasting, "planarian-%.*s.conf", NAME_LENGTH, name);
    snprintf(names.trial, sizeof names.trial, "planarian-%.*s-trial.conf", NAME_LENGTH, name);
    return names;
}

static Names names_of(const char *generation)
{
    _cleanup_free_ char *id = generation_id(generation);

    return names_from(id);
}

int loader_fail(BootLoader *loader, int error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    free(loader->error);
    loader->error = xvasprintf(format, arguments);
    va_end(arguments);
    return error;
}

int loader_write_file(BootLoader *loader, const char *relative, const void *data, size_t size)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", loader->directory, relative);
    _cleanup_(buffer_done) Buffer stored = {0};

    int r = file_replace(path, data, size, 0600, true);
    if (r < 0)
        return loader_fail(loader, r, "cannot write %s: %s", path, strerror(-r));

    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) != 0 ||
        fd_read_all(fd, size, &stored) < 0 || stored.size != size ||
        memcmp(buffer_text(&stored), data, size) != 0)
        return loader_fail(loader, -EIO, "%s does not read back as it was written", path);
    return 0;
}

int loader_open(BootLoader *loader, const char *home, const char *directory)
{
    static const char *const usual[] = {"/boot", "/efi", "/boot/efi"};
    /* systemd-boot comes first: it proves that it ran, where GRUB's files may be left over. */
    static const LoaderDriver *const drivers[] = {&loader_systemd_boot, &loader_grub};
    _cleanup_strv_ char **places = NULL;

    *loader = (BootLoader){.root = xstrdup(home ?: "")};
    if (directory)
        strv_add(&places, directory);
    for (size_t i = 0; !directory && i < ELEMENTSOF(usual); i++) {
        _cleanup_free_ char *place = xasprintf("%s%s", loader->root, usual[i]);

        strv_add(&places, place);
    }

    for (size_t i = 0; i < ELEMENTSOF(drivers); i++) {
        loader->driver = drivers[i];
        loader->directory = drivers[i]->find(loader, places);
        if (loader->directory)
            return 0;
    }
    return loader_fail(loader, -ENOENT,
                       "found neither systemd-boot nor GRUB in %s; mount the boot partition, or "
                       "name it in the setting boot.directory",
                       places[0]);
}

void loader_done(BootLoader *loader)
{
    free(loader->root);
    free(loader->directory);
    free(loader->error);
}

int loader_get_default(BootLoader *loader, char **ret)
{
    return loader->driver->get(loader, SLOT_DEFAULT, ret);
}

static bool slot_holds(BootLoader *loader, Slot slot, const char *id)
{
    _cleanup_free_ char *held = NULL;

    return loader->driver->get(loader, slot, &held) >= 0 && streq(held, id);
}

static int slot_set(BootLoader *loader, Slot slot, const char *id)
{
    if (slot_holds(loader, slot, id))
        return 0;

    int r = loader->driver->set(loader, slot, id);
    if (r < 0)
        return r;
    if (!slot_holds(loader, slot, id))
        return loader_fail(loader, -EIO, "the boot loader ignored the change of its %s entry",
                           slot == SLOT_ONCE ? "one-shot" : "default");
    return 0;
}

static int remove_matching(BootLoader *loader, const char *folder, const char *name,
                           const char *rest)
{
    _cleanup_free_ char *pattern = xasprintf("%s/%s/%s%s", loader->directory, folder, name, rest);
    _cleanup_(globfree) glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    STRV_FOREACH(path, found.gl_pathv) {
        int r = remove(*path) < 0 ? -errno : file_sync_parent(*path);
        if (r < 0)
            return loader_fail(loader, r, "cannot remove %s: %s", *path, strerror(-r));
    }
    return 0;
}

/* With it go the temporary files that a power cut may have left beside it. */
static int remove_entry(BootLoader *loader, const char *id)
{
    return remove_matching(loader, loader->driver->entries, id, "*");
}

/* The entries go first, so that none is ever left without its kernel. */
static int remove_generation(BootLoader *loader, const Names *names)
{
    int r = remove_entry(loader, names->trial) ?: remove_entry(loader, names->lasting);

    if (r == 0)
        r = remove_matching(loader, "planarian", names->name, "/*");
    return r ?: remove_matching(loader, "planarian", names->name, "");
}

static int copy_boot_file(BootLoader *loader, const Names *names, const char *source,
                          const char *as, const char *magic)
{
    _cleanup_free_ char *target = xasprintf("planarian/%s/%s", names->name, as);
    _cleanup_(buffer_done) Buffer data = {0};

    int r = file_read(source, GIB, &data);
    if (r < 0)
        return loader_fail(loader, r, "cannot read %s: %s", source, strerror(-r));
    if (data.size == 0 || !startswith(data.data, magic))
        return loader_fail(loader, -ENOEXEC, "%s is not a file that the boot loader can start",
                           source);
    return loader_write_file(loader, target, data.data, data.size);
}

static int write_entry(BootLoader *loader, const Names *names, const BootEntry *entry, bool trial)
{
    _cleanup_free_ char *word = generation_encode(entry->generation);
    _cleanup_free_ char *title = xasprintf("planarian %s%s", word, trial ? " (trial)" : "");
    _cleanup_free_ char *options = kernel_options_compose(loader->root, entry, trial);

    if (strlen(options) > OPTIONS_MAX)
        return loader_fail(loader, -E2BIG, "the kernel's options would take %zu bytes, of %d",
                           strlen(options), OPTIONS_MAX);

    MenuEntry menu_entry = {
        .id = trial ? names->trial : names->lasting,
        .title = title,
        .name = names->name,
        .options = options,
        .has_initrd = entry->initrd,
        .trial = trial,
    };
    _cleanup_free_ char *text = loader->driver->render(&menu_entry);
    _cleanup_free_ char *path = xasprintf("%s/%s", loader->driver->entries, menu_entry.id);
    return loader_write_file(loader, path, text, strlen(text));
}

/* The lasting entry is written now too, so that a full /boot cannot stop an admission. */
static int write_generation(BootLoader *loader, const Names *names, const BootEntry *entry)
{
    _cleanup_free_ char *folder = xasprintf("%s/planarian/%s", loader->directory, names->name);

    int r = directory_make(folder, 0700) ?: file_sync_parent(folder);
    if (r < 0)
        return loader_fail(loader, r, "cannot create %s: %s", folder, strerror(-r));

    r = copy_boot_file(loader, names, entry->kernel, "linux", loader->driver->kernel_magic);
    if (r == 0 && entry->initrd)
        r = copy_boot_file(loader, names, entry->initrd, "initrd", "");
    return r ?: write_entry(loader, names, entry, true) ?: write_entry(loader, names, entry, false);
}

int loader_publish(BootLoader *loader, const BootEntry *entry)
{
    _cleanup_free_ char *previous = NULL, *fallback = NULL;
    Names names = names_of(entry->generation);

    int r =
        loader_get_default(loader, &previous) ?: loader->driver->resolve_default(loader, &fallback);
    if (r < 0)
        return r;
    if (streq(fallback, names.lasting) || streq(fallback, names.trial))
        return loader_fail(loader, -EEXIST, "%s is the default boot entry already",
                           entry->generation);

    /* A loader that picks its default by sorting could pick the new entry, so name the old one. */
    r = loader->driver->prepare(loader) ?: slot_set(loader, SLOT_DEFAULT, fallback);
    if (r == 0)
        r = remove_generation(loader, &names) ?: write_generation(loader, &names, entry);
    if (r == 0)
        r = slot_set(loader, SLOT_ONCE, names.trial);
    if (r < 0) {
        char *cause = TAKE_PTR(loader->error);

        loader_withdraw(loader, entry->generation, previous);
        free(loader->error);
        loader->error = cause;
    }
    return r;
}

int loader_admit(BootLoader *loader, const char *generation)
{
    Names names = names_of(generation);
    _cleanup_free_ char *fallback = NULL;
    _cleanup_free_ char *path =
        xasprintf("%s/%s/%s", loader->directory, loader->driver->entries, names.lasting);

    if (access(path, F_OK) < 0)
        return loader_fail(loader, -ENOENT, "the boot entry %s is gone", path);

    int r = loader->driver->resolve_default(loader, &fallback);
    if (r == 0 && !streq(fallback, names.lasting))
        r = slot_set(loader, SLOT_ONCE, fallback) ?: slot_set(loader, SLOT_DEFAULT, names.lasting);
    return r ?: remove_entry(loader, names.trial);
}

int loader_confirm(BootLoader *loader)
{
    return slot_set(loader, SLOT_ONCE, "");
}

int loader_withdraw(BootLoader *loader, const char *generation, const char *previous)
{
    Names names = names_of(generation);

    if (streq(previous, names.lasting))
        return 0; /* It was the default all along, so it was never published. */

    /* The choice goes back to the loader's configuration only once the entry cannot be chosen. */
    int r = *previous ? slot_set(loader, SLOT_DEFAULT, previous) : 0;
    if (r == 0)
        r = remove_generation(loader, &names);
    return r ?: slot_set(loader, SLOT_DEFAULT, previous) ?: slot_set(loader, SLOT_ONCE, "");
}

int loader_give_back(BootLoader *loader, char *const *generations, const char *previous)
{
    _cleanup_free_ char *path =
        xasprintf("%s/%s/%s", loader->directory, loader->driver->entries, previous);
    bool ours = slot_holds(loader, SLOT_DEFAULT, previous); /* A crash came half way. */
    int r = 0;

    STRV_FOREACH(generation, generations)
        ours |= slot_holds(loader, SLOT_DEFAULT, names_of(*generation).lasting);
    if (!ours || (startswith(previous, "planarian-") && access(path, F_OK) < 0))
        return 0;
    STRV_FOREACH(generation, generations)
        r = r ?: loader_withdraw(loader, *generation, previous);
    return r;
}

int loader_release(BootLoader *loader)
{
    return slot_set(loader, SLOT_DEFAULT, "");
}

int loader_collect(BootLoader *loader, char *const *keep)
{
    _cleanup_free_ char *pattern = xasprintf("%s/planarian/*", loader->directory);
    _cleanup_free_ char *booted = loader_booted(loader->root), *standing = NULL, *once = NULL;
    _cleanup_(globfree) glob_t found = {0};

    int r = loader_get_default(loader, &standing) ?: loader->driver->get(loader, SLOT_ONCE, &once);
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; r == 0 && i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        bool ours = strspn(name, "0123456789abcdef") == NAME_LENGTH && !name[NAME_LENGTH];
        bool needed = strstr(standing, name) || strstr(once, name) ||
                      (booted && streq(names_of(booted).name, name));
        Names names = names_from(name);

        STRV_FOREACH(generation, keep)
            needed |= streq(names_of(*generation).name, name);
        if (ours && !needed)
            r = remove_generation(loader, &names);
    }
    return r;
}
