/* core/observe/power.c: whether UPower says that the machine runs on battery. */
#include "core/observe/power.h"

#define UPOWER "org.freedesktop.UPower"
#define UPOWER_PATH "/org/freedesktop/UPower"
#define PROPERTIES "org.freedesktop.DBus.Properties"

static void power_set(Power *power, bool on_battery)
{
    if (power->on_battery == on_battery)
        return;
    power->on_battery = on_battery;
    power->changed(power->userdata);
}

static int on_answer(sd_bus_message *reply, void *userdata, sd_bus_error *error)
{
    Power *power = userdata;
    int on_battery = false;

    power->question = sd_bus_slot_unref(power->question);
    if (!sd_bus_message_is_method_error(reply, NULL))
        (void)sd_bus_message_read(reply, "v", "b", &on_battery);
    power_set(power, on_battery);
    return 0;
}

static void power_ask(Power *power, sd_bus *bus)
{
    _cleanup_(sd_bus_message_unrefp) sd_bus_message *call = NULL;

    power_done(power);
    /* No time limit: an upowerd that is slow to start answers in the end. */
    if (sd_bus_message_new_method_call(bus, &call, UPOWER, UPOWER_PATH, PROPERTIES, "Get") >= 0 &&
        sd_bus_message_set_auto_start(call, false) >= 0 &&
        sd_bus_message_append(call, "ss", UPOWER, "OnBattery") >= 0)
        (void)sd_bus_call_async(bus, &power->question, call, on_answer, power, UINT64_MAX);
}

/* A signal is only a reason to ask, and only if the broker has checked where it came from. */
static int on_signal(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    if (!sd_bus_message_get_destination(message))
        power_ask(userdata, sd_bus_message_get_bus(message));
    return 0;
}

void power_attach(Power *power, sd_bus *bus)
{
    if (!bus) {
        power_done(power);
        power_set(power, false);
        return;
    }

    (void)sd_bus_match_signal_async(bus, NULL, UPOWER, UPOWER_PATH, PROPERTIES, "PropertiesChanged",
                                    on_signal, NULL, power);
    (void)sd_bus_add_match_async(bus, NULL,
                                 "type='signal',sender='org.freedesktop.DBus',"
                                 "member='NameOwnerChanged',arg0='" UPOWER "'",
                                 on_signal, NULL, power);
    power_ask(power, bus);
}

void power_done(Power *power)
{
    power->question = sd_bus_slot_unref(power->question);
}
