/* core/observe/devices.c: which units' devices are present, from udev or else from sysfs alone. */
#include "core/observe/devices.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/log.h"
#include "base/strv.h"

static void wishes_clear(Devices *devices)
{
    VECTOR_FOREACH(wish, devices->wishes) {
        free(wish->unit);
        strv_free(wish->properties);
    }
    VECTOR_CLEAR(devices->wishes);
}

void devices_configure(Devices *devices, const Config *config)
{
    wishes_clear(devices);
    VECTOR_FOREACH(unit, config->units)
        if (unit->desired == DESIRED_DEVICE)
            VECTOR_PUSH(devices->wishes, (DeviceWish){xstrdup(unit->id), strv_copy(unit->device)});
    devices->current = false;
}

static bool device_matches(sd_device *device, char *const *properties)
{
    STRV_FOREACH(property, properties) {
        size_t length = strcspn(*property, "=");
        _cleanup_free_ char *name = xmemdup(*property, length);
        const char *value;
        int r = streq(name, "SUBSYSTEM") ? sd_device_get_subsystem(device, &value)
                                         : sd_device_get_property_value(device, name, &value);

        /* udev's own values hold backslashes: "My\x20Disk". */
        if (r < 0 || fnmatch(*property + length + 1, value, FNM_NOESCAPE) != 0)
            return false;
    }
    return true;
}

/* One walk over the subsystems that any unit names serves all of them. Returns whether the
 * result can be kept: a walk that failed looks just like one that found nothing. */
static int devices_read(Devices *devices, Conditions *conditions)
{
    _cleanup_(sd_device_enumerator_unrefp) sd_device_enumerator *walk = NULL;
    VECTOR(char *) units = {0};
    int r = sd_device_enumerator_new(&walk);

    if (r >= 0)
        r = sd_device_enumerator_allow_uninitialized(walk);
    VECTOR_FOREACH(wish, devices->wishes)
        STRV_FOREACH(property, wish->properties)
            if (r >= 0 && startswith(*property, "SUBSYSTEM="))
                r = sd_device_enumerator_add_match_subsystem(walk, strchr(*property, '=') + 1,
                                                             true);
    if (r < 0)
        return r;

    bool any = sd_device_enumerator_get_device_first(walk);
    VECTOR_FOREACH(wish, devices->wishes) {
        sd_device *device = any ? sd_device_enumerator_get_device_first(walk) : NULL;

        while (device && !device_matches(device, wish->properties))
            device = sd_device_enumerator_get_device_next(walk);
        if (device)
            VECTOR_PUSH(units, xstrdup(wish->unit));
    }
    VECTOR_PUSH(units, NULL);

    strv_free(conditions->units_with_device);
    conditions->units_with_device = units.items;
    return any;
}

/* Any event leads to a new walk, so it does not matter that a storm loses some. */
static int on_event(sd_device_monitor *monitor, sd_device *device, void *userdata)
{
    Devices *devices = userdata;

    devices->current = false;
    devices->changed(devices->userdata);
    return 0;
}

/* A monitor made before udev runs may stay deaf for ever. */
static void devices_watch(Devices *devices)
{
    _cleanup_(sd_device_monitor_unrefp) sd_device_monitor *monitor = NULL;

    if (access("/run/udev/control", F_OK) == 0 && sd_device_monitor_new(&monitor) >= 0 &&
        sd_device_monitor_attach_event(monitor, devices->event) >= 0 &&
        sd_device_monitor_start(monitor, on_event, devices) >= 0)
        devices->monitor = TAKE_PTR(monitor);
}

void devices_update(Devices *devices, Conditions *conditions)
{
    int r = 1;

    if (devices->current)
        return;
    if (!devices->monitor)
        devices_watch(devices);

    if (devices->wishes.n > 0)
        r = devices_read(devices, conditions);
    else
        conditions->units_with_device = strv_free(conditions->units_with_device);
    if (r < 0)
        log_errno(LOG_DEBUG, r, "Cannot list devices");
    devices->current = r > 0 && devices->monitor;
}

void devices_done(Devices *devices)
{
    wishes_clear(devices);
    devices->monitor = sd_device_monitor_unref(devices->monitor);
}
