/* core/observe/sleep.c: suspend as logind announces it, and resume as the clocks show it. */
#include "core/observe/sleep.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/timer.h"

/* Less than this may be a delay between reading the two clocks. */
#define SLEEP_MIN (500 * USEC_PER_MSEC)
/* Waking time after which an announced suspend is taken to be off: logind may have died. */
#define PATIENCE (2 * USEC_PER_MINUTE)

/* Only the boot clock runs during a suspend. */
static usec_t slept_since_boot(void)
{
    usec_t boot = clock_now(CLOCK_BOOTTIME);

    return usec_sub(boot, clock_now(CLOCK_MONOTONIC));
}

static void check_resume(Sleep *watch, bool announcement_over)
{
    usec_t slept = usec_sub(slept_since_boot(), watch->slept);

    if (slept < SLEEP_MIN) {
        if (!(watch->announced && announcement_over))
            return;
        slept = 0;
    }
    watch->slept += slept;
    watch->announced = false;
    timer_set_at(watch->patience, USEC_INFINITY);
    watch->handlers->resumed(slept, watch->userdata);
}

static int on_clock_jump(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
    uint64_t expirations;

    if (read(fd, &expirations, sizeof(expirations)) < 0 && errno == ECANCELED)
        check_resume(userdata, false);
    return 0;
}

static int on_patience(sd_event_source *timer, uint64_t now, void *userdata)
{
    check_resume(userdata, true);
    return 0;
}

static int on_prepare_for_sleep(sd_bus_message *message, void *userdata, sd_bus_error *error)
{
    Sleep *watch = userdata;
    int starting;

    /* The broker checks a match's sender for broadcasts only. Anyone can address a signal to us. */
    if (sd_bus_message_get_destination(message) || sd_bus_message_read(message, "b", &starting) < 0)
        return 0;

    if (!starting) {
        check_resume(watch, true);
    } else if (!watch->announced) {
        watch->announced = true;
        timer_set_after(watch->patience, PATIENCE);
        watch->handlers->sleeping(watch->userdata);
    }
    return 0;
}

/* The kernel cancels this timer whenever the wall clock jumps against the monotonic one, as it
 * does on resume. Its priority puts the news ahead of any probe that failed across the sleep. */
static int watch_clocks(Sleep *watch, sd_event *event)
{
    const struct itimerspec never = {.it_value.tv_sec = sizeof(time_t) > 4 ? INT64_MAX : INT32_MAX};
    _cleanup_close_ int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

    if (fd < 0 ||
        timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL) < 0)
        return -errno;

    int r = sd_event_add_io(event, &watch->clock_jump, fd, EPOLLIN, on_clock_jump, watch);
    if (r < 0)
        return r;
    sd_event_source_set_io_fd_own(watch->clock_jump, true);
    (void)TAKE_FD(fd);
    return sd_event_source_set_priority(watch->clock_jump, SD_EVENT_PRIORITY_IMPORTANT);
}

void sleep_init(Sleep *watch, sd_event *event, const ConditionsHandlers *handlers, void *userdata)
{
    *watch = (Sleep){
        .handlers = handlers,
        .userdata = userdata,
        .patience = timer_new(event, on_patience, watch),
        .slept = slept_since_boot(),
    };

    int r = watch_clocks(watch, event);
    if (r < 0)
        log_warning_errno(r, "Cannot watch the clocks, so only logind will tell of a resume");
}

void sleep_attach(Sleep *watch, sd_bus *bus)
{
    if (bus)
        (void)sd_bus_match_signal_async(bus, NULL, "org.freedesktop.login1",
                                        "/org/freedesktop/login1", "org.freedesktop.login1.Manager",
                                        "PrepareForSleep", on_prepare_for_sleep, NULL, watch);
}

void sleep_done(Sleep *watch)
{
    watch->clock_jump = sd_event_source_disable_unref(watch->clock_jump);
    watch->patience = sd_event_source_disable_unref(watch->patience);
}
