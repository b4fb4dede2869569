/* The method that runs probes for a person. */
#include "core/api/listing.h"
#include "core/api/methods.h"
#include "core/api/results.h"
#include "core/daemon/probing.h"

typedef VECTOR(Probe *) Chosen;

/* Adds the probes that UNIT or UNIT/PROBE names. Returns false if it names none of the caller's. */
static bool choose(const Request *request, const char *name, Chosen *chosen)
{
    const Unit *unit = request_find_unit(request, name);
    const char *slash = unit ? NULL : strrchr(name, '/');
    size_t before = chosen->n;

    if (slash) {
        _cleanup_free_ char *id = xmemdup(name, slash - name);

        unit = request_find_unit(request, id);
    }
    if (!unit || !actor_may_inspect(&request->actor, unit) ||
        unit->config->user_scope != unit->instance)
        return false;
    VECTOR_FOREACH(probe, unit->probes)
        if (!slash || streq((*probe)->config->name, slash + 1))
            VECTOR_PUSH(*chosen, *probe);
    return chosen->n > before;
}

/* Nothing is heard, seen or changed unless its unit was named. */
static void choose_all(const Model *model, Chosen *chosen)
{
    VECTOR_FOREACH(unit, model->units)
        VECTOR_FOREACH(probe, (*unit)->probes)
            if ((*unit)->desired && (*probe)->config->side_effects <= SIDE_EFFECTS_NONE)
                VECTOR_PUSH(*chosen, *probe);
}

static bool has_side_effects(const Chosen *chosen)
{
    VECTOR_FOREACH(probe, *chosen)
        if ((*probe)->config->side_effects > SIDE_EFFECTS_NONE)
            return true;
    return false;
}

static void reply(ExitStatus status, json_t *results, void *userdata)
{
    request_reply_in_slices(userdata, status, results, NULL);
}

/* Each probe is answered once, or a short request could ask for its output thousands of times. */
static void run_chosen(Request *request, const Chosen *chosen)
{
    Daemon *daemon = request->daemon;
    Results *results = results_new(reply, request);
    _cleanup_strv_ char **names = new0(char *, chosen->n + 1);
    Map seen = {0};

    for (size_t i = 0; i < chosen->n; i++) {
        Probe *probe = chosen->items[i];

        names[i] = xasprintf("%s/%s", probe->unit->id, probe->name);
        if (map_put(&seen, &names[i]) != &names[i])
            continue;
        if (probe->config->side_effects > SIDE_EFFECTS_NONE)
            RECORD_BY(daemon_sink(daemon), &request->actor, RECORD_REQUESTED, .action = "probe run",
                      .unit = probe->unit->id, .probe = probe->config->name);
        probing_ask(daemon->probing, probe, results_collect,
                    results_expect(results, probe->unit->id, probe->config->name));
    }
    map_clear(&seen, NULL);
    results_close(results);
}

void method_probe_run(Request *request)
{
    const json_t *names = json_object_get(request->params, "probes"), *name;
    const char *unknown = NULL;
    Chosen chosen = {0};
    size_t i;

    json_array_foreach(names, i, name)
        if (!unknown && !choose(request, json_string_value(name) ?: "", &chosen))
            unknown = json_string_value(name) ?: "";
    if (json_array_size(names) == 0 && request->actor.administrator)
        choose_all(request->daemon->model, &chosen);

    if (unknown)
        request_fail(
            request, request->actor.administrator ? EXIT_USAGE : EXIT_DENIED,
            "\"%.200s\" names no probe that you can run; \"planarian status UNIT\" lists them",
            unknown);
    else if (!has_side_effects(&chosen) || request_may_record(request))
        run_chosen(request, &chosen);
    VECTOR_CLEAR(chosen);
}
