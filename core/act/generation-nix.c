/* core/act/generation-nix.c: a generation is a NixOS system in the Nix store.
 *
 * Under the site's directory, roots/ID keeps a generation in the store, and promoted/N says that
 * planarian made the profile's generation N. It deletes no other. */
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/act/generation.h"
#include "core/act/tool.h"

/* How switch-to-configuration ends. */
enum {
    SWITCH_UNITS_FAILED = 4,
    SWITCH_NEEDS_REBOOT = 100,
};

static int read_bootspec(Generation *generation)
{
    _cleanup_free_ char *text = NULL;
    _cleanup_(buffer_done) Buffer options = {0};
    json_t *option;
    size_t i;

    int r = generation_read(generation, "boot.json", &text);
    if (!text)
        return r;

    json_auto_t *document = json_loads(text, 0, NULL);
    json_t *spec = json_object_get(document, "org.nixos.bootspec.v1");
    if (!json_get_string(spec, "kernel") || !json_get_string(spec, "init")) {
        log_error("%s/boot.json is not a version 1 bootspec", generation->path);
        return -EINVAL;
    }
    buffer_printf(&options, "init=%s", json_get_string(spec, "init"));
    json_array_foreach(json_object_get(spec, "kernelParams"), i, option)
        buffer_printf(&options, " %s", json_string_value(option) ?: "");

    generation->kernel = xstrdup(json_get_string(spec, "kernel"));
    generation->initrd = xstrdup(json_get_string(spec, "initrd"));
    generation->options = buffer_take(&options);
    return 0;
}

static int describe(Generation *generation)
{
    _cleanup_free_ char *wrapper = NULL;

    int r = generation_read(generation, "bin/switch-to-configuration", &wrapper);
    if (r < 0)
        return r;
    if (!wrapper) {
        log_error("%s is not a NixOS system: it has no bin/switch-to-configuration",
                  generation->path);
        return -ENOENT;
    }

    /* The installer's store path changes with the loader and with its settings. */
    const char *installer = strstr(wrapper, "INSTALL_BOOTLOADER=");
    if (installer)
        generation->loader = xmemdup(installer, strcspn(installer, "\n"));

    return read_bootspec(generation)
               ?: generation_read(generation, "etc/fstab", &generation->mounts);
}

static int closure(const Generation *generation, char ***ret)
{
    _cleanup_free_ char *output = NULL;

    int r = tool_run(STRV("nix-store", "--query", "--requisites", generation->path), &output);
    *ret = r == 0 ? strv_split(output, "\n") : NULL;
    return r;
}

static char *profile_path(const Site *site)
{
    return site->profile
               ? xstrdup(site->profile)
               : xasprintf("%s/profiles/system", getenv("NIX_STATE_DIR") ?: "/nix/var/nix");
}

static char *resolve_run_link(const Site *site, const char *name)
{
    _cleanup_free_ char *link = xasprintf("%s/run/%s", site->home ?: "", name);

    return realpath(link, NULL);
}

static char *running(const Site *site)
{
    _cleanup_free_ char *profile = profile_path(site);

    return resolve_run_link(site, "current-system") ?: realpath(profile, NULL);
}

static char *last_booted(const Site *site, const char *candidate)
{
    return resolve_run_link(site, "booted-system");
}

static int switch_to(const char *system, const char *action)
{
    _cleanup_free_ char *program = xasprintf("%s/bin/switch-to-configuration", system);
    int status;

    int r = tool_run_full(STRV(program, action), NULL, &status);
    if (status == SWITCH_NEEDS_REBOOT)
        log_error("This generation can only be booted: use \"planarian apply --boot\"");
    /* It says so of any failed unit, however old the failure. The probes know better. */
    return status == SWITCH_UNITS_FAILED && r != -ENOSPC ? 0 : r;
}

static int activate(const Site *site, const Generation *generation, Activation why)
{
    return why == ACTIVATION_BOOT ? 0 : switch_to(generation->path, "test");
}

static int pin(const Site *site, const Generation *generation)
{
    _cleanup_free_ char *root = xasprintf("%s/roots/%s", site->directory, generation->id);

    return tool_run(STRV("nix-store", "--realise", generation->path, "--add-root", root), NULL);
}

/* The N of "NAME-N-link" if NAME is the profile's, else 0. */
static uint64_t link_number(const char *profile, const char *link)
{
    const char *name = strrchr(profile, '/') + 1, *rest = startswith(link, name);

    return rest && *rest == '-' && endswith(rest, "-link") ? strtoull(rest + 1, NULL, 10) : 0;
}

static uint64_t position(const Site *site)
{
    _cleanup_free_ char *profile = profile_path(site);
    char link[PATH_MAX] = "";

    if (readlink(profile, link, sizeof(link) - 1) < 0)
        return 0;
    return link_number(profile, basename(link));
}

static uint64_t last_position(const char *profile)
{
    _cleanup_free_ char *copy = xstrdup(profile);
    _cleanup_strv_ char **links = directory_names(dirname(copy));
    uint64_t last = 0;

    STRV_FOREACH(link, links)
        last = MAX(last, link_number(profile, *link));
    return last;
}

static int promote(const Site *site, const Generation *generation)
{
    _cleanup_free_ char *profile = profile_path(site);
    _cleanup_(loader_done) BootLoader loader = {0};
    uint64_t last = last_position(profile);

    int r = tool_run(STRV("nix-env", "--profile", profile, "--set", generation->path), NULL);
    if (r < 0)
        return r;

    /* Nix makes no new generation if the last one has the same path. */
    uint64_t made = position(site);
    _cleanup_free_ char *mark = xasprintf("%s/promoted/%" PRIu64, site->directory, made);
    if (made > last && symlink(generation->path, mark) < 0 && errno != EEXIST)
        return log_error_errno(errno, "Cannot create %s", mark);

    r = switch_to(generation->path, "boot");
    if (r < 0)
        return r;

    /* NixOS has an entry of its own for it now, which ours must not shadow. */
    r = loader_open(&loader, site->home, site->boot_directory);
    if (r == -ENOENT)
        return 0;
    if (r < 0 || (r = loader_release(&loader) ?: loader_confirm(&loader)) < 0)
        log_error("%s", loader.error);
    return r;
}

/* Deletes planarian's generations of the profile above a number, except the current one and those
 * in keep. Their marks go only once the boot loader has no entry for them, so that a failure here
 * is tried again, and their roots last as long as their entries. */
static int delete_promoted(const Site *site, uint64_t above, char *const *keep, bool reinstall)
{
    _cleanup_free_ char *profile = profile_path(site);
    _cleanup_free_ char *folder = xasprintf("%s/promoted", site->directory);
    _cleanup_strv_ char **numbers = directory_names(folder), **marks = NULL;
    int r = 0;

    STRV_FOREACH(number, numbers) {
        _cleanup_free_ char *mark = xasprintf("%s/%s", folder, *number);
        _cleanup_free_ char *link = xasprintf("%s-%s-link", profile, *number);
        _cleanup_free_ char *ours = realpath(mark, NULL), *actual = realpath(link, NULL);
        uint64_t n;

        if (parse_u64(*number, &n) < 0 || n <= above || n == position(site) ||
            strv_contains(keep, ours))
            continue;
        /* Someone may have deleted it, and Nix have given its number to one of theirs. */
        if (actual && streq(actual, ours))
            r = tool_run(STRV("nix-env", "--profile", profile, "--delete-generations", *number),
                         NULL);
        if (r < 0)
            return r;
        strv_add(&marks, mark);
    }

    _cleanup_free_ char *system = realpath(profile, NULL);
    if (system && (marks || reinstall) && (r = switch_to(system, "boot")) < 0)
        return r;
    STRV_FOREACH(mark, marks)
        unlink(*mark);
    return 0;
}

static int demote(const Site *site, const char *path, uint64_t previous)
{
    _cleanup_free_ char *profile = profile_path(site), *number = xasprintf("%" PRIu64, previous);
    _cleanup_free_ char *folder = xasprintf("%s/promoted", site->directory);
    _cleanup_strv_ char **numbers = directory_names(folder), **others = NULL;
    int r = 0;

    if (previous > 0 && position(site) != previous)
        r = tool_run(STRV("nix-env", "--profile", profile, "--switch-generation", number), NULL);

    STRV_FOREACH(name, numbers) {
        _cleanup_free_ char *mark = xasprintf("%s/%s", folder, *name);
        _cleanup_free_ char *system = realpath(mark, NULL);
        if (system && !streq(system, path))
            strv_add(&others, system);
    }
    return r < 0 ? r : delete_promoted(site, previous, others, true);
}

static int prune(const Site *site, char *const *keep)
{
    _cleanup_free_ char *folder = xasprintf("%s/roots", site->directory);
    _cleanup_strv_ char **roots = directory_names(folder);

    int r = delete_promoted(site, 0, keep, false);
    if (r < 0)
        return r;

    STRV_FOREACH(name, roots) {
        _cleanup_free_ char *root = xasprintf("%s/%s", folder, *name);
        _cleanup_free_ char *system = realpath(root, NULL);
        if (!strv_contains(keep, system))
            unlink(root);
    }
    return 0;
}

static int collect(const Site *site)
{
    return tool_run(STRV("nix-store", "--gc"), NULL);
}

const GenerationBackend backend_nix = {
    .describe = describe,
    .closure = closure,
    .running = running,
    .last_booted = last_booted,
    .activate = activate,
    .promote = promote,
    .pin = pin,
    .position = position,
    .demote = demote,
    .prune = prune,
    .collect = collect,
};
