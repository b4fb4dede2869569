#include "cli/draft/monit-dependencies.h"

#include "base/map.h"

typedef enum Progress {
    UNSEEN,
    ON_PATH,
    FINISHED
} Progress;

typedef struct Dependent {
    const char *name;
    VECTOR(const Token *) needs;
    size_t next;
    Progress progress;
} Dependent;

static void dependent_free(void *entry)
{
    VECTOR_CLEAR(((Dependent *)entry)->needs);
    free(entry);
}

static void require(Draft *draft, const json_t *ids, const char *name, const char *needed)
{
    json_t *unit = json_object_get(draft->units, json_get_string(ids, name));

    if (!json_object_get(unit, "requires"))
        json_object_set_new(unit, "requires", json_array());
    json_array_append(json_object_get(unit, "requires"), json_object_get(ids, needed));
}

/* Depth first, with a stack of our own: a chain may be as long as there are checks. */
static void follow(Draft *draft, const json_t *ids, const Map *dependents, Dependent *first)
{
    VECTOR(Dependent *) path = {0};

    for (VECTOR_PUSH(path, first); path.n > 0;) {
        Dependent *top = path.items[path.n - 1];

        top->progress = top->next < top->needs.n ? ON_PATH : FINISHED;
        if (top->progress == FINISHED) {
            path.n--;
            continue;
        }

        const Token *name = top->needs.items[top->next++];
        Dependent *needed = map_get(dependents, name->text);
        if (needed && needed->progress == ON_PATH)
            draft_omit(draft, name->origin, "depends on %s: that would close a cycle", name->text);
        else
            require(draft, ids, top->name, name->text);
        if (needed && needed->progress == UNSEEN)
            VECTOR_PUSH(path, needed);
    }
    VECTOR_CLEAR(path);
}

void monit_add_dependencies(Draft *draft, const json_t *ids, const Dependencies *dependencies)
{
    Map dependents = {0};

    VECTOR_FOREACH(dependency, *dependencies) {
        const Token *name = dependency->name;
        Dependent *dependent = map_get(&dependents, dependency->dependent);

        if (!json_object_get(ids, dependency->dependent) || !json_object_get(ids, name->text)) {
            draft_omit(draft, name->origin, "depends on %s: one of the two is not a unit",
                       name->text);
            continue;
        }
        if (!dependent) {
            dependent = new0(Dependent, 1);
            dependent->name = dependency->dependent;
            map_put(&dependents, dependent);
        }
        VECTOR_PUSH(dependent->needs, name);
    }

    VECTOR_FOREACH(dependency, *dependencies) {
        Dependent *dependent = map_get(&dependents, dependency->dependent);

        if (dependent)
            follow(draft, ids, &dependents, dependent);
    }
    map_clear(&dependents, dependent_free);
}
