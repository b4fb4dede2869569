#include "gym/bench/checkers.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "gym/bench/meter.h"

#define BLACKBOX_PORT 9115

typedef enum Sort {
    SORT_STUCK,
    SORT_HTTP,
    SORT_HTTPS,
    SORT_COMMAND,
    SORT_TCP, /* Last, so that one of them can mark the end of a round of commands. */
    SORT_COUNT,
} Sort;

typedef struct Target {
    unsigned number;
    Sort sort;
    const char *host;
    unsigned port;
} Target;

const char *const checker_names[CHECKER_COUNT] = {"planarian", "monit", "blackbox_exporter",
                                                  "haproxy", "floor"};

static unsigned load_count(const Load *load, Sort sort)
{
    return (unsigned[]){load->stuck, load->http, load->https, load->commands, load->tcp}[sort];
}

static Target target_of(const Load *load, Sort sort)
{
    if (sort == SORT_STUCK)
        return (Target){0, sort, load->stuck_host ?: "127.0.0.1", STUCK_PORT};
    return (Target){0, sort, "127.0.0.1", sort == SORT_HTTPS ? NGINX_TLS_PORT : NGINX_PORT};
}

static char *target_text(Target target)
{
    const char *scheme = target.sort == SORT_TCP     ? ""
                         : target.sort == SORT_HTTPS ? "https://"
                                                     : "http://";

    return xasprintf("%s%s:%u", scheme, target.host, target.port);
}

static char *describe_all(const Load *load, char *(*describe)(const Load *, Target))
{
    Buffer text = {0};
    unsigned number = 0;

    for (Sort sort = 0; sort < SORT_COUNT; sort++)
        for (unsigned i = 0; i < load_count(load, sort); i++) {
            Target target = target_of(load, sort);

            target.number = number++;
            buffer_printf(&text, "%s\n", describe(load, target));
        }
    return buffer_take(&text);
}

static char *describe_for_planarian(const Load *load, Target target)
{
    const char *kind = target.sort == SORT_COMMAND ? "command"
                       : target.sort == SORT_TCP   ? "tcp"
                                                   : "http";

    return xasprintf("  service:u%05u: {probes: {up: {%s: %s, timeout: %us%s%s}}}", target.number,
                     kind, target.sort == SORT_COMMAND ? "[/bin/true]" : target_text(target),
                     load->timeout, load->ca_file ? ", ca_file: " : "", load->ca_file ?: "");
}

static char *prepare_planarian(const Load *load)
{
    write_text("config/planarian.yaml", "tick: %us\nbuiltin_units: false\n", load->seconds);
    write_text("config/units.d/load.yaml", "units:\n%s",
               describe_all(load, describe_for_planarian));
    return "planariad";
}

static char *describe_for_monit(const Load *load, Target target)
{
    const char *protocol = target.sort == SORT_TCP     ? ""
                           : target.sort == SORT_HTTPS ? "protocol https with ssl {verify: enable}"
                                                       : "protocol http";

    if (target.sort == SORT_COMMAND)
        return xasprintf("check program u%u path /bin/true if status != 0 then alert",
                         target.number);
    return xasprintf("check host u%u address %s if failed port %u %s timeout %u seconds then alert",
                     target.number, target.sort == SORT_HTTPS ? "localhost" : target.host,
                     target.port, protocol, load->timeout);
}

static char *prepare_monit(const Load *load)
{
    write_text("monitrc",
               "set daemon %u\nset pidfile /run/monit.pid\nset idfile /run/monit.id\n"
               "set statefile /run/monit.state\n%s",
               load->seconds, describe_all(load, describe_for_monit));
    must("chmod 600 monitrc; rm -f /run/monit.*");
    return "monit -I -c monitrc";
}

static char *prepare_blackbox(const Load *load)
{
    write_text(
        "blackbox.yaml",
        "modules:\n  http: {prober: http, timeout: %us, http: {tls_config: {ca_file: '%s'}}}\n"
        "  tcp: {prober: tcp, timeout: %us}\n",
        load->timeout, load->ca_file ?: "", load->timeout);
    return xasprintf("prometheus-blackbox-exporter --config.file=blackbox.yaml --log.level=error"
                     " --web.listen-address=127.0.0.1:%d",
                     BLACKBOX_PORT);
}

static char *describe_for_scraper(const Load *load, Target target)
{
    return xasprintf("url = 127.0.0.1:%d/probe?module=%s&target=%s", BLACKBOX_PORT,
                     target.sort == SORT_TCP ? "tcp" : "http", target_text(target));
}

/* Stands in for Prometheus, which keeps its connections. With stuck targets, all go at once. */
static pid_t scraper_start(const Load *load)
{
    char *round = describe_all(load, describe_for_scraper);

    write_text("scrapes", "%s", round);
    while (run("curl -so /dev/null 127.0.0.1:%d", BLACKBOX_PORT).status != 0)
        sleep_ms(2);
    return spawn(
        "curl -sN --no-progress-meter -Z --parallel-immediate --parallel-max %d %s >>verdicts.log",
        load->timeout == 1 ? 200 : 4,
        load->timeout == 1 ? "-K scrapes"
                           : "-K scrapes -K scrapes -K scrapes -K scrapes -K scrapes -K scrapes");
}

static char *describe_for_haproxy(const Load *load, Target target)
{
    return xasprintf("  server u%u %s:%u check inter %us fall 1", target.number, target.host,
                     target.port, load->seconds);
}

static char *prepare_haproxy(const Load *load)
{
    /* Left alone, it would spread the first checks over the interval. */
    write_text("haproxy.cfg",
               "global\n  maxconn 100\n  max-spread-checks 1ms\n"
               "defaults\n  timeout connect 1s\n  timeout client 1s\n  timeout server 1s\n"
               "frontend unused\n  bind /run/haproxy.sock\nbackend all\n  %s\n%s",
               load->tcp ? "" : "option httpchk GET /", describe_all(load, describe_for_haproxy));
    return "haproxy -db -f haproxy.cfg";
}

static char *prepare_floor(const Load *load)
{
    const char *sort = load->commands  ? "command"
                       : load->https   ? "https"
                       : load->libcurl ? "libcurl"
                       : load->http    ? "http"
                                       : "tcp";

    return xasprintf("gym tool bare_loop %s %u %u", sort,
                     load->commands ?: load->https ?: load->http ?: load->tcp, load->stuck);
}

Running checker_start(Checker checker, Load load)
{
    static char *(*const prepare[CHECKER_COUNT])(const Load *) = {
        prepare_planarian, prepare_monit, prepare_blackbox, prepare_haproxy, prepare_floor};

    load.seconds = load.seconds ?: 1;
    load.timeout = load.timeout ?: 10;
    char *command = prepare[checker](&load);
    need_program(xmemdup(command, strcspn(command, " ")));
    unlink("verdicts.log");

    Running running = {checker, clock_now(CLOCK_MONOTONIC)};
    running.pid = spawn("%s >>verdicts.log 2>&1", command);
    if (checker == BLACKBOX)
        running.scraper = scraper_start(&load);
    return running;
}

void checker_stop(Running running)
{
    if (running.scraper)
        finish(running.scraper, SIGKILL);
    finish(running.pid, running.checker == PLANARIAN ? SIGTERM : SIGKILL);
}

static void expect_healthy(Checker checker)
{
    static const char *const complaints[CHECKER_COUNT] = {[MONIT] = "' failed ",
                                                          [BLACKBOX] = "probe_success 0",
                                                          [HAPROXY] = "DOWN",
                                                          [FLOOR] = "expected"};
    char *log = read_text("verdicts.log");

    if (checker == PLANARIAN)
        eventually(10, run("planarian status").status == 0);
    else
        expectf(!strstr(log, complaints[checker]), "%s: %.500s", checker_names[checker],
                strstr(log, complaints[checker]));
}

Cost checker_measure(Running running, Load load, unsigned rounds)
{
    unsigned connections = load.http + load.https + load.tcp;
    unsigned probes = rounds * (connections + load.commands);
    Cost cost;

    /* From one point of a round to the same point of a later one, however it spreads its work. The
     * first round does not count, nor does the next, in which its results are still being stored.
     */
    meter_await_connections(meter_connections() + 2 * connections);
    uint64_t start = meter_connections();
    cost.cpu = -meter_cpu(running.pid);
    cost.first_cpu = -meter_own_cpu(running.pid);

    meter_await_connections(start + rounds * connections);
    double share = (double)(meter_connections() - start) / (rounds * connections);
    cost.cpu = (cost.cpu + meter_cpu(running.pid)) / (probes * share);
    cost.first_cpu = (cost.first_cpu + meter_own_cpu(running.pid)) / (probes * share);
    expect_healthy(running.checker);
    return cost;
}

double checker_memory(Running running)
{
    enum {
        SAMPLES = 10
    };
    double sum = 0;

    for (int i = 0; i < SAMPLES; i++, sleep_ms(1000 / SAMPLES))
        sum += meter_memory(running.pid);
    return sum / SAMPLES;
}
