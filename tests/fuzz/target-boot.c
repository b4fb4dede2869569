/* Fuzzes the files of a generation and of the boot loaders, while it is given a trial boot. */
#include <sys/stat.h>

#include "base/strv.h"
#include "core/act/generation.h"
#include "core/report/closure.h"
#include "tests/fuzz/fuzz.h"

#define VARIABLE(name) "sys/firmware/efi/efivars/" name "-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"

static void sow(Seedbed *bed)
{
    sow_files(bed, "tests/fuzz/seeds/boot*");
    sow_quoted_words(bed, "core/act/loader*.c", "str", "");
}

static void read_closure(const Generation *generation)
{
    _cleanup_(closure_done) Closure closure = {0};
    _cleanup_strv_ char **lines = NULL;

    backend_directory.closure(generation, &lines);
    STRV_FOREACH(line, lines)
        closure_add(&closure, *line);
    assert(!lines || closure_has_path(&closure, generation->path));
    closure_has_unit(&closure, &(StartedUnit){.name = "a.service", .fragment_path = "/a"});
}

/* Withdrawing the trial leaves the default as it was. */
static bool try_once(const Generation *generation)
{
    const Site site = {&backend_directory, scratch_directory(), .ready_timeout = USEC_PER_MINUTE};
    _cleanup_free_ char *before = NULL, *after = NULL;
    _cleanup_(loader_done) BootLoader loader;

    if (loader_open(&loader, site.home, NULL) < 0 || loader_get_default(&loader, &before) < 0 ||
        generation_publish(&site, &loader, generation) < 0) {
        assert(loader.error);
        return false;
    }

    int r = loader_withdraw(&loader, generation->path, before);
    assert(r == 0 && loader_get_default(&loader, &after) == 0 && streq(before, after));
    return true;
}

static bool run(const char *data, size_t size)
{
    _cleanup_(generation_freep) Generation *generation = NULL;
    _cleanup_free_ char *path = scratch_path("new");

    scratch_empty();
    scratch_write_parts(
        STRV("new/kernel", "new/kernel-params", "new/security_level", "new/journalKinds",
             "new/closure", "proc/cmdline", "boot/grub/grub.cfg", "boot/grub/planarian/env",
             "boot/loader/loader.conf", "boot/loader/entries/old.conf", VARIABLE("LoaderInfo"),
             VARIABLE("LoaderEntrySelected"), VARIABLE("LoaderEntryDefault")),
        data, size);
    _cleanup_free_ char *program = scratch_write("new/activate", "", 0);
    chmod(program, 0755);
    free(loader_booted(scratch_directory()));
    if (generation_load(&backend_directory, path, &generation) < 0)
        return false;
    read_closure(generation);
    return generation->kernel && try_once(generation);
}

const Target target_boot = {"boot", sow, run};
