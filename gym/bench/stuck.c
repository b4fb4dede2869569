/* How soon each checker has its answers when targets hang, with a timeout of one second. */
#include <math.h>
#include <stdio.h>

#include "gym/bench/checkers.h"
#include "gym/bench/meter.h"

#define PATIENCE_MS 2500

/* Milliseconds from the start until the file holds the text that often; infinite past our patience.
 */
static double await_text(usec_t start, const char *path, const char *part, size_t count)
{
    for (; milliseconds_since(start) < PATIENCE_MS; sleep_ms(2)) {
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

/* From launch until nginx has answered all the healthy probes: the best of several runs, of
 * which only the first has to create planarian's journal and key. */
static double time_healthy(Checker checker, unsigned stuck)
{
    double best = INFINITY;

    for (int i = 0; i < (checker == MONIT ? 1 : 5); i++) {
        must(": >answered.log");
        Running running = checker_start(checker, (Load){stuck, .http = 100, .timeout = 1});

        best = fmin(best, await_text(running.launched, "answered.log", "\n", 100));
        checker_stop(running);
    }
    return best;
}

SCENARIO(healthy_behind_wedged, .suite = SUITE_BENCH, .needs_root = true)
{
    double best_peer = INFINITY;

    nginx_start("access_log answered.log;", NULL);
    server_start("wedged %d", STUCK_PORT);
    printf("From launch to 100 healthy answers behind 100 wedged targets\n");
    double ours = time_healthy(PLANARIAN, 100), alone = time_healthy(PLANARIAN, 0);

    show_wait("planarian", ours);
    show_wait("planarian, with none wedged", alone);
    for (Checker checker = MONIT; checker < FLOOR; checker++) {
        double theirs = time_healthy(checker, 100);

        show_wait(checker_names[checker], theirs);
        best_peer = fmin(best_peer, theirs);
    }
    show_target("against the best peer", ours / best_peer, 0.5, "x");
    show_target("against none wedged", ours / alone, 1.5, "x");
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
