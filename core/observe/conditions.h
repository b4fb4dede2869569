/* core/observe/conditions.h: watches logins, devices, power, sleep and the foreground.
 *
 * Any of logind, udev and UPower may be missing, and is picked up when it appears. */
#pragma once
#include <systemd/sd-event.h>

#include "base/time-util.h"
#include "core/manifest/config.h"
#include "core/model/conditions.h"

typedef struct ConditionsObserver ConditionsObserver;

/* These run from the event loop, never from inside a call below. */
typedef struct ConditionsHandlers {
    /* Time for a tick: a condition changed, or logind or udev reported something. A storm of
     * events causes a few calls a second. */
    void (*changed)(void *userdata);
    /* logind is about to suspend the machine. A call of resumed always follows. */
    void (*sleeping)(void *userdata);
    /* Also comes without a call of sleeping. slept is 0 if the suspend was called off. */
    void (*resumed)(usec_t slept, void *userdata);
} ConditionsHandlers;

/* prober is the path of planarian-prober. SIGCHLD must be blocked and SIGPIPE ignored. */
ConditionsObserver *conditions_observer_new(sd_event *event, const char *prober,
                                            const ConditionsHandlers *handlers, void *userdata);

/* Accepts and returns NULL. */
ConditionsObserver *conditions_observer_free(ConditionsObserver *observer);

/* Call it at the start and after each reload. It keeps no pointer into the configuration. */
void conditions_observer_configure(ConditionsObserver *observer, const Config *config);

/* Call it on every tick, which is when a source that was missing is tried again. It costs nearly
 * nothing unless something happened. The result is borrowed until the event loop next runs. */
const Conditions *conditions_observer_get(ConditionsObserver *observer);
