#include "base/timer.h"

sd_event_source *timer_new(sd_event *event, sd_event_time_handler_t handler, void *userdata)
{
    sd_event_source *timer;

    if (sd_event_add_time(event, &timer, CLOCK_MONOTONIC, USEC_INFINITY, 1, handler, userdata) < 0)
        abort();
    return timer;
}

void timer_set_at(sd_event_source *timer, usec_t monotonic)
{
    sd_event_source_set_time(timer, monotonic);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

void timer_set_after(sd_event_source *timer, usec_t delay)
{
    timer_set_at(timer, usec_add(clock_now(CLOCK_MONOTONIC), delay));
}
