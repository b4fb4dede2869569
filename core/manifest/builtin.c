/* core/manifest/builtin.c: the filesystem units that every machine has. */
#include <sys/stat.h>

#include "core/manifest/keys.h"

static const struct {
    const char *id;
    const char *description;
    const char *path; /* NULL: the journal's folder. */
    const char *min_free;
} builtins[] = {
    [STORAGE_ROOT] = {"device:fs-root", "The root filesystem", "/"},
    /* Not /nix/store, which NixOS mounts read-only. */
    [STORAGE_NIX] = {"device:fs-nix", "The Nix store's filesystem", "/nix"},
    [STORAGE_BOOT] = {"device:fs-boot", "The boot filesystem", "/boot", "64MB"},
    [STORAGE_JOURNAL] = {"device:fs-journal", "The journal's filesystem", NULL, "64MB"},
};

Storage builtin_storage(const char *id)
{
    for (Storage storage = STORAGE_ROOT; storage < ELEMENTSOF(builtins); storage++)
        if (streq(builtins[storage].id, id))
            return storage;
    return STORAGE_NONE;
}

static bool exists_here(Storage storage)
{
    struct stat root, st;

    if (storage == STORAGE_NIX)
        return stat("/nix/store", &st) == 0 && stat("/", &root) == 0 && st.st_dev != root.st_dev;
    return storage != STORAGE_BOOT || stat(builtins[storage].path, &st) == 0;
}

static void add_unit(Loader *loader, Storage storage, const char *journal)
{
    if (storage == STORAGE_NONE || map_get(&loader->units, builtins[storage].id))
        return;

    json_auto_t *manifest = json_pack(
        "{s{s{ss s{s{so ss*}}}}}", "units", builtins[storage].id, "description",
        builtins[storage].description, "probes", "space", "filesystem",
        json_text(builtins[storage].path ?: journal), "min_free", builtins[storage].min_free);
    _cleanup_free_ char *text = json_dumps(manifest, 0);

    loader->probes = 0; /* These do not count against the limit. */
    manifest_read(loader, "(built in)", text, strlen(text));
}

void builtin_add_units(Loader *loader, const char *journal, bool all)
{
    for (Storage storage = STORAGE_ROOT; all && storage < ELEMENTSOF(builtins); storage++)
        if (exists_here(storage))
            add_unit(loader, storage, journal);
    VECTOR_FOREACH(mention, loader->mentions)
        add_unit(loader, builtin_storage(mention->name->text), journal);
}
