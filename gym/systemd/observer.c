#include "gym/systemd/observer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/strv.h"
#include "core/observe/systemd-list.h"
#include "core/observe/systemd.h"

#define ORDERS "/run/observer-orders"

static void print_state(const ServiceState *state, void *name)
{
    static const char *const phases[] = {
        [SERVICE_UNOBSERVED] = "unobserved",
        [SERVICE_MISSING] = "missing",
        [SERVICE_ACTIVE] = "active",
        [SERVICE_QUEUED] = "queued",
        [SERVICE_ACTIVATING] = "activating",
        [SERVICE_DEACTIVATING] = "deactivating",
        [SERVICE_AUTO_RESTART] = "auto-restart",
        [SERVICE_DEAD] = "dead",
        [SERVICE_STOPPED] = "stopped",
        [SERVICE_PULLED_DOWN] = "pulled-down",
    };
    _cleanup_free_ char *requires = strv_join(state->requires, " ");

    printf("%s %s: %s; is %s; run %llx; requires %s\n", (char *)name, phases[state->phase],
           state->detail ?: "", state->name ?: "", (unsigned long long)state->invocation, requires);
}

static void print_shutdown(bool in_progress, void *userdata)
{
    printf("shutdown %s\n", in_progress ? "begins" : "is off");
}

static void print_job(const char *failure, void *userdata)
{
    printf("job.service %s\n", failure ?: "done");
}

static int on_order(sd_event_source *source, int fd, uint32_t events, void *manager)
{
    static const char *const verbs[] = {
        [SERVICE_RESTART] = "restart",
        [SERVICE_RELOAD] = "reload",
        [SERVICE_START] = "start",
        [SERVICE_STOP] = "stop",
    };
    char line[256] = "";

    expect(read(fd, line, sizeof line - 1) > 0);
    _cleanup_strv_ char **words = strv_split(line, " \n");
    expect(service_job_start(manager, words[1], name_lookup(verbs, ELEMENTSOF(verbs), words[0]),
                             print_job, NULL) == 0);
    return 0;
}

static sd_event *loop_new(void)
{
    sd_event *event;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    expect(sd_event_default(&event) >= 0);
    return event;
}

TOOL(observe)
{
    sd_event *event = loop_new();
    uid_t uid = streq(argv[1], "system") ? SYSTEM_MANAGER : (uid_t)strtoul(argv[1], NULL, 10);
    ServiceManager *manager =
        service_manager_new(event, uid, (ServiceManagerEvents){print_shutdown});

    printf("pid.service %d\n", getpid());
    for (int i = 2; i < argc; i++)
        service_watch_new(manager, xasprintf("%s.service", argv[i]), print_state,
                          xasprintf("%s.service", argv[i]));
    expect(sd_event_add_io(event, NULL, open(ORDERS, O_RDWR | O_CLOEXEC), EPOLLIN, on_order,
                           manager) >= 0);
    return sd_event_loop(event);
}

static void print_started(int error, const StartedUnit *units, size_t n, void *event)
{
    for (const StartedUnit *unit = units; unit < units + n; unit++)
        printf("%s %s %llu\n", unit->name, unit->fragment_path,
               (unsigned long long)unit->active_at);
    sd_event_exit(event, -error);
}

TOOL(started_units)
{
    sd_event *event = loop_new();

    unit_listing_new(event, 30 * USEC_PER_SEC, print_started, event);
    return sd_event_loop(event);
}

static pid_t observer;

void observer_stop(void)
{
    if (!observer)
        return;
    nspawn_must("kill %s", observer_latest("pid"));
    finish(TAKE(observer, 0), 0);
}

void observer_start(const char *prefix, const char *arguments)
{
    observer_stop();
    write_text("observed", "\n");
    nspawn_must("test -p " ORDERS " || mkfifo -m 666 " ORDERS);
    observer =
        spawn("%s >>observed", nspawn_command("exec %s gym tool observe %s", prefix, arguments));
    eventually(20, *observer_latest("pid"));
}

const char *observer_log(void)
{
    static char *log;

    free(log);
    return log = read_text("observed");
}

const char *observer_latest(const char *name)
{
    _cleanup_free_ char *start = xasprintf("\n%s.service ", name);
    const char *latest = "";

    for (const char *line = observer_log(); (line = strstr(line, start));)
        latest = line += strlen(start);
    return xmemdup(latest, strcspn(latest, "\n"));
}

const char *observer_job(const char *verb, const char *name)
{
    size_t before = count_text(observer_log(), "\njob.service ");

    nspawn_must("echo %s %s.service >" ORDERS, verb, name);
    eventually(20, count_text(observer_log(), "\njob.service ") > before);
    return observer_latest("job");
}
