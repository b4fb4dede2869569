#include "gym/changes/bed.h"

#include <unistd.h>

#include "core/api/change-views.h"
#include "core/model/state.h"
#include "core/store/store.h"
#include "gym/servers/servers.h"

char *generation_path(const char *name)
{
    return xasprintf("%s/%s", gym_home(), name);
}

void make_generation(const char *name, int health, const char *script)
{
    write_text(xasprintf("%s/activate", name),
               "#!/bin/sh\nset -e\ncd %s\n%s\necho \"%s $PLANARIAN_ACTION\" >>activations\n"
               "echo %d >health.new; mv health.new health\necho %s >live\n",
               gym_home(), script ?: "", name, health, name);
}

void generations_prepare(const char *generations, const char *more)
{
    const char *home = gym_home();

    make_generation("base", 200, NULL);
    make_generation("good", 200, NULL);
    make_generation("bad", 503, NULL);
    write_text("live", "base\n");
    write_text("build",
               "#!/bin/sh\nset -e\nmkdir \"$PLANARIAN_OUT\"\ncd \"$PLANARIAN_OUT\"\n"
               "(echo '#!/bin/sh'; echo 'set -e; cd %s'; cat \"$PLANARIAN_OVERRIDE\") >activate\n"
               "chmod +x activate\n",
               home);
    must("mkdir -p state");
    instance_settings(xasprintf("generations:\n  backend: directory\n  baseline: %s/base\n"
                                "  override_file: %s/state/override\n  build: [%s/build]\n"
                                "  settle: 400ms\n%s\n%s",
                                home, home, home, generations ?: "", more ?: ""));
    instance_manifest("units:\n  service:web:\n    repair: [{command: 'echo >>%s/repairs'}]\n"
                      "    budget: {repairs: 100, window: 1min}\n"
                      "    probes: {health: {http: 'http://127.0.0.1:8080/', timeout: 30s}}\n",
                      home);
    server_start("health 8080 health");
}

pid_t generations_start(const char *generations, const char *more)
{
    generations_prepare(generations, more);

    pid_t daemon = instance_start();
    await_status("service:web", "running");
    return daemon;
}

void gate_steps(void)
{
    /* It keeps its name, by which a coverage build finds its counters. */
    must("mkdir -p real && cp %s/planarian-step real", gym_build());
    write_text("gate",
               "#!/bin/sh\ncd %s\nif [ -e hold-$1 ]; then touch held-$1; fi\n"
               "while [ -e hold-$1 ]; do sleep 0.05; done\nexec real/planarian-step $1\n",
               gym_home());
    must("mount --bind gate %s/planarian-step", gym_build());
}

void hold_step(const char *step)
{
    must("rm -f held-%s; touch hold-%s", step, step);
}

void await_step(const char *step)
{
    eventually(60, access(xasprintf("held-%s", step), F_OK) == 0);
}

void release_step(const char *step)
{
    unlink(xasprintf("hold-%s", step));
}

static json_t *read_journal(bool marks)
{
    _cleanup_(places_done) Places places;
    _cleanup_(state_done) State state = {0};
    _cleanup_(journal_image_done) JournalImage image = {0};

    places_init(&places, NULL);
    expectf(store_load(&places, &state, &image) == 0, "the journal: %s", image.problem ?: "");
    return marks ? generations_to_json(&state.changes)
                 : transactions_to_json(&state.changes, 0, true);
}

json_t *last_transaction(void)
{
    json_t *list = json_object_get(read_journal(false), "transactions");

    return json_array_get(list, json_array_size(list) - 1);
}

const char *last_state(void)
{
    return json_get_string(last_transaction(), "state") ?: "";
}

const char *generation_marked(const char *mark)
{
    const char *path = json_get_string(read_journal(true), mark);

    return path ? strrchr(path, '/') + 1 : "";
}

const char *mutation_status(void)
{
    return json_get_string(run_json("planarian status --json"), "mutation");
}
