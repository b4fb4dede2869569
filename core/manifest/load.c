/* core/manifest/load.c: finds the files, reads them, and hands over the result. */
#include "core/manifest/load.h"

#include <dirent.h>
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "base/trust.h"
#include "core/manifest/keys.h"

typedef void (*Reader)(Loader *loader, const char *file, const char *text, size_t size);

/* What to load: the instance, unless paths names files. */
typedef struct Request {
    const Places *places;
    char *const *paths;
    const char *desired_name; /* With this, the text stands in for the stored external manifest. */
    const char *desired_text;
    size_t desired_size;
    bool checking;
    bool portable;
} Request;

static void report_unread(Loader *loader, const char *path, int error)
{
    if (error == -EFBIG)
        loader_mistake(loader, WHOLE_FILE(path), "the file is too large: the limit is %s; split it",
                       FORMAT_SIZE(MANIFEST_SIZE_MAX));
    else
        loader_mistake(loader, WHOLE_FILE(path), "cannot be read: %s; %s", strerror(-error),
                       error == -EACCES ? "run this as root" : "check what the path leads to");
    loader->incomplete = true;
}

static void read_text(Loader *loader, const char *file, const char *text, size_t size,
                      Reader reader)
{
    if (size > MANIFEST_SIZE_MAX) {
        report_unread(loader, file, -EFBIG);
    } else if (!loader->stopped) {
        loader->config->fingerprint =
            crc64_ecma_refl(loader->config->fingerprint, (const uint8_t *)text, size);
        reader(loader, file, text, size);
    }
}

/* A person may name a pipe, but nothing in the instance's folders may make the daemon wait. */
static void read_file(Loader *loader, const char *path, bool named, Reader reader)
{
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (named ? 0 : O_NONBLOCK));
    _cleanup_(buffer_done) Buffer text = {0};
    struct stat st = {0};
    int r = fd < 0 || fstat(fd, &st) < 0 ? -errno : 0;

    if (r == 0 && (size_t)st.st_size > MANIFEST_SIZE_MAX)
        r = -EFBIG;
    if (r == 0)
        r = fd_read_all(fd, MANIFEST_SIZE_MAX, &text);
    if (r < 0)
        report_unread(loader, path, r);
    else
        read_text(loader, path, buffer_text(&text), text.size, reader);
}

static bool is_trusted(Loader *loader, const char *path)
{
    _cleanup_free_ char *fault = loader->portable ? NULL : trust_fault(path);

    if (fault) {
        loader_mistake(loader, WHOLE_FILE(path), "refused: %s", fault);
        loader->incomplete = true;
    }
    return !fault;
}

static void read_instance_file(Loader *loader, const char *path, Reader reader)
{
    struct stat st;

    if ((lstat(path, &st) == 0 || errno != ENOENT) && is_trusted(loader, path))
        read_file(loader, path, false, reader);
}

/* Hidden files are editors' swap and lock files. */
static int is_manifest(const struct dirent *entry)
{
    static const char *const endings[] = {".yaml", ".yml", ".json"};

    return *entry->d_name != '.' &&
           name_lookup(endings, ELEMENTSOF(endings), strrchr(entry->d_name, '.')) >= 0;
}

static void read_folder(Loader *loader, const char *folder, bool named)
{
    _cleanup_free_ struct dirent **entries = NULL;
    int n = scandir(folder, &entries, is_manifest, alphasort);

    if (n < 0 && errno != ENOENT)
        report_unread(loader, folder, -errno);
    for (int i = 0; i < n; i++) {
        char *path = *VECTOR_PUSH(loader->paths, xasprintf("%s/%s", folder, entries[i]->d_name));

        if (named)
            read_file(loader, path, false, manifest_read);
        else
            read_instance_file(loader, path, manifest_read);
        free(entries[i]);
    }
}

static void read_instance(Loader *loader, const Request *request)
{
    const Places *places = request->places;
    bool trusted = is_trusted(loader, places->config);

    if (trusted && access(places->config, F_OK) < 0)
        loader_warn(loader, WHOLE_FILE(places->config),
                    "there is no such folder, so the defaults apply");
    if (trusted)
        read_instance_file(loader, places->settings, settings_read);
    if (!loader->config->settings.sandbox_user)
        settings_read(loader, places->settings, "", 0);
    if (trusted && is_trusted(loader, places->units))
        read_folder(loader, places->units, false);

    if (request->desired_name)
        read_text(loader, request->desired_name, request->desired_text, request->desired_size,
                  manifest_read);
    /* The state is closed to other users, who may still check the rest. */
    else if (geteuid() == 0 || access(places->desired, R_OK) == 0)
        read_instance_file(loader, places->desired, manifest_read);
}

static void read_named(Loader *loader, const Request *request)
{
    const char *settings = NULL;
    struct stat st;

    STRV_FOREACH(path, request->paths)
        if (request->checking && !settings && streq(basename(*path), "planarian.yaml"))
            read_file(loader, settings = *path, true, settings_read);
    if (!loader->config->settings.sandbox_user)
        settings_read(loader, "", "", 0);

    STRV_FOREACH(path, request->paths)
        if (stat(*path, &st) == 0 && S_ISDIR(st.st_mode))
            read_folder(loader, *path, true);
        else if (*path != settings)
            read_file(loader, *path, true, manifest_read);
}

static void draft_free(void *entry)
{
    VECTOR_CLEAR(((UnitDraft *)entry)->edge_names);
    free(entry);
}

static Config *loader_finish(Loader *loader)
{
    _cleanup_free_ UnitDraft **drafts = map_entries(&loader->units);
    Config *config = loader->config;

    if (!loader->stopped)
        graph_check(loader);
    for (size_t i = 0; drafts[i]; i++)
        VECTOR_PUSH(config->units, drafts[i]->config);
    map_clear(&loader->units, draft_free);
    VECTOR_CLEAR(loader->mentions);
    document_free_nodes(loader);
    secrets_forget(loader);

    mistakes_sort(loader->mistakes);
    return loader->errors > 0 ? config_free(config) : config;
}

static Config *load(const Request *request, Mistakes *mistakes)
{
    Loader loader = {
        .config = new0(Config, 1),
        .mistakes = mistakes,
        .checking = request->checking,
        .portable = request->portable,
    };
    bool named = strv_length(request->paths) > 0;

    if (named)
        read_named(&loader, request);
    else
        read_instance(&loader, request);
    builtin_add_units(&loader, request->places->journal,
                      !named && loader.config->settings.builtin_units);

    Config *config = loader_finish(&loader);
    malloc_trim(0); /* The tree was several times the size of what is kept. */
    return config;
}

Config *config_load(const Places *places, Mistakes *mistakes)
{
    return load(&(Request){places}, mistakes);
}

Config *config_load_with_desired(const Places *places, const char *name, const char *text,
                                 size_t size, Mistakes *mistakes)
{
    return load(&(Request){places, NULL, name, text, size}, mistakes);
}

Config *config_load_files(char *const *paths, Mistakes *mistakes)
{
    _cleanup_(places_done) Places places;

    assert(strv_length(paths) > 0);
    places_init(&places, NULL);
    return load(&(Request){&places, paths}, mistakes);
}

Config *config_check(const Places *places, char *const *paths, bool portable, Mistakes *mistakes)
{
    return load(&(Request){places, paths, .checking = true, .portable = portable}, mistakes);
}

Config *config_check_text(const char *name, const char *text, Mistakes *mistakes)
{
    Loader loader = {.config = new0(Config, 1), .mistakes = mistakes, .checking = true};

    settings_read(&loader, "", "", 0);
    read_text(&loader, name, text, strlen(text), manifest_read);
    return loader_finish(&loader);
}
