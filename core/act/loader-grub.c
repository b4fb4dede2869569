/* GRUB: a script that grub.cfg sources, with an environment block of its own. It works whatever
 * GRUB_DEFAULT says, and update-grub leaves it alone. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/loader-driver.h"

#define MENU "planarian/menu.cfg"
#define BLOCK "planarian/env"
#define ZFS_SUPER_MAGIC 0x2fc12fc1

/* An id with no entry file, which leaves the choice to grub.cfg. */
#define CONFIGURED "configured"

enum {
    BLOCK_SIZE = 1024
};

static const char *const slot_keys[] = {
    [SLOT_DEFAULT] = "\nplanarian_default=",
    [SLOT_ONCE] = "\nplanarian_once=",
};

static const char menu_script[] =
    "# Written by planarian, which replaces it.\n"
    "insmod regexp\n"
    "for planarian_entry in $prefix/planarian/*.conf; do\n"
    "  if [ -f \"$planarian_entry\" ]; then source \"$planarian_entry\"; fi\n"
    "done\n"
    "\n"
    "# An entry chosen with grub-reboot goes first.\n"
    "if [ \"$boot_once\" != true ]; then\n"
    "  load_env -f \"$prefix/" BLOCK "\" planarian_default planarian_once\n"
    "  set planarian_entry=\"$planarian_once\"\n"
    "  set planarian_once=\n"
    "  # A one-shot that cannot be erased is not taken.\n"
    "  if [ -n \"$planarian_entry\" ]; then\n"
    "    if save_env -f \"$prefix/" BLOCK "\" planarian_once; then\n"
    "      set planarian_default=\"$planarian_entry\"\n"
    "    fi\n"
    "  fi\n"
    "  if [ -f \"$prefix/planarian/$planarian_default\" ]; then\n"
    "    set default=\"$planarian_default\"\n"
    "  fi\n"
    "fi\n";

static int read_file(const BootLoader *loader, const char *relative, Buffer *text)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", loader->directory, relative);

    return file_read(path, 16 * MIB, text);
}

static char *find(const BootLoader *loader, char *const *places)
{
    STRV_FOREACH(place, places)
        STRV_FOREACH(folder, STRV("/grub", "/grub2", "")) {
            _cleanup_free_ char *config = xasprintf("%s%s/grub.cfg", *place, *folder);

            if (access(config, F_OK) == 0)
                return xasprintf("%s%s", *place, *folder);
        }
    return NULL;
}

static char *block_format(const char *standing, const char *once)
{
    Buffer block = {0};

    buffer_printf(&block, "# GRUB Environment Block%s%s%s%s\n", slot_keys[SLOT_DEFAULT], standing,
                  slot_keys[SLOT_ONCE], once);
    while (block.size < BLOCK_SIZE)
        buffer_append(&block, "#", 1);
    return buffer_take(&block);
}

static int get(BootLoader *loader, Slot slot, char **ret)
{
    _cleanup_(buffer_done) Buffer block = {0};

    int r = read_file(loader, BLOCK, &block);
    if (r < 0 && r != -ENOENT)
        return loader_fail(loader, r, "cannot read %s/" BLOCK ": %s", loader->directory,
                           strerror(-r));

    const char *value = strstr(buffer_text(&block), slot_keys[slot]);
    value = value ? value + strlen(slot_keys[slot]) : "";
    *ret = xmemdup(value, strcspn(value, "\n"));
    return 0;
}

/* In place, as GRUB does it: that needs no free space, and changes a single sector. */
static int set(BootLoader *loader, Slot slot, const char *id)
{
    _cleanup_free_ char *path = xasprintf("%s/" BLOCK, loader->directory), *other = NULL;

    int r = get(loader, slot == SLOT_ONCE ? SLOT_DEFAULT : SLOT_ONCE, &other);
    if (r < 0)
        return r;

    _cleanup_free_ char *block =
        slot == SLOT_ONCE ? block_format(other, id) : block_format(id, other);
    _cleanup_close_ int fd = open(path, O_WRONLY | O_DSYNC | O_CLOEXEC);
    r = fd < 0 ? -errno : fd_write_all(fd, block, BLOCK_SIZE);
    return r < 0 ? loader_fail(loader, r, "cannot write %s: %s", path, strerror(-r)) : 0;
}

/* What keeps GRUB from writing to the directory, or NULL. */
static const char *write_obstacle(const BootLoader *loader)
{
    static const char *const stacks[][2] = {
        {"dm", "LVM or an encrypted volume"}, {"md", "RAID"}, {"../md", "RAID"}};
    struct statfs filesystem = {0};
    struct stat st = {0};

    statfs(loader->directory, &filesystem);
    if ((uint32_t)filesystem.f_type == BTRFS_SUPER_MAGIC)
        return "btrfs";
    if (filesystem.f_type == ZFS_SUPER_MAGIC)
        return "ZFS";

    stat(loader->directory, &st);
    for (size_t i = 0; i < ELEMENTSOF(stacks); i++) {
        _cleanup_free_ char *path = xasprintf("%s/sys/dev/block/%u:%u/%s", loader->root,
                                              major(st.st_dev), minor(st.st_dev), stacks[i][0]);
        if (access(path, F_OK) == 0)
            return stacks[i][1];
    }
    return NULL;
}

/* Whether a line that is no comment holds the text. */
static bool script_mentions(const BootLoader *loader, const char *file, const char *text)
{
    _cleanup_(buffer_done) Buffer script = {0};
    char *rest = NULL;

    if (read_file(loader, file, &script) < 0 || script.size == 0)
        return false;
    for (char *line = strtok_r(script.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (line[strspn(line, " \t")] != '#' && strstr(line, text))
            return true;
    return false;
}

static int prepare(BootLoader *loader)
{
    _cleanup_free_ char *folder = xasprintf("%s/planarian", loader->directory);
    _cleanup_(buffer_done) Buffer old = {0};
    const char *obstacle = write_obstacle(loader);

    if (obstacle)
        return loader_fail(loader, -EOPNOTSUPP,
                           "%s is on %s, where GRUB cannot erase a one-shot entry, so it would "
                           "persist; move /boot to a plain ext4, XFS or FAT partition",
                           loader->directory, obstacle);
    if (!script_mentions(loader, "grub.cfg", MENU) && !script_mentions(loader, "custom.cfg", MENU))
        return loader_fail(loader, -EOPNOTSUPP,
                           "GRUB does not read planarian's entries; add the line "
                           "'source $prefix/" MENU "' to %s/custom.cfg",
                           loader->directory);

    int r = directory_make(folder, 0755) ?: file_sync_parent(folder);
    if (r < 0)
        return loader_fail(loader, r, "cannot create %s: %s", folder, strerror(-r));
    if (read_file(loader, BLOCK, &old) < 0 || old.size != BLOCK_SIZE) {
        _cleanup_free_ char *block = block_format("", "");

        r = loader_write_file(loader, BLOCK, block, BLOCK_SIZE);
    }
    return r ?: loader_write_file(loader, MENU, menu_script, strlen(menu_script));
}

static int resolve_default(BootLoader *loader, char **ret)
{
    int r = get(loader, SLOT_DEFAULT, ret);

    if (r < 0 || startswith(*ret, "planarian-"))
        return r;
    string_assign(ret, CONFIGURED);
    if (!script_mentions(loader, "grub.cfg", "menuentry ") &&
        !script_mentions(loader, "grub.cfg", "blscfg"))
        return loader_fail(loader, -EOPNOTSUPP,
                           "%s/grub.cfg has no boot entry to fall back to; run update-grub",
                           loader->directory);
    return 0;
}

/* Makes each option one literal word. GRUB puts the double quotes back where they are needed. */
static void append_options(Buffer *text, const char *options)
{
    for (const char *c = options; *(c += strspn(c, " "));) {
        buffer_printf(text, " '");
        for (bool quoted = false; *c && (quoted || *c != ' '); c++)
            if (*c == '"')
                quoted = !quoted;
            else
                buffer_printf(text, *c == '\'' ? "'\\'%c" : "%c", *c);
        buffer_printf(text, "'");
    }
}

static char *render(const MenuEntry *entry)
{
    /* Left to itself, GRUB waits in its menu when it cannot load a file. */
    const char *before = entry->trial ? "if ! " : "";
    const char *after = entry->trial ? "; then reboot; fi" : "";
    Buffer text = {0};

    buffer_printf(&text, "menuentry '%s' --id %s {\n  insmod all_video\n", entry->title, entry->id);
    buffer_printf(&text, "  %slinux \"$prefix/planarian/%s/linux\"", before, entry->name);
    append_options(&text, entry->options);
    buffer_printf(&text, "%s\n", after);
    if (entry->has_initrd)
        buffer_printf(&text, "  %sinitrd \"$prefix/planarian/%s/initrd\"%s\n", before, entry->name,
                      after);
    buffer_printf(&text, "}\n");
    return buffer_take(&text);
}

const LoaderDriver loader_grub = {
    "planarian", "", find, prepare, get, set, resolve_default, render,
};
