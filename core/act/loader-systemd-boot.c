/* systemd-boot: Boot Loader Specification entries, chosen through the EFI variables of the Boot
 * Loader Interface. */
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/loader-driver.h"

static const char *const slot_variables[] = {
    [SLOT_DEFAULT] = "LoaderEntryDefault",
    [SLOT_ONCE] = "LoaderEntryOneShot",
};

/* Non-volatile, and visible both to the loader and to the running system. */
static const uint32_t attributes = 0x7;

static char *variable_path(const BootLoader *loader, const char *name)
{
    return xasprintf("%s/sys/firmware/efi/efivars/%s-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f",
                     loader->root, name);
}

/* The file holds the attributes and then UTF-16, of which an entry's id uses only ASCII. */
static int variable_read(const BootLoader *loader, const char *name, char **ret)
{
    _cleanup_free_ char *path = variable_path(loader, name);
    _cleanup_(buffer_done) Buffer raw = {0};
    Buffer text = {0};

    int r = file_read(path, 64 * KIB, &raw);
    for (size_t i = sizeof attributes; i < raw.size; i += 2)
        buffer_append(&text, &raw.data[i], 1);
    *ret = buffer_take(&text);
    return r == -ENOENT ? 0 : r;
}

static int variable_write(const char *path, const char *value)
{
    _cleanup_(buffer_done) Buffer raw = {0};
    _cleanup_close_ int old = open(path, O_RDONLY | O_CLOEXEC);
    int flags = 0;

    /* The kernel marks every variable immutable, as a guard against rm -r. */
    if (old >= 0 && ioctl(old, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_IMMUTABLE_FL))
        ioctl(old, FS_IOC_SETFLAGS, &(int){flags & ~FS_IMMUTABLE_FL});
    if (!*value)
        return unlink(path) < 0 && errno != ENOENT ? -errno : 0;

    buffer_append(&raw, &attributes, sizeof attributes);
    for (size_t i = 0; i <= strlen(value); i++)
        buffer_append(&raw, (char[]){value[i], 0}, 2);

    _cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    return fd < 0 ? -errno : fd_write_all(fd, raw.data, raw.size);
}

static int get(BootLoader *loader, Slot slot, char **ret)
{
    int r = variable_read(loader, slot_variables[slot], ret);

    return r < 0 ? loader_fail(loader, r, "cannot read the EFI variable %s: %s",
                               slot_variables[slot], strerror(-r))
                 : 0;
}

static int set(BootLoader *loader, Slot slot, const char *id)
{
    _cleanup_free_ char *path = variable_path(loader, slot_variables[slot]);
    int r = variable_write(path, id);

    return r < 0 ? loader_fail(loader, r, "cannot write the EFI variable %s: %s",
                               slot_variables[slot], strerror(-r))
                 : 0;
}

static bool has_file(const char *directory, const char *folder, const char *name)
{
    _cleanup_free_ char *path = xasprintf("%s/%s/%s", directory, folder, name);

    return access(path, F_OK) == 0;
}

static bool has_entry(const char *directory, const char *id)
{
    return !isempty(id) &&
           (has_file(directory, "loader/entries", id) || has_file(directory, "EFI/Linux", id));
}

/* The entry that is running. One with a boot counter, "NAME+3.conf", has since been renamed. */
static char *selected_entry(const BootLoader *loader)
{
    char *id;

    variable_read(loader, "LoaderEntrySelected", &id);
    char *counter = strrchr(id, '+');
    char *suffix = counter ? counter + 1 + strspn(counter + 1, "0123456789-") : NULL;
    if (streq(suffix, ".conf") || streq(suffix, ".efi"))
        memmove(counter, suffix, strlen(suffix) + 1);
    return id;
}

static char *find(const BootLoader *loader, char *const *places)
{
    _cleanup_free_ char *info = NULL, *selected = selected_entry(loader);

    variable_read(loader, "LoaderInfo", &info);
    if (!startswith(info, "systemd-boot"))
        return NULL;

    /* With two boot partitions, use the one that the machine's kernels are on. */
    STRV_FOREACH(place, places)
        if (has_entry(*place, selected))
            return xstrdup(*place);
    STRV_FOREACH(place, places)
        if (has_file(*place, "loader", "entries"))
            return xstrdup(*place);
    return NULL;
}

static int prepare(BootLoader *loader)
{
    _cleanup_free_ char *entries = xasprintf("%s/loader/entries", loader->directory);
    int r = directory_make(entries, 0755);

    return r < 0 ? loader_fail(loader, r, "cannot create %s: %s", entries, strerror(-r)) : 0;
}

/* The last "default" line of loader.conf, which may well be a pattern. */
static char *configured_default(const BootLoader *loader)
{
    _cleanup_free_ char *path = xasprintf("%s/loader/loader.conf", loader->directory);
    _cleanup_(buffer_done) Buffer text = {0};
    char *id = NULL;

    file_read(path, MIB, &text);
    _cleanup_strv_ char **lines = strv_split(buffer_text(&text), "\r\n");
    STRV_FOREACH(line, lines) {
        _cleanup_strv_ char **words = strv_split(*line, " \t");

        if (strv_length(words) == 2 && streq(words[0], "default"))
            string_assign(&id, words[1]);
    }
    return id;
}

static int resolve_default(BootLoader *loader, char **ret)
{
    int r = get(loader, SLOT_DEFAULT, ret);

    if (r < 0 || has_entry(loader->directory, *ret))
        return r;
    free(*ret);
    *ret = configured_default(loader);
    if (has_entry(loader->directory, *ret))
        return 0;
    free(*ret);
    *ret = selected_entry(loader);
    if (has_entry(loader->directory, *ret))
        return 0;
    return loader_fail(loader, -EOPNOTSUPP,
                       "%s has no boot entry to fall back to; name one with bootctl set-default",
                       loader->directory);
}

static char *render(const MenuEntry *entry)
{
    Buffer text = {0};

    buffer_printf(&text, "title %s\nlinux /planarian/%s/linux\n", entry->title, entry->name);
    if (entry->has_initrd)
        buffer_printf(&text, "initrd /planarian/%s/initrd\n", entry->name);
    buffer_printf(&text, "options %s\n", entry->options);
    return buffer_take(&text);
}

/* A kernel that is no EFI program would leave the machine waiting in its firmware. */
const LoaderDriver loader_systemd_boot = {
    "loader/entries", "MZ", find, prepare, get, set, resolve_default, render,
};
