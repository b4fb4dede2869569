/* core/manifest/graph.c: the rules that span units. Each takes time linear in the edges. */
#include "base/buffer.h"
#include "core/manifest/loader.h"

/* Each suggestion for an id looks at every unit. */
#define COMPARISONS_MAX 1000000
#define CYCLE_SHOWN_MAX 8

static void report_missing(Loader *loader, UnitDraft **units, const Node *name)
{
    Suggestion suggestion = {name->text};

    if (loader->comparisons < COMPARISONS_MAX && strlen(name->text) <= NAME_MAX)
        for (; *units; units++, loader->comparisons++)
            suggestion_offer(&suggestion, (*units)->config.id);

    if (suggestion.best)
        loader_mistake(loader, name, "unknown unit \"%s\"; did you mean \"%.128s\"?", name->text,
                       suggestion.best);
    else
        loader_mistake(loader, name, "unknown unit \"%.128s\"; define it, or remove it here",
                       name->text);
}

/* Keeps the strongest edge to each unit, and none to a missing one. For each unit that it has an
 * edge to, slots then holds that edge's place, counted from 1. */
static void merge_edges(Loader *loader, UnitDraft *unit, size_t *slots)
{
    EdgeConfig *edges = unit->config.edges.items;
    const Node **names = unit->edge_names.items;
    size_t kept = 0;

    for (size_t i = 0; i < unit->edge_names.n; i++) {
        const UnitDraft *target = map_get(&loader->units, edges[i].unit);
        size_t *slot = target ? &slots[target->index] : NULL;

        if (slot && *slot == 0) {
            edges[kept] = edges[i];
            edges[kept].place = target->index;
            names[kept] = names[i];
            *slot = ++kept;
            continue;
        }
        if (slot)
            edges[*slot - 1].confidence = MAX(edges[*slot - 1].confidence, edges[i].confidence);
        free(edges[i].unit);
    }
    unit->config.edges.n = unit->edge_names.n = kept;
}

static void check_edges(Loader *loader, UnitDraft **units, const UnitDraft *unit)
{
    for (size_t i = 0; i < unit->edge_names.n; i++) {
        const EdgeConfig *edge = &unit->config.edges.items[i];
        const UnitConfig *target = &units[edge->place]->config;

        if (target->external && edge->confidence < CONFIDENCE_TRAVERSABLE)
            loader_mistake(
                loader, unit->edge_names.items[i],
                "a confidence of %g in the external dependency %s is too weak: its outage "
                "would be blamed on %s; raise it to 0.7 or more, or use \"requires\"",
                edge->confidence, target->id, unit->config.id);
        if (target->user_scope && !unit->config.user_scope)
            loader_mistake(loader, unit->edge_names.items[i],
                           "a system unit cannot depend on %s, which exists once for each user; "
                           "remove the edge, or give %s \"scope: user\"",
                           target->id, unit->config.id);
    }
}

static void check_established(Loader *loader, const Mention *mention, const size_t *slots)
{
    const UnitDraft *target = map_get(&loader->units, mention->name->text);

    if (target && target != mention->established_by && target->config.external &&
        slots[target->index] == 0)
        loader_mistake(loader, mention->name,
                       "this readiness probe establishes the external dependency %s, whose outage "
                       "would be blamed on %s; add it to \"requires\", or to \"suspects\" with a "
                       "confidence of 0.7 or more",
                       target->config.id, mention->established_by->config.id);
}

/* "ID@UID" is how the instances of a user's unit are named. */
static void check_instance_name(Loader *loader, const UnitDraft *unit)
{
    const char *id = unit->config.id, *at = strrchr(id, '@');
    _cleanup_free_ char *stem = at ? xmemdup(id, at - id) : NULL;
    const UnitConfig *other = map_get(&loader->units, stem);

    if (other && other->user_scope)
        loader_mistake(loader, unit->name, "%s reads as an instance of %s; rename it", id, stem);
}

static void check_unit(Loader *loader, UnitDraft **units, UnitDraft *unit, size_t *slots)
{
    merge_edges(loader, unit, slots);
    check_edges(loader, units, unit);
    check_instance_name(loader, unit);
    for (size_t i = unit->first_mention; i < unit->end_mention; i++)
        if (loader->mentions.items[i].established_by)
            check_established(loader, &loader->mentions.items[i], slots);

    VECTOR_FOREACH(edge, unit->config.edges)
        slots[edge->place] = 0;
}

typedef struct Visit {
    const UnitDraft *unit;
    size_t next_edge;
} Visit;

static void report_cycle(Loader *loader, const Visit *first, const Visit *last)
{
    _cleanup_(buffer_done) Buffer path = {0};
    ptrdiff_t length = last - first + 1;

    for (ptrdiff_t i = 0; i < MIN(length, CYCLE_SHOWN_MAX); i++)
        buffer_printf(&path, "%.128s -> ", first[i].unit->config.id);
    if (length > CYCLE_SHOWN_MAX)
        buffer_printf(&path, "(%td more) -> ", length - CYCLE_SHOWN_MAX);
    loader_mistake(loader, last->unit->edge_names.items[last->next_edge - 1],
                   "dependency cycle: %s%.128s; remove one of these edges", buffer_text(&path),
                   first->unit->config.id);
}

/* Depth first, with a stack of our own: a chain may be as long as there are units. */
static void find_cycles(Loader *loader, UnitDraft **units)
{
    const size_t finished = SIZE_MAX;
    _cleanup_free_ size_t *depth_of = new0(size_t, loader->units.n + 1); /* 0: not yet seen. */
    _cleanup_free_ Visit *stack = new0(Visit, loader->units.n + 1);

    for (size_t root = 0; units[root]; root++) {
        size_t depth = 0;

        if (depth_of[root] == 0) {
            stack[depth++] = (Visit){units[root]};
            depth_of[root] = depth;
        }
        while (depth > 0) {
            Visit *top = &stack[depth - 1];

            if (top->next_edge == top->unit->config.edges.n) {
                depth_of[top->unit->index] = finished;
                depth--;
                continue;
            }

            const EdgeConfig *edge = &top->unit->config.edges.items[top->next_edge++];
            const UnitDraft *target = units[edge->place];
            if (depth_of[target->index] == 0) {
                stack[depth++] = (Visit){target};
                depth_of[target->index] = depth;
            } else if (depth_of[target->index] != finished) {
                report_cycle(loader, &stack[depth_of[target->index] - 1], top);
            }
        }
    }
}

void graph_check(Loader *loader)
{
    _cleanup_free_ UnitDraft **units = map_entries(&loader->units);
    _cleanup_free_ size_t *slots = new0(size_t, loader->units.n + 1);

    for (size_t i = 0; units[i]; i++)
        units[i]->index = i;

    VECTOR_FOREACH(mention, loader->mentions)
        if (!loader->incomplete && !map_get(&loader->units, mention->name->text))
            report_missing(loader, units, mention->name);
    for (size_t i = 0; units[i]; i++)
        check_unit(loader, units, units[i], slots);
    find_cycles(loader, units);
}
