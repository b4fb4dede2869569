#include "core/observe/systemd-bus.h"

#include <limits.h>
#include <unistd.h>

#include "base/strv.h"
#include "base/vector.h"
#include "core/observe/systemd.h"

enum {
    UNIT_NAME_MAX = 255
};

#define PROPERTY(name, signature, member)            \
    {                                                \
        name, signature, offsetof(UnitFacts, member) \
    }

static const struct Property {
    const char *name;
    const char *signature;
    size_t offset;
} properties[] = {
    PROPERTY("Id", "s", id),
    PROPERTY("LoadState", "s", load_state),
    PROPERTY("ActiveState", "s", active_state),
    PROPERTY("SubState", "s", sub_state),
    PROPERTY("FragmentPath", "s", fragment_path),
    PROPERTY("SourcePath", "s", source_path),
    PROPERTY("Requires", "as", requires),
    PROPERTY("BindsTo", "as", binds_to),
    PROPERTY("TriggeredBy", "as", triggered_by),
    PROPERTY("Job", "(uo)", job),
    PROPERTY("InvocationID", "ay", invocation),
    PROPERTY("InactiveExitTimestampMonotonic", "t", inactive_exit),
    PROPERTY("ActiveEnterTimestampMonotonic", "t", active_enter),
    PROPERTY("ActiveExitTimestampMonotonic", "t", active_exit),
    PROPERTY("InactiveEnterTimestampMonotonic", "t", inactive_enter),
    PROPERTY("ConditionTimestampMonotonic", "t", condition_checked),
    PROPERTY("ConditionResult", "b", condition_met),
    PROPERTY("Transient", "b", transient),
    PROPERTY("Type", "s", type),
    PROPERTY("Restart", "s", restart),
    PROPERTY("Result", "s", result),
    PROPERTY("ExecMainCode", "i", main_code),
    PROPERTY("ExecMainStatus", "i", main_status),
    PROPERTY("ExecMainExitTimestampMonotonic", "t", main_exit),
};

/* Where it may, this goes to the manager itself, as systemctl does. A user's bus would refuse
 * root, and the system bus is one of the services that may need repair. */
Bus *systemd_bus_new(sd_event *event, uid_t uid, BusChanged changed, void *userdata)
{
    if (uid != SYSTEM_MANAGER) {
        _cleanup_free_ char *path = xasprintf("/run/user/%u/systemd/private", uid);

        return bus_new_direct(event, path, uid, changed, userdata);
    }
    if (geteuid() == 0)
        return bus_new_direct(event, "/run/systemd/private", 0, changed, userdata);
    return bus_new_system(event, changed, userdata);
}

int systemd_ask(sd_bus *bus, const char *unit, const char *interface,
                sd_bus_message_handler_t handler, void *userdata)
{
    _cleanup_free_ char *path = NULL;
    int r = sd_bus_path_encode(SYSTEMD_UNIT_PATH, unit, &path);

    return r < 0 ? r
                 : sd_bus_call_method_async(bus, NULL, SYSTEMD_NAME, path, DBUS_PROPERTIES,
                                            "GetAll", handler, userdata, "s", interface);
}

static int read_text(sd_bus_message *message, char **field)
{
    const char *text;
    int r = sd_bus_message_read_basic(message, 's', &text);

    if (r <= 0 || strlen(text) >= PATH_MAX)
        return -EBADMSG;
    string_assign(field, text);
    return 0;
}

static int read_names(sd_bus_message *message, char ***field, size_t list_max)
{
    VECTOR(char *) names = {0};
    const char *name;
    int r = sd_bus_message_enter_container(message, 'a', "s");

    while (r > 0 && (r = sd_bus_message_read_basic(message, 's', &name)) > 0)
        if (names.n < list_max && strlen(name) <= UNIT_NAME_MAX)
            VECTOR_PUSH(names, xstrdup(name));
    if (names.n > 0)
        VECTOR_PUSH(names, NULL);
    strv_free(*field);
    *field = names.items;
    return r < 0 ? r : sd_bus_message_exit_container(message);
}

/* Half of a random id is enough to tell starts apart. An unloaded unit keeps its last. */
static int read_invocation(sd_bus_message *message, uint64_t *field)
{
    const void *bytes;
    size_t size;
    int r = sd_bus_message_read_array(message, 'y', &bytes, &size);

    if (r > 0 && size >= sizeof *field)
        memcpy(field, bytes, sizeof *field);
    return r;
}

static int read_value(sd_bus_message *message, const char *signature, void *field, size_t list_max)
{
    if (streq(signature, "s"))
        return read_text(message, field);
    if (streq(signature, "as"))
        return read_names(message, field, list_max);
    if (streq(signature, "ay"))
        return read_invocation(message, field);
    if (streq(signature, "(uo)"))
        return sd_bus_message_read(message, signature, field, NULL);
    return sd_bus_message_read_basic(message, *signature, field);
}

static int read_property(UnitFacts *facts, sd_bus_message *message, size_t list_max)
{
    const char *name;

    if (sd_bus_message_read_basic(message, 's', &name) <= 0)
        return -EBADMSG;
    for (const struct Property *p = properties; p < properties + ELEMENTSOF(properties); p++)
        if (streq(name, p->name) &&
            sd_bus_message_enter_container(message, 'v', p->signature) > 0) {
            int r = read_value(message, p->signature, (char *)facts + p->offset, list_max);

            return r < 0 ? r : sd_bus_message_exit_container(message);
        }
    return sd_bus_message_skip(message, "v");
}

int unit_facts_read(UnitFacts *facts, sd_bus_message *message, size_t list_max)
{
    int r = sd_bus_message_enter_container(message, 'a', "{sv}");

    while (r > 0 && (r = sd_bus_message_enter_container(message, 'e', "sv")) > 0) {
        r = read_property(facts, message, list_max);
        if (r >= 0)
            r = sd_bus_message_exit_container(message);
    }
    return r;
}

void unit_facts_done(UnitFacts *facts)
{
    for (const struct Property *p = properties; p < properties + ELEMENTSOF(properties); p++) {
        void *field = (char *)facts + p->offset;

        if (streq(p->signature, "s"))
            free(*(char **)field);
        else if (streq(p->signature, "as"))
            strv_free(*(char ***)field);
    }
    *facts = (UnitFacts){0};
}
