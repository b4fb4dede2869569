/* base/timer.h: one-shot sd-event timers that are accurate, which sd-event's are not by default. */
#pragma once
#include <systemd/sd-event.h>

#include "base/time-util.h"

/* A disarmed timer on CLOCK_MONOTONIC. Free it with sd_event_source_disable_unref(). */
sd_event_source *timer_new(sd_event *event, sd_event_time_handler_t handler, void *userdata);

/* USEC_INFINITY disarms. */
void timer_set_at(sd_event_source *timer, usec_t monotonic);
void timer_set_after(sd_event_source *timer, usec_t delay);
