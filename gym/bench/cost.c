/* What a probe costs in CPU and memory, beside the peers and the floor, and as the count grows. */
#include <math.h>
#include <openssl/x509.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "gym/bench/checkers.h"
#include "gym/bench/meter.h"

#define BENCH(id) SCENARIO(id, .suite = SUITE_BENCH, .needs_root = true, .seconds_max = 240)

enum {
    ROUNDS = 2
};

/* Its authority joins the system's bundle, which every checker then has to load. */
static pid_t target_start(const char *settings)
{
    const char *bundle = X509_get_default_cert_file();

    pid_t pid = nginx_start(settings, NULL);

    if (!strstr(read_text(bundle), read_text("ca.pem")))
        replace_system_file(bundle, "%s%s", read_text(bundle), read_text("ca.pem"));
    return pid;
}

/* memory may be NULL. */
static Cost measure_with_memory(Checker checker, Load load, double *memory)
{
    Running running = checker_start(checker, load);
    Cost cost = checker_measure(running, load, ROUNDS);

    if (memory)
        *memory = checker_memory(running);
    checker_stop(running);
    show_figure(load.libcurl ? "libcurl alone" : checker_names[checker], cost.cpu, "us");
    return cost;
}

static Cost measure(Checker checker, Load load)
{
    return measure_with_memory(checker, load, NULL);
}

/* What the libraries of an HTTP probe take before anything is asked of them. */
static double memory_of_curl(void)
{
    server_start("wedged %d", STUCK_PORT);
    uint64_t connections = meter_connections();
    pid_t pid = spawn("curl -s --noproxy '*' 127.0.0.1:%d", STUCK_PORT);

    meter_await_connections(connections + 1);
    double memory = meter_memory(pid);
    finish(pid, SIGKILL);
    return memory;
}

BENCH(http)
{
    Cost costs[CHECKER_COUNT];
    double memory[CHECKER_COUNT];

    target_start(NULL);
    printf("CPU for an HTTP probe, 1,000 a round\n");
    for (Checker checker = 0; checker < CHECKER_COUNT; checker++)
        costs[checker] = measure_with_memory(checker, (Load){.http = 1000}, &memory[checker]);
    measure(FLOOR, (Load){.http = 1000, .libcurl = true});
    show_target("against blackbox_exporter", costs[PLANARIAN].cpu / costs[BLACKBOX].cpu, 0.2, "x");
    show_target("against monit", costs[PLANARIAN].cpu / costs[MONIT].cpu, 1.5, "x");

    printf("Memory (PSS) with 1,000 HTTP probes\n");
    for (Checker checker = 0; checker < FLOOR; checker++)
        show_figure(checker_names[checker], memory[checker] / 1e6, "MB");
    show_figure("curl, waiting for one answer", memory_of_curl() / 1e6, "MB");
    show_target("against blackbox_exporter", memory[PLANARIAN] / memory[BLACKBOX], 0.5, "x");
}

BENCH(tcp)
{
    Cost costs[CHECKER_COUNT];

    target_start(NULL);
    printf("CPU for a TCP probe, 1,000 a round\n");
    for (Checker checker = 0; checker < CHECKER_COUNT; checker++)
        costs[checker] = measure(checker, (Load){.tcp = 1000});
    show_target("against the floor", costs[PLANARIAN].cpu / costs[FLOOR].cpu, 1.5, "x");
}

/* The key exchange is most of the cost, and Go and OpenSSL need not prefer the same one. */
BENCH(tls)
{
    const struct {
        const char *title, *server, *ca_file;
    } cases[] = {
        {"TLS 1.3, with the key exchange that the client prefers"},
        {"the same, with the bundle named as ca_file", .ca_file = X509_get_default_cert_file()},
        {"TLS 1.3, with P-384", "ssl_ecdh_curve secp384r1;"},
        {"TLS 1.2, with X25519", "ssl_protocols TLSv1.2; ssl_ecdh_curve X25519:prime256v1;"},
    };

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        Load load = {.https = 50, .ca_file = cases[i].ca_file};
        pid_t nginx = target_start(cases[i].server);

        printf("CPU for an HTTPS probe: %s\n", cases[i].title);
        Cost ours = measure(PLANARIAN, load), blackbox = measure(BLACKBOX, load);
        if (i == 0) {
            measure(MONIT, (Load){.https = 5});
            show_figure("against the floor", ours.cpu / measure(FLOOR, load).cpu, "x");
        }
        show_target("against blackbox_exporter", ours.cpu / blackbox.cpu, 0.5, "x");
        finish(nginx, SIGKILL);
    }
}

BENCH(command)
{
    Load load = {.commands = 100, .tcp = 1};

    target_start(NULL);
    printf("CPU for running /bin/true, 100 a round\n");
    Cost ours = measure(PLANARIAN, load), monit = measure(MONIT, load);
    show_figure("against the floor", ours.cpu / measure(FLOOR, load).cpu, "x");
    show_target("against monit", ours.cpu / monit.cpu, 0.5, "x");
}

BENCH(mix)
{
    Load load = {.http = 140, .tcp = 20, .https = 20, .commands = 20};

    target_start(NULL);
    printf("CPU for a probe in a mix of 70%% HTTP and 10%% each of TCP, HTTPS and commands\n");
    Cost ours = measure(PLANARIAN, load), monit = measure(MONIT, load);
    show_target("against monit", ours.cpu / monit.cpu, 0.25, "x");
}

static double children_cpu(void)
{
    struct rusage used;

    getrusage(RUSAGE_CHILDREN, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e6 + used.ru_utime.tv_usec +
           used.ru_stime.tv_usec;
}

/* The command's CPU and the daemon's, in milliseconds: what it takes when nothing is in its way. */
static double answer_time(pid_t daemon, const char *command)
{
    double least = INFINITY;

    for (int i = 0; i < 5; i++) {
        double before = children_cpu() + meter_own_cpu(daemon);

        must("%s >/dev/null", command);
        least = fmin(least, children_cpu() + meter_own_cpu(daemon) - before);
    }
    return least / 1000;
}

BENCH(scale)
{
    Load small = {.http = 1000, .seconds = 2}, large = {.http = 10000, .seconds = 2};

    target_start(NULL);
    printf("CPU for an HTTP probe with 1,000 units, then with 10,000\n");
    double small_memory;
    Cost before = measure_with_memory(PLANARIAN, small, &small_memory);
    Running running = checker_start(PLANARIAN, large);
    Cost after = checker_measure(running, large, ROUNDS);
    double memory = checker_memory(running);

    show_figure(checker_names[PLANARIAN], after.cpu, "us");
    show_figure("memory with 10,000", memory / 1e6, "MB");
    show_target("growth of CPU for each probe", after.cpu / before.cpu, 1.2, "x");
    show_target("growth of memory for each probe", memory / small_memory / 10, 1.2, "x");
    show_target("the loop's CPU in a tick", after.first_cpu * large.http / 1000, 50, "ms");
    show_target("status on a terminal",
                answer_time(running.pid, "script -qec 'planarian status' /dev/null"), 100, "ms");
    show_target("status --json", answer_time(running.pid, "planarian status --json"), 100, "ms");
    show_target("status --all", answer_time(running.pid, "planarian status --all"), 100, "ms");
    checker_stop(running);
}

BENCH(idle)
{
    Load load = {.http = 20, .seconds = 5};

    target_start(NULL);
    printf("20 healthy HTTP probes every 5 s\n");
    Running running = checker_start(PLANARIAN, load);
    Cost cost = checker_measure(running, load, 2);
    show_figure("memory", checker_memory(running) / 1e6, "MB");
    show_target("share of a core", 100 * cost.cpu * load.http / (load.seconds * 1e6), 0.1, "%");
}
