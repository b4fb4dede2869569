/* planarian discover */
#include "cli/draft/discover.h"

#include <unistd.h>

#include "base/map.h"
#include "cli/render.h"
#include "core/local-pool.h"

static void warn(Draft *draft, const char *what)
{
    draft_remark(draft->root, "%s", what);
    render_error("%s", what);
}

/* systemd lists its units in no particular order. */
static void sort_units(Draft *draft)
{
    json_auto_t *found = TAKE(draft->units, json_object());
    Map ids = {0};
    const char *id;
    json_t *unit;

    json_object_foreach(found, id, unit)
        map_put(&ids, xmemdup(&id, sizeof id));

    _cleanup_free_ const char ***sorted = map_entries(&ids);
    for (size_t i = 0; sorted[i]; i++)
        json_object_set(draft->units, *sorted[i], json_object_get(found, *sorted[i]));
    map_clear(&ids, free);
}

static ExitStatus run(const Invocation *invocation)
{
    _cleanup_(trial_done) Trial trial = {0};

    if (local_pool_open(option_value(invocation, "sandbox-user"), &trial.event, &trial.pool) < 0)
        return command_fail(invocation, EXIT_BAD_CONFIG, "No probe can be tried");

    _cleanup_(draft_done) Draft draft;
    draft_init(&draft,
               "What this machine runs. Each probe passed when this was written.\n"
               "A service that dies or hangs is restarted: give it \"repair: none\" to only be "
               "told,\nand \"requires\" to name what it cannot work without.");

    int r = discover_services(&draft, &trial);
    if (r < 0) {
        _cleanup_free_ char *why =
            xasprintf("Services are left out: cannot ask systemd: %s", strerror(-r));
        warn(&draft, why);
    } else if (geteuid() != 0) {
        warn(&draft, "Ports are left out: only root can see whose they are.");
    }
    sort_units(&draft);
    discover_mounts(&draft, &trial);
    return draft_print(invocation, &draft);
}

const Command command_discover = {
    .name = "discover",
    .summary = "Print a manifest for this machine's services, their ports and its filesystems",
    .details = "It tries each probe once, keeps those that pass, and changes nothing. As root:\n"
               "  planarian discover >/etc/planarian/units.d/machine.yaml",
    .group = GROUP_START,
    .options = OPTIONS({"sandbox-user", "USER", "Whom root's probes run as"}),
    .run = run,
};
