/* core/observe/conditions.c: gathers the sources of conditions, and paces the ticks they cause. */
#include "core/observe/conditions.h"

#include "base/strv.h"
#include "base/timer.h"
#include "core/observe/bus.h"
#include "core/observe/devices.h"
#include "core/observe/foreground.h"
#include "core/observe/logins.h"
#include "core/observe/power.h"
#include "core/observe/sleep.h"

/* Events come in bursts: a tick waits for the rest of one, and keeps its distance from the last. */
#define BURST (20 * USEC_PER_MSEC)
#define SPACING (250 * USEC_PER_MSEC)

/* The foreground is read once a tick, within these bounds. */
#define FOREGROUND_INTERVAL_MIN (250 * USEC_PER_MSEC)
#define FOREGROUND_INTERVAL_MAX (5 * USEC_PER_SEC)

struct ConditionsObserver {
    ConditionsHandlers handlers;
    void *userdata;
    char *prober;
    Conditions conditions;

    Bus *bus;
    Logins logins;
    Devices devices;
    Power power;
    Sleep sleep;
    Foreground foreground;

    sd_event_source *announcement;
    bool announcement_due;
    usec_t announced_at;
};

static int on_announcement(sd_event_source *timer, uint64_t now, void *userdata)
{
    ConditionsObserver *observer = userdata;

    observer->announcement_due = false;
    observer->announced_at = clock_now(CLOCK_MONOTONIC);
    observer->handlers.changed(observer->userdata);
    return 0;
}

static void on_change(void *userdata)
{
    ConditionsObserver *observer = userdata;

    if (observer->announcement_due)
        return;
    observer->announcement_due = true;
    timer_set_at(observer->announcement,
                 MAX(clock_now(CLOCK_MONOTONIC) + BURST, observer->announced_at + SPACING));
}

static void on_bus(sd_bus *connection, void *userdata)
{
    ConditionsObserver *observer = userdata;

    logins_attach(&observer->logins, connection);
    power_attach(&observer->power, connection);
    sleep_attach(&observer->sleep, connection);
}

ConditionsObserver *conditions_observer_new(sd_event *event, const char *prober,
                                            const ConditionsHandlers *handlers, void *userdata)
{
    ConditionsObserver *observer = new0(ConditionsObserver, 1);

    observer->handlers = *handlers;
    observer->userdata = userdata;
    observer->prober = xstrdup(prober);
    observer->announcement = timer_new(event, on_announcement, observer);
    observer->logins = (Logins){event, on_change, observer};
    observer->devices = (Devices){event, on_change, observer};
    observer->power = (Power){on_change, observer};
    observer->foreground =
        (Foreground){event, on_change, observer, observer->prober, FOREGROUND_INTERVAL_MAX};
    sleep_init(&observer->sleep, event, &observer->handlers, userdata);
    observer->bus = bus_new_system(event, on_bus, observer);
    return observer;
}

ConditionsObserver *conditions_observer_free(ConditionsObserver *observer)
{
    if (!observer)
        return NULL;

    foreground_done(&observer->foreground);
    power_done(&observer->power);
    bus_free(observer->bus);
    sleep_done(&observer->sleep);
    devices_done(&observer->devices);
    logins_done(&observer->logins);
    sd_event_source_disable_unref(observer->announcement);
    sessions_clear(&observer->conditions);
    strv_free(observer->conditions.units_with_device);
    free(observer->prober);
    free(observer);
    return NULL;
}

void conditions_observer_configure(ConditionsObserver *observer, const Config *config)
{
    devices_configure(&observer->devices, config);
    observer->foreground.interval =
        MIN(MAX(config->settings.tick, FOREGROUND_INTERVAL_MIN), FOREGROUND_INTERVAL_MAX);
}

const Conditions *conditions_observer_get(ConditionsObserver *observer)
{
    Conditions *conditions = &observer->conditions;

    logins_update(&observer->logins, conditions);
    foreground_update(&observer->foreground, conditions);
    devices_update(&observer->devices, conditions);
    conditions->on_battery = observer->power.on_battery;
    return conditions;
}
