/* core/act/generation-directory.c: a generation is a folder with a program called "activate". */
#include <unistd.h>

#include "base/log.h"
#include "base/strv.h"
#include "base/trust.h"
#include "core/act/generation.h"
#include "core/act/tool.h"

static char *optional_file(const Generation *generation, const char *name)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", generation->path, name);

    return access(path, F_OK) == 0 ? TAKE_PTR(path) : NULL;
}

static int describe(Generation *generation)
{
    _cleanup_free_ char *program = xasprintf("%s/activate", generation->path), *options = NULL;

    if (access(program, X_OK) < 0)
        return log_error_errno(errno, "A generation needs an executable %s", program);

    generation->kernel = optional_file(generation, "kernel");
    generation->initrd = optional_file(generation, "initrd");

    int r = generation_read(generation, "kernel-params", &options);
    if (options) {
        _cleanup_strv_ char **lines = strv_split(options, "\r\n");
        generation->options = strv_join(lines, " ");
    }
    if (r == 0)
        r = generation_read(generation, "boot-loader", &generation->loader);
    return r ?: generation_read(generation, "fstab", &generation->mounts);
}

/* Root runs, boots or believes these, and will again whenever a later change is reverted. */
static int vet(const Generation *generation)
{
    STRV_FOREACH(name, STRV("", "activate", "kernel", "initrd", "kernel-params", "closure",
                            "security_level", "journalKinds")) {
        _cleanup_free_ char *path = xasprintf("%s/%s", generation->path, *name);
        _cleanup_free_ char *fault = trust_fault(path);

        if (fault) {
            log_error("%s", fault);
            return -EPERM;
        }
    }
    return 0;
}

static int closure(const Generation *generation, char ***ret)
{
    _cleanup_free_ char *text = NULL;

    int r = generation_read(generation, "closure", &text);
    *ret = text ? strv_split(text, "\r\n") : NULL;
    if (text)
        strv_add(ret, generation->path);
    return r;
}

static char *running(const Site *site)
{
    return site->current ? realpath(site->current, NULL) ?: xstrdup(site->current) : NULL;
}

static char *last_booted(const Site *site, const char *candidate)
{
    _cleanup_free_ char *entry = loader_booted(site->home), *current = running(site);
    _cleanup_(generation_freep) Generation *generation = NULL;
    _cleanup_(loader_done) BootLoader loader = {0};

    if (candidate && streq(candidate, entry))
        return xstrdup(candidate);

    /* A generation without an entry of its own is in force whichever entry was booted. */
    if (current && generation_load(site->backend, current, &generation) == 0 &&
        (!generation->kernel || streq(current, entry) ||
         loader_open(&loader, site->home, site->boot_directory) == -ENOENT))
        return TAKE_PTR(current);
    return TAKE_PTR(entry);
}

static int activate(const Site *site, const Generation *generation, Activation why)
{
    static const char *const actions[] = {
        [ACTIVATION_APPLY] = "apply",
        [ACTIVATION_REVERT] = "revert",
        [ACTIVATION_BOOT] = "boot",
    };
    _cleanup_free_ char *program = xasprintf("%s/activate", generation->path);

    if (chdir(generation->path) < 0 || setenv("PLANARIAN_ACTION", actions[why], 1) < 0 ||
        setenv("PLANARIAN_GENERATION", generation->path, 1) < 0)
        return log_error_errno(errno, "Cannot enter %s", generation->path);
    return tool_run(STRV(program), NULL);
}

static int promote(const Site *site, const Generation *generation)
{
    _cleanup_(loader_done) BootLoader loader = {0};

    if (!generation->kernel)
        return 0;

    int r = loader_open(&loader, site->home, site->boot_directory);
    if (r == -ENOENT)
        return 0;
    if (r == 0 && (r = generation_publish(site, &loader, generation)) == 0)
        r = loader_admit(&loader, generation->path);
    if (r == 0 || r == -EEXIST)
        r = loader_confirm(&loader);
    if (r < 0)
        log_error("%s", loader.error);
    return r;
}

const GenerationBackend backend_directory = {
    .describe = describe,
    .vet = vet,
    .closure = closure,
    .running = running,
    .last_booted = last_booted,
    .activate = activate,
    .promote = promote,
};
