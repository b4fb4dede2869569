/* prober/profile.c: from a spec to its sandbox. */
#include "prober/profile.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/strv.h"
#include "sandbox/sandbox.h"

#define SHOWN_MAX 16
#define SHELL_SEPARATORS " \t\r\n\"'`;|&<>()=:,"

static void show_if_temporary(char ***shown, const char *path)
{
    const char *name = startswith(path, "/tmp/") ?: startswith(path, "/var/tmp/");
    if (!name)
        return;

    _cleanup_free_ char *entry = xmemdup(path, strchrnul(name, '/') - path);
    if (!endswith(entry, "/") && !endswith(entry, "/.") && !endswith(entry, "/..") &&
        !strv_contains(*shown, entry) && strv_length(*shown) < SHOWN_MAX)
        strv_add(shown, entry);
}

/* A private /tmp would hide a script that lives there, so what a command names is let through. */
static void show_named(char ***shown, char *const *texts)
{
    STRV_FOREACH(text, texts) {
        _cleanup_strv_ char **words = strv_split(*text, SHELL_SEPARATORS);

        show_if_temporary(shown, *text);
        STRV_FOREACH(word, words)
            show_if_temporary(shown, *word);
    }
}

Profile *profile_get(Map *profiles, const ProbeSpec *spec, const char *user)
{
    ProbeLane lane = probe_kinds[spec->kind].lane;
    bool foreign = lane == LANE_COMMAND;
    _cleanup_strv_ char **shown = NULL;

    if (foreign && !spec->writes_disk) {
        show_named(&shown, spec->argv);
        show_named(&shown, spec->env);
    }

    _cleanup_strv_ char **arguments = sandbox_arguments(&(SandboxOptions){
        .user = user,
        .as_uid = spec->as_user,
        .uid = spec->uid,
        .groups = spec->groups,
        .network = spec->network && lane != LANE_BLOCKING,
        .writable = foreign && spec->writes_disk,
        .foreign = foreign,
        .sees_processes = foreign && spec->sees_processes,
        .shown = shown,
    });
    /* The lengths keep one list of arguments from reading as another. */
    _cleanup_(buffer_done) Buffer key = {0};
    buffer_printf(&key, "%d", lane);
    STRV_FOREACH(argument, arguments)
        buffer_printf(&key, " %zu%s", strlen(*argument), *argument);

    Profile *profile = map_get(profiles, key.data);
    if (!profile) {
        profile = new0(Profile, 1);
        *profile = (Profile){buffer_take(&key), TAKE_PTR(arguments), .perishable = shown};
        map_put(profiles, profile);
    }
    profile->references++;
    return profile;
}

void profile_unref(Map *profiles, Profile *profile)
{
    if (--profile->references > 0)
        return;
    map_remove(profiles, profile->key);
    strv_free(profile->arguments);
    free(profile->key);
    free(profile);
}
