#include "gym/bench/stopwatch.h"

#include <linux/sockios.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "core/api/protocol.h"
#include "core/places.h"
#include "gym/bench/meter.h"

enum {
    KNOCK_MS = 2,
    REST_MS = 30,
    /* After this much work, the daemon may pause for 100 ms before it goes on. */
    HARD_WORK_MS = 20,
    LONG_REST_MS = 120,
};

static _Atomic pid_t followed;
static atomic_bool running;
static pthread_t knocker;
static double cpu_at_start, held;

void stopwatch_follow(pid_t daemon)
{
    followed = daemon;
}

static double cpu_so_far(void)
{
    struct rusage used;

    getrusage(RUSAGE_CHILDREN, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3 +
           (followed ? meter_cpu(followed) / 1e3 : 0);
}

static char *read_of_loop(const char *file)
{
    _cleanup_free_ char *path = xasprintf("/proc/%d/task/%d/%s", followed, followed, file);

    return read_text(path);
}

static double loop_cpu(void)
{
    _cleanup_free_ char *text = read_of_loop("schedstat");

    return strtod(text, NULL) / 1e6;
}

static int connect_to_daemon(void)
{
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    _cleanup_(places_done) Places places;

    places_init(&places, NULL);
    return api_socket_connect(fd, places.socket) < 0 ? -1 : TAKE_FD(fd);
}

/* Sends a request that never ends, one space at a time, and sees when each has been read. That
 * costs the daemon next to nothing. */
static void *knock(void *unused)
{
    _cleanup_close_ int fd = -1;
    double last = loop_cpu();

    /* The daemon would go on working while this thread waited for a core. */
    setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
    for (; running; sleep_ms(KNOCK_MS)) {
        double now = loop_cpu();
        int unread = 0;

        if (fd >= 0)
            held = MAX(held, now - last);
        if (ioctl(fd, SIOCOUTQ, &unread) == 0 && unread > 0)
            continue;
        last = now;
        if (send(fd, " ", 1, MSG_NOSIGNAL) < 0) {
            fd_close(fd);
            fd = connect_to_daemon();
        }
    }
    return NULL;
}

void stopwatch_start(void)
{
    held = 0;
    running = true;
    expect(pthread_create(&knocker, NULL, knock, NULL) == 0);
    sleep_ms(2 * KNOCK_MS);
    cpu_at_start = cpu_so_far();
}

Timing stopwatch_stop_now(void)
{
    running = false;
    pthread_join(knocker, NULL);
    return (Timing){cpu_so_far() - cpu_at_start, held};
}

/* On a busy machine, using no CPU may only mean waiting for some, or for the disk. */
static bool all_sleep(void)
{
    return meter_awake(followed) == 0;
}

/* Returns the CPU so far as of the moment that the rest began. */
static double await_rest(void)
{
    for (;;) {
        double before = cpu_so_far();
        unsigned rest = before - cpu_at_start > HARD_WORK_MS ? LONG_REST_MS : REST_MS;
        bool slept = all_sleep();

        sleep_ms(rest);
        if (slept && all_sleep() && cpu_so_far() - before < rest / 20.0)
            return before;
    }
}

Timing stopwatch_stop(void)
{
    double cpu = followed ? await_rest() : cpu_so_far();

    return (Timing){cpu - cpu_at_start, stopwatch_stop_now().held};
}
