/* The method that shows the conditions, and the caller, as the daemon sees them. */
#include "core/api/methods.h"

static const struct {
    ForegroundSignal signal;
    const char *name;
} signal_names[] = {
    {FOREGROUND_GAMEMODE, "gamemode"},
    {FOREGROUND_GAMESCOPE, "gamescope"},
    {FOREGROUND_FULLSCREEN_INHIBITOR, "fullscreen-inhibitor"},
    {FOREGROUND_DO_NOT_DISTURB, "do-not-disturb"},
};

static json_t *describe_foreground(unsigned signals)
{
    json_t *names = json_array();

    for (size_t i = 0; i < ELEMENTSOF(signal_names); i++)
        if (signals & signal_names[i].signal)
            json_array_append_new(names, json_string(signal_names[i].name));
    return names;
}

/* logind tells anyone who is logged in. What they are doing is their own affair. */
static json_t *describe_session(const Session *session, const Actor *actor)
{
    bool may_see = actor->administrator || actor->uid == session->uid;

    return json_pack("{s:o, s:I, s:o, s:b, s:b, s:o?}", "id", json_text(session->id), "uid",
                     (json_int_t)session->uid, "seat", json_text(session->seat), "graphical",
                     session->graphical, "active", session->active, "foreground",
                     may_see ? describe_foreground(session->foreground) : NULL);
}

static json_t *describe_actor(const Actor *actor)
{
    return json_pack("{s:I, s:b, s:o, s:o, s:b}", "uid", (json_int_t)actor->uid, "administrator",
                     actor->administrator, "session", json_text(actor->session), "seat",
                     json_text(actor->seat), "active", actor->active);
}

void method_sessions(Request *request)
{
    const Conditions *conditions = conditions_observer_get(request->daemon->conditions);
    char *const *present = conditions->units_with_device;
    json_t *sessions = json_array(), *devices = json_array();

    VECTOR_FOREACH(session, conditions->sessions)
        json_array_append_new(sessions, describe_session(session, &request->actor));

    /* Both lists are in the configuration's order. */
    VECTOR_FOREACH(unit, request->daemon->config->units) {
        if (unit->desired != DESIRED_DEVICE)
            continue;

        bool found = present && streq(*present, unit->id);
        json_array_append_new(devices, json_pack("{s:s, s:b}", "unit", unit->id, "present", found));
        if (found)
            present++;
    }

    request_reply(request, EXIT_OK,
                  json_pack("{s:o, s:b, s:o, s:o}", "sessions", sessions, "on_battery",
                            conditions->on_battery, "devices", devices, "caller",
                            describe_actor(&request->actor)));
}
