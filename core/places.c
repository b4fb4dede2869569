#include "core/places.h"

#include <libgen.h>
#include <unistd.h>

#include "base/alloc.h"

static char *absolute(const char *path)
{
    _cleanup_free_ char *here = getcwd(NULL, 0);

    return *path == '/' || !here ? xstrdup(path) : xasprintf("%s/%s", here, path);
}

void places_init(Places *places, const char *home)
{
    if (!home)
        home = getenv("PLANARIAN_HOME");

    if (isempty(home)) {
        *places = (Places){
            .config = xstrdup("/etc/planarian"),
            .state = xstrdup("/var/lib/planarian"),
            .run = xstrdup("/run/planarian"),
        };
    } else {
        *places = (Places){.home = absolute(home)};
        places->config = xasprintf("%s/config", places->home);
        places->state = xasprintf("%s/state", places->home);
        places->run = xasprintf("%s/run", places->home);
    }
    places->settings = xasprintf("%s/planarian.yaml", places->config);
    places->units = xasprintf("%s/units.d", places->config);
    places->journal = xasprintf("%s/journal", places->state);
    places->desired = xasprintf("%s/desired", places->state);
    places->socket = xasprintf("%s/socket", places->run);
}

void places_done(Places *places)
{
    free(places->home);
    free(places->config);
    free(places->settings);
    free(places->units);
    free(places->state);
    free(places->journal);
    free(places->desired);
    free(places->run);
    free(places->socket);
}

char *places_helper(const char *name)
{
    _cleanup_free_ char *self = realpath("/proc/self/exe", NULL);
    _cleanup_free_ char *beside = self ? xasprintf("%s/%s", dirname(self), name) : NULL;

    if (beside && access(beside, X_OK) == 0)
        return TAKE_PTR(beside);
    return xasprintf("%s/%s", PKGLIBEXECDIR, name);
}
