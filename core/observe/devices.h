/* core/observe/devices.h: which units' devices are present, from udev or else from sysfs alone. */
#pragma once
#include <systemd/sd-device.h>

#include "core/manifest/config.h"
#include "core/model/conditions.h"

typedef struct DeviceWish {
    char *unit;
    char **properties; /* "NAME=PATTERN". */
} DeviceWish;

/* The owner sets the first three members and zeroes the rest. */
typedef struct Devices {
    sd_event *event;
    void (*changed)(void *userdata);
    void *userdata;

    VECTOR(DeviceWish) wishes;
    sd_device_monitor *monitor;
    bool current; /* Nothing has happened since the last reading. */
} Devices;

void devices_configure(Devices *devices, const Config *config);
/* Brings conditions->units_with_device up to date. */
void devices_update(Devices *devices, Conditions *conditions);
void devices_done(Devices *devices);
