#include "core/api/methods.h"

typedef struct Method {
    const char *name;
    void (*handler)(Request *request);
    Access access;
    Needs needs;
} Method;

#define AS_ROW(name, handler, access, needs) \
    {name, method_##handler, ACCESS_##access, NEEDS_##needs},
static const Method methods[] = {METHODS(AS_ROW)};

static const Method *find_method(const char *name)
{
    for (size_t i = 0; i < ELEMENTSOF(methods); i++)
        if (streq(methods[i].name, name))
            return &methods[i];
    return NULL;
}

bool actor_may_inspect(const Actor *actor, const Unit *unit)
{
    return actor->administrator || (unit && unit->instance && unit->uid == actor->uid);
}

static Unit *find_by_id(const Request *request, const char *id)
{
    const Model *model = request->daemon->model;
    const Actor *actor = &request->actor;
    _cleanup_free_ char *of_user = xasprintf("%s@%u", id, actor->uid);
    _cleanup_free_ char *of_session = xasprintf("%s.%s", of_user, actor->session ?: "");
    Unit *own = model_unit(model, of_session) ?: model_unit(model, of_user);

    return own ?: model_unit(model, id);
}

Unit *request_find_unit(const Request *request, const char *name)
{
    if (!name)
        return NULL;

    /* An instance's id is in no configuration. */
    _cleanup_free_ char *id = xasprintf("service:%s", name);
    Unit *found = find_by_id(request, name) ?: find_by_id(request, id);
    const UnitConfig *named = found ? NULL : config_unit_named(request->daemon->config, name);

    return named ? find_by_id(request, named->id) : found;
}

Unit *request_unit(Request *request)
{
    const char *name = json_get_string(request->params, "unit");
    Unit *unit = request_find_unit(request, name);

    if (!unit)
        request_fail(request, EXIT_USAGE,
                     "There is no unit \"%.200s\"; \"planarian status\" lists them", name ?: "");
    return unit;
}

static bool is_allowed(const Request *request, const Method *method)
{
    if (method->access == ACCESS_ANYONE || request->actor.administrator)
        return true;
    return method->access == ACCESS_OWNER &&
           actor_may_inspect(&request->actor,
                             request_find_unit(request, json_get_string(request->params, "unit")));
}

void method_dispatch(Request *request, const char *name)
{
    const Method *method = find_method(name);
    const StoreStatus *journal = store_status(request->daemon->store);

    if (!method)
        request_fail(request, EXIT_USAGE, "planariad has no such method");
    else if (!is_allowed(request, method))
        request_fail(request, EXIT_DENIED, "Only root and members of planarian-admin may do this%s",
                     method->access == ACCESS_OWNER ? ", and users to their own units" : "");
    else if (method->needs == NEEDS_JOURNAL && journal->health != STORE_OK)
        request_fail(request, journal->health == STORE_INTEGRITY ? EXIT_INTEGRITY : EXIT_FAILED,
                     "Nothing can be changed while the journal cannot record it. %s",
                     request->actor.administrator ? journal->problem : "");
    else if (method->needs != NEEDS_JOURNAL || request_may_record(request))
        method->handler(request);
}
