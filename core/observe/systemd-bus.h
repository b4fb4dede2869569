/* core/observe/systemd-bus.h: how to reach a service manager, and read what it says of a unit. */
#pragma once
#include "base/time-util.h"
#include "core/observe/bus.h"

#define SYSTEMD_NAME "org.freedesktop.systemd1"
#define SYSTEMD_PATH "/org/freedesktop/systemd1"
#define SYSTEMD_UNIT_PATH SYSTEMD_PATH "/unit"
#define SYSTEMD_MANAGER SYSTEMD_NAME ".Manager"
#define SYSTEMD_UNIT SYSTEMD_NAME ".Unit"
#define DBUS_PROPERTIES "org.freedesktop.DBus.Properties"

/* uid is a user's, or SYSTEM_MANAGER. */
Bus *systemd_bus_new(sd_event *event, uid_t uid, BusChanged changed, void *userdata);

#define systemd_call(bus, slot, method, handler, userdata, ...)                              \
    sd_bus_call_method_async(bus, slot, SYSTEMD_NAME, SYSTEMD_PATH, SYSTEMD_MANAGER, method, \
                             handler, userdata, __VA_ARGS__)

/* Asks for the properties of one interface, or with "" of all. The manager loads the unit. */
int systemd_ask(sd_bus *bus, const char *unit, const char *interface,
                sd_bus_message_handler_t handler, void *userdata);

/* The properties that matter here; see org.freedesktop.systemd1(5). Times are monotonic. An unused
 * unit that is down gets unloaded, and from then on has no times and no result. */
typedef struct UnitFacts {
    char *id, *load_state, *active_state, *sub_state, *fragment_path, *source_path;
    char **requires, **binds_to, **triggered_by;
    uint32_t job;
    uint64_t invocation;
    usec_t inactive_exit, active_enter, active_exit, inactive_enter, condition_checked;
    int condition_met, transient;
    char *type, *restart, *result;
    int32_t main_code, main_status;
    usec_t main_exit;
} UnitFacts;

/* Updates the facts from the a{sv} that comes next. A list keeps its first list_max names. */
int unit_facts_read(UnitFacts *facts, sd_bus_message *message, size_t list_max);
void unit_facts_done(UnitFacts *facts);
