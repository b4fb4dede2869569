#include "core/act/generation.h"

#include <dirent.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/text.h"
#include "core/digest.h"

#define WHITESPACE " \t\r\n"

DEFINE_CLEANUP(EVP_MD_CTX *, EVP_MD_CTX_free);

char *file_digest(const char *path)
{
    _cleanup_(EVP_MD_CTX_freep) EVP_MD_CTX *context = EVP_MD_CTX_new();
    _cleanup_close_ int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : -1;
    unsigned char block[64 * KIB];
    ssize_t n;

    if (fd < 0 || !EVP_DigestInit(context, EVP_sha256()))
        return NULL;
    while ((n = read(fd, block, sizeof(block))) > 0)
        EVP_DigestUpdate(context, block, n);
    return n == 0 && EVP_DigestFinal(context, block, NULL) ? text_hex(block, SHA256_DIGEST_LENGTH)
                                                           : NULL;
}

char **directory_names(const char *path)
{
    struct dirent **entries = NULL;
    int n = scandir(path, &entries, NULL, versionsort);
    char **names = new0(char *, MAX(n, 0) + 1), **next = names;

    for (int i = 0; i < n; i++) {
        if (entries[i]->d_name[0] != '.')
            *next++ = xstrdup(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

const GenerationBackend *generation_backend(BackendKind kind)
{
    return kind == BACKEND_NIX         ? &backend_nix
           : kind == BACKEND_DIRECTORY ? &backend_directory
                                       : NULL;
}

char *generation_id(const char *path)
{
    _cleanup_free_ char *digest = digest_hex(path, strlen(path));

    return xmemdup(digest, 16);
}

int generation_read(const Generation *generation, const char *name, char **ret)
{
    _cleanup_free_ char *path = xasprintf("%s/%s", generation->path, name);
    _cleanup_(buffer_done) Buffer file = {0};

    *ret = NULL;
    int r = file_read(path, 16 * MIB, &file);
    if (r < 0)
        return r == -ENOENT ? 0 : log_error_errno(r, "Cannot read %s", path);

    const char *text = text_skip_bom(buffer_text(&file));
    text += strspn(text, WHITESPACE);
    size_t length = strlen(text);
    while (length > 0 && strchr(WHITESPACE, text[length - 1]))
        length--;
    *ret = xmemdup(text, length);
    return 0;
}

static int read_exports(Generation *generation)
{
    _cleanup_free_ char *level = NULL, *kinds = NULL;

    int r = generation_read(generation, "security_level", &level);
    STRV_FOREACH(name, STRV("journalKinds", "share/planarian/journalKinds",
                            "sw/share/planarian/journalKinds"))
        if (r == 0 && !kinds)
            r = generation_read(generation, *name, &kinds);
    if (r < 0)
        return r;

    if (level && (parse_u64(level, &generation->security_level) < 0 ||
                  generation->security_level > INT32_MAX)) {
        log_error("%s/security_level must hold a whole number from 0 to %d", generation->path,
                  INT32_MAX);
        return -EINVAL;
    }
    if (kinds)
        generation->journal_kinds = strv_split(kinds, WHITESPACE) ?: new0(char *, 1);
    return 0;
}

int generation_load(const GenerationBackend *backend, const char *path, Generation **ret)
{
    _cleanup_(generation_freep) Generation *generation = new0(Generation, 1);

    generation->path = realpath(path, NULL);
    if (!generation->path)
        return log_error_errno(errno, "Cannot find the generation %s", path);
    generation->id = generation_id(generation->path);

    int r = backend->describe(generation) ?: read_exports(generation);
    if (r < 0)
        return r;
    *ret = TAKE_PTR(generation);
    return 0;
}

Generation *generation_free(Generation *generation)
{
    if (!generation)
        return NULL;
    free(generation->path);
    free(generation->id);
    free(generation->kernel);
    free(generation->initrd);
    free(generation->options);
    free(generation->loader);
    free(generation->mounts);
    strv_free(generation->journal_kinds);
    free(generation);
    return NULL;
}

static bool same_file(const char *a, const char *b)
{
    if (streq(a, b))
        return true;

    _cleanup_free_ char *first = file_digest(a), *second = file_digest(b);
    return first && streq(first, second);
}

/* init= names the generation itself, so it differs every time. */
static const char *after_init(const char *options)
{
    return options && startswith(options, "init=") ? strchrnul(options, ' ') : options;
}

char **generation_boot_diff(const Generation *base, const Generation *candidate)
{
    static const Generation nothing;
    char **diff = NULL;

    base = base ?: &nothing;

    /* What a candidate does not bring, it leaves as it is. */
    if (candidate->kernel && !same_file(base->kernel, candidate->kernel))
        strv_add(&diff, "kernel");
    if (candidate->kernel && !same_file(base->initrd, candidate->initrd))
        strv_add(&diff, "initrd");
    if (candidate->options && !streq(after_init(base->options), after_init(candidate->options)))
        strv_add(&diff, "kernel options");
    if (candidate->loader && !streq(base->loader, candidate->loader))
        strv_add(&diff, "boot loader");
    if (candidate->mounts && !streq(base->mounts, candidate->mounts))
        strv_add(&diff, "filesystem options");
    return diff;
}

int generation_publish(const Site *site, BootLoader *loader, const Generation *generation)
{
    return loader_publish(loader, &(BootEntry){
                                      .generation = generation->path,
                                      .kernel = generation->kernel,
                                      .initrd = generation->initrd,
                                      .options = generation->options,
                                      .ready_timeout = site->ready_timeout,
                                  });
}
