/* The dependency graph, and the search in it for the cause of a failure.
 *
 * Units are kept in dependency order, so one pass in each direction diagnoses all of them at once,
 * however deep the graph is and however many fail. */
#include "base/strv.h"
#include "core/model/model-private.h"

/* A dependency that comes and goes too briefly for an incident must not hide a failure for ever. */
enum {
    EXCUSES_MAX = 3
};

enum {
    UNVISITED,
    ON_PATH,
    PLACED
};

typedef struct NamedUnit {
    char *name;
    Unit *unit;
} NamedUnit;

typedef struct PathStep {
    Unit *unit;
    size_t next;
} PathStep;

/* An instance depends on the same user's instance of a user-scoped unit. */
static Unit *find_own_instance(const Model *model, const Unit *from, const char *id)
{
    _cleanup_free_ char *of_session = xasprintf("%s@%u.%s", id, from->uid, from->session ?: "");
    _cleanup_free_ char *of_user = xasprintf("%s@%u", id, from->uid);

    return model_unit(model, of_session) ?: model_unit(model, of_user);
}

static int compare_confidence(const void *a, const void *b)
{
    const EdgeConfig *x = *(const EdgeConfig *const *)a, *y = *(const EdgeConfig *const *)b;

    return x->confidence != y->confidence ? (x->confidence < y->confidence ? 1 : -1)
                                          : (x > y) - (x < y);
}

static void add_declared_edges(const Model *model, Unit *unit, Unit *const *by_place)
{
    VECTOR(const EdgeConfig *) edges = {0};

    VECTOR_FOREACH(edge, unit->config->edges)
        if (edge->confidence >= CONFIDENCE_TRAVERSABLE)
            VECTOR_PUSH(edges, edge);
    if (edges.n > 1)
        qsort(edges.items, edges.n, sizeof *edges.items, compare_confidence);
    VECTOR_FOREACH(edge, edges) {
        Unit *own = unit->instance ? find_own_instance(model, unit, (*edge)->unit) : NULL;
        Unit *dependency = own ?: by_place[(*edge)->place];

        if (dependency)
            VECTOR_PUSH(unit->dependencies, dependency);
    }
    VECTOR_CLEAR(edges);
}

/* Each manager has names of its own. */
static char *service_key(const Unit *unit, const char *name)
{
    return unit->instance ? xasprintf("%u/%s", unit->uid, name) : xstrdup(name);
}

static void named_unit_free(void *entry)
{
    free(((NamedUnit *)entry)->name);
    free(entry);
}

static void add_systemd_edges(Model *model)
{
    Map services = {0};

    VECTOR_FOREACH(unit, model->units) {
        if (!(*unit)->config->systemd || (*unit)->config->user_scope != (*unit)->instance)
            continue;

        NamedUnit *entry = new0(NamedUnit, 1);
        *entry = (NamedUnit){service_key(*unit, (*unit)->service.name ?: (*unit)->config->systemd),
                             *unit};
        if (map_put(&services, entry) != entry)
            named_unit_free(entry);
    }
    VECTOR_FOREACH(unit, model->units)
        STRV_FOREACH(name, (*unit)->service.requires) {
            _cleanup_free_ char *key = service_key(*unit, *name);
            const NamedUnit *required = map_get(&services, key);

            if (required)
                VECTOR_PUSH((*unit)->dependencies, required->unit);
        }
    map_clear(&services, named_unit_free);
}

/* Depth first, on a stack of its own. systemd allows cycles: the edge that closes one is dropped.
 */
static void place_in_order(Model *model, Unit *root)
{
    VECTOR(PathStep) path = {0};

    root->mark = ON_PATH;
    VECTOR_PUSH(path, (PathStep){root});
    while (path.n > 0) {
        PathStep *step = &path.items[path.n - 1];
        Unit *unit = step->unit;

        if (step->next == unit->dependencies.n) {
            unit->mark = PLACED;
            VECTOR_PUSH(model->dependency_order, unit);
            path.n--;
            continue;
        }

        Unit **dependency = &unit->dependencies.items[step->next];
        if ((*dependency)->mark == ON_PATH) {
            VECTOR_REMOVE(unit->dependencies, dependency);
            continue;
        }
        step->next++;
        if ((*dependency)->mark == UNVISITED) {
            (*dependency)->mark = ON_PATH;
            VECTOR_PUSH(path, (PathStep){*dependency});
        }
    }
    VECTOR_CLEAR(path);
}

void diagnosis_link(Model *model)
{
    _cleanup_free_ Unit **by_place = new0(Unit *, model->config->units.n + 1);

    VECTOR_FOREACH(unit, model->units)
        if (!(*unit)->instance)
            by_place[(*unit)->config - model->config->units.items] = *unit;
    VECTOR_FOREACH(each, model->units) {
        Unit *unit = *each;

        unit->dependencies.n = 0;
        unit->evidence_wanted_since = 0;
        unit->mark = UNVISITED;
        unit->below = (Below){.oldest_evidence = USEC_INFINITY};
        add_declared_edges(model, unit, by_place);
    }
    add_systemd_edges(model);

    model->dependency_order.n = model->entangled = 0;
    VECTOR_FOREACH(unit, model->units)
        if ((*unit)->mark == UNVISITED && (*unit)->dependencies.n > 0)
            place_in_order(model, *unit);
    VECTOR_FOREACH(unit, model->units)
        model->entangled += (*unit)->trouble && (*unit)->dependencies.n > 0;
    model->needs_linking = false;
    model->needs_diagnosis = true;
}

static Unit *last_recovered(Unit *a, Unit *b)
{
    return a && a->recovered_at >= b->recovered_at ? a : b;
}

/* The walk goes on below a dependency that passes: its probe may not exercise what lies there. */
static Below look_below(const Unit *unit)
{
    Below below = {.oldest_evidence = USEC_INFINITY};

    VECTOR_FOREACH(each, unit->dependencies) {
        Unit *dependency = *each;
        const Below *deeper = &dependency->below;
        bool failing = status_is_failing(dependency->status);
        usec_t asked_at = unit_evidence_asked_at(dependency);

        if (!below.cause)
            below.cause = deeper->cause ?: failing ? dependency : NULL;
        if (!below.blocker)
            below.blocker = deeper->blocker
                                ?: !failing && dependency->status != STATUS_RUNNING ? dependency
                                                                                    : NULL;
        below.oldest_evidence = MIN(below.oldest_evidence, MIN(deeper->oldest_evidence, asked_at));
        below.latest = last_recovered(below.latest, last_recovered(deeper->latest, dependency));
    }
    return below;
}

/* Failures from before a dependency healed were the dependency's. */
static void excuse_old_failures(Model *model, Unit *unit)
{
    usec_t recovered_at = unit->below.latest ? unit->below.latest->recovered_at : 0;

    if (unit->trouble == TROUBLE_DEAD || recovered_at <= unit->counts_from ||
        recovered_at < unit->failure_began)
        return;
    unit_recount(unit, recovered_at);
    unit->failure_began = 0;
    unit->excuses++;
    unit_assess(model, unit);
}

bool unit_is_excused_too_often(const Unit *unit)
{
    return unit->excuses >= EXCUSES_MAX && !unit->trouble && unit->status != STATUS_RUNNING;
}

void diagnosis_run(Model *model)
{
    if (model->entangled == 0) {
        model->needs_diagnosis = false;
        return;
    }

    VECTOR_FOREACH(each, model->dependency_order) {
        Unit *unit = *each;
        Below before = unit->below;

        unit->below = look_below(unit);
        unit->evidence_wanted_since = 0;
        if (!unit->trouble)
            continue;
        excuse_old_failures(model, unit);
        if (!unit->trouble || !unit->below.cause || unit->below.cause != before.cause ||
            !unit_open_incident(unit->below.cause))
            unit_touch(model, unit);
    }

    for (size_t i = model->dependency_order.n; i-- > 0;) {
        Unit *unit = model->dependency_order.items[i];
        usec_t wanted = unit->evidence_wanted_since;

        unit->owes_evidence = unit->probing && unit_evidence_asked_at(unit) < wanted;
        /* One that is known to be down has had its early run for this incident. */
        if (!unit_open_incident(unit) || !(unit->trouble || status_is_failing(unit->status)))
            model_refresh(model, unit, wanted);
        if (unit->trouble)
            wanted = MAX(wanted, unit->failure_began);
        VECTOR_FOREACH(dependency, unit->dependencies)
            (*dependency)->evidence_wanted_since =
                MAX((*dependency)->evidence_wanted_since, wanted);
    }
    model->needs_diagnosis = false;
}

Unit *unit_cause(const Unit *unit)
{
    if (!unit->trouble)
        return NULL;

    /* What fails may in turn be waiting for something that only keeps silent. */
    Unit *cause = unit->below.cause, *blocker = cause ? cause->below.blocker : unit->below.blocker;
    return cause && !(blocker && unit_open_incident(blocker)) ? cause : blocker;
}
