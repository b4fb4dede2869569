/* How soon each checker has its answers when targets hang, with a timeout of one second. */
#include <arpa/inet.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "gym/bench/checkers.h"
#include "gym/bench/median.h"
#include "gym/bench/meter.h"

#define PATIENCE_MS 2500

/* Milliseconds from the start until the file holds the text that often; infinite past our patience.
 */
static double await_text(usec_t start, const char *path, const char *part, size_t count)
{
    for (; milliseconds_since(start) < PATIENCE_MS; usleep(250)) {
        _cleanup_free_ char *text = read_text(path);

        if (count_text(text, part) >= count)
            return milliseconds_since(start);
    }
    return INFINITY;
}

static void show_wait(const char *name, double milliseconds)
{
    show_figure(name, MIN(milliseconds, PATIENCE_MS), isinf(milliseconds) ? "ms and more" : "ms");
}

/* Nobody serves it, so it costs no CPU. */
static int wedged_listener(void)
{
    struct sockaddr_in address = {AF_INET, htons(STUCK_PORT), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    expect(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) == 0);
    expect(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 4096) == 0);
    return fd;
}

/* From launch until nginx has answered all the healthy probes: the median of several runs, of
 * which only the first has to create planarian's journal and key. No later start is fair, since
 * haproxy makes all its connections before it sends a request. */
static double time_healthy(Checker checker, unsigned stuck)
{
    double times[9];
    size_t runs = checker == MONIT ? 1 : ELEMENTSOF(times);

    for (size_t i = 0; i < runs; i++) {
        _cleanup_close_ int listener = wedged_listener();

        must(": >answered.log");
        Running running = checker_start(checker, (Load){stuck, .http = 100, .timeout = 1});
        times[i] = await_text(running.launched, "answered.log", "\n", 100);
        checker_stop(running);
    }
    return median(times, runs);
}

SCENARIO(healthy_behind_wedged, .suite = SUITE_BENCH, .needs_root = true)
{
    double times[CHECKER_COUNT], best_peer = INFINITY;

    nginx_start("access_log answered.log;", NULL);
    printf("From launch to 100 healthy answers behind 100 wedged targets\n");
    for (Checker checker = 0; checker < CHECKER_COUNT; checker++) {
        times[checker] = time_healthy(checker, 100);
        show_wait(checker_names[checker], times[checker]);
        if (checker != PLANARIAN && checker != FLOOR)
            best_peer = fmin(best_peer, times[checker]);
    }

    double alone = time_healthy(PLANARIAN, 0);
    show_wait("planarian, with none wedged", alone);
    show_target("against the best peer", times[PLANARIAN] / best_peer, 0.5, "x");
    show_target("against none wedged", times[PLANARIAN] / alone, 1.5, "x");
}

static void time_verdicts(const char *host, Checker last)
{
    static const char *const verdicts[] = {
        [MONIT] = "' failed ", [BLACKBOX] = "probe_success 0", [HAPROXY] = "DOWN"};

    usec_t start = clock_now(CLOCK_MONOTONIC);
    json_t *report =
        run_json("planarian probe run --json --timeout 1s http://%s:%d", host, STUCK_PORT);
    json_t *result = json_array_get(json_object_get(report, "results"), 0);

    show_wait("planarian", milliseconds_since(start));
    expect_text(json_get_string(result, "outcome"), "timeout");
    for (Checker checker = MONIT; checker <= last; checker++) {
        Running running = checker_start(checker, (Load){1, .timeout = 1, .stuck_host = host});

        show_wait(checker_names[checker],
                  await_text(running.launched, "verdicts.log", verdicts[checker], 1));
        checker_stop(running);
    }
    show_target("planarian, from dispatch", json_get_number(result, "duration_ms"), 1050, "ms");
}

SCENARIO(verdict_in_time, .suite = SUITE_BENCH, .needs_root = true)
{
    replace_system_file("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    server_start(STALLED_RESOLVER);
    server_start("drip %d 900", STUCK_PORT);

    printf("From launch to a verdict on a server that sends a byte every 0.9 s\n");
    time_verdicts("127.0.0.1", HAPROXY);
    /* haproxy resolves names once, before it starts. */
    printf("From launch to a verdict behind a stalled resolver\n");
    time_verdicts("web.test", BLACKBOX);
}
