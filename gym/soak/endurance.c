/* A thousand probes a second amid every mishap at once. Nothing grows, and nothing is restarted
 * without need. The run is in periods, each of which ends with a calm and a census. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "core/exit-status.h"
#include "gym/bench/meter.h"
#include "gym/soak/census.h"
#include "gym/soak/machine.h"
#include "gym/soak/rude-clients.h"

enum {
    PERIODS_MAX = 5,
    SAMPLES_IN_A_CALM = 6,
};

typedef struct Endurance {
    Random random;
    bool judges_memory;
    pid_t daemon;
    bool wedged;
    unsigned sequence;
    unsigned commands;
    double commands_ms, slowest_ms;
    Census peak;
} Endurance;

/* Returns the exit status. */
static int administer(Endurance *soak, const char *arguments)
{
    usec_t start = clock_now(CLOCK_MONOTONIC);
    int status = run("planarian %s >answer 2>&1", arguments).status;
    double took = milliseconds_since(start);

    soak->commands++;
    soak->commands_ms += took;
    soak->slowest_ms = MAX(soak->slowest_ms, took);
    return status;
}

#define expect_answer(soak, arguments, status_max)                                       \
    expectf(administer(soak, arguments) <= (status_max), "planarian %s failed: %.2000s", \
            arguments, read_text("answer"))

static void look_around(Endurance *soak)
{
    static const char *const questions[] = {
        "status",           "incidents --all",     "metrics",       "explain dependent-0",
        "history faulty-0", "probe run healthy-1", "journal verify"};
    const char *question = questions[random_below(&soak->random, ELEMENTSOF(questions))];

    /* Some of these exit with the status of a unit. */
    expect_answer(soak, question, EXIT_UNKNOWN);
}

static void decide(Endurance *soak)
{
    bool hold = random_chance(&soak->random, 50);

    expect_answer(soak, hold ? "hold healthy-2" : "suppress healthy-3", EXIT_OK);
    expect_answer(soak, hold ? "release healthy-2" : "lift healthy-3", EXIT_OK);
}

static void compact(Endurance *soak)
{
    expect_answer(soak, "journal compact", EXIT_OK);
}

static void reload(Endurance *soak)
{
    _cleanup_free_ char *units = machine_passing_units(&soak->random);

    if (random_chance(&soak->random, 20)) {
        write_text("config/units.d/passing.yaml", "%s    no such key: 1\n", units);
        expect(administer(soak, "reload") == EXIT_BAD_CONFIG);
    }
    write_text("config/units.d/passing.yaml", "%s", units);
    expect_answer(soak, "reload", EXIT_OK);
}

static void accept_manifest(Endurance *soak)
{
    _cleanup_free_ char *units = machine_passing_units(&soak->random);
    _cleanup_free_ char *arguments =
        xasprintf("desired accept desired.yaml --sequence %u", ++soak->sequence);

    write_text("desired.yaml", "%s", units);
    expect_answer(soak, arguments, EXIT_OK);
}

static void strike_a_worker(Endurance *soak)
{
    Workers workers = census_workers(false);

    if (workers.n > 0)
        kill(workers.pids[random_below(&soak->random, workers.n)], SIGKILL);
}

static void wedge_or_unwedge(Endurance *soak)
{
    machine_wedge(soak->wedged = !soak->wedged);
}

static void break_a_unit(Endurance *soak)
{
    machine_break(random_below(&soak->random, FAULTY_UNITS));
}

static const struct {
    const char *name;
    unsigned weight; /* In percent. */
    void (*happen)(Endurance *soak);
} events[] = {
    {"questions", 30, look_around},
    {"decisions made and undone", 10, decide},
    {"compactions asked for", 4, compact},
    {"reloads", 8, reload},
    {"manifests accepted", 3, accept_manifest},
    {"workers killed", 30, strike_a_worker},
    {"wedgings and unwedgings", 3, wedge_or_unwedge},
    {"units broken", 12, break_a_unit},
};

static unsigned times_of[ELEMENTSOF(events)];

static size_t choose_event(Random *random)
{
    uint64_t roll = random_below(random, 100);
    size_t i = 0;

    for (; roll >= events[i].weight; i++)
        roll -= events[i].weight;
    return i;
}

static Census check_and_count(Endurance *soak)
{
    _cleanup_free_ char *needless = machine_needless_repairs();
    Census census = census_take(soak->daemon);

    expectf(waitpid(soak->daemon, NULL, WNOHANG) == 0, "planariad has ended");
    expectf(!*needless, "repaired without need:\n%s", needless);
    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
        soak->peak.of[gauge] = MAX(soak->peak.of[gauge], census.of[gauge]);
    return census;
}

static void storm(Endurance *soak, usec_t duration)
{
    /* A short run is crowded, so that it still has some of everything. */
    unsigned rest_ms_max = MIN(duration / USEC_PER_MSEC / 2, 20000);
    RudeClients clients = rude_clients_start(&soak->random, rest_ms_max);
    usec_t end = clock_now(CLOCK_MONOTONIC) + duration;

    /* Each event comes once to begin with, however slow the machine is. */
    for (size_t n = 0; n < ELEMENTSOF(events) || clock_now(CLOCK_MONOTONIC) < end; n++) {
        size_t event = n < ELEMENTSOF(events) ? n : choose_event(&soak->random);

        events[event].happen(soak);
        times_of[event]++;
        check_and_count(soak);
        sleep_ms(random_below(&soak->random, MIN(rest_ms_max / 10, 500)));
    }
    rude_clients_stop(clients);
}

static void await_well(Endurance *soak)
{
    for (usec_t start = clock_now(CLOCK_MONOTONIC); !machine_is_well(); sleep_ms(250))
        expectf(milliseconds_since(start) < 60000, "the machine does not get well:\n%.3000s",
                run("planarian status | head -n 20").out);
}

/* The probes go on. Each gauge's lowest reading leaves out what is merely in flight. */
static Census calm(Endurance *soak)
{
    machine_wedge(soak->wedged = false);
    await_well(soak);

    Census lowest = check_and_count(soak);
    for (int i = 1; i < SAMPLES_IN_A_CALM; i++) {
        sleep_ms(130);

        Census census = check_and_count(soak);
        for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
            lowest.of[gauge] = MIN(lowest.of[gauge], census.of[gauge]);
    }
    return lowest;
}

#define AS_ROW(id, name, slack) {name, slack},
static const struct {
    const char *name;
    uint64_t slack;
} gauges[] = {GAUGES(AS_ROW)};

/* The name of a gauge that is too high after each of the last two periods, or NULL. A leak stays,
 * whereas a heap may be large once. */
static const char *grown(const Endurance *soak, const Census *censuses, unsigned periods)
{
    const Census *last = &censuses[periods - 1], *before = &censuses[MAX(periods - 2, 1)];

    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        if (!soak->judges_memory && (gauge == GAUGE_DAEMON_MEMORY || gauge == GAUGE_WORKER_MEMORY))
            continue;
        if (MIN(before->of[gauge], last->of[gauge]) > censuses[0].of[gauge] + gauges[gauge].slack)
            return gauges[gauge].name;
    }
    return NULL;
}

static void show_censuses(const Census *censuses, unsigned periods, const Census *peak)
{
    printf("After each period, and at the peak\n");
    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        printf("  %-36s", gauges[gauge].name);
        for (unsigned i = 0; i < periods; i++)
            printf(" %7" PRIu64, censuses[i].of[gauge]);
        printf("  %7" PRIu64 "\n", peak->of[gauge]);
    }
}

static void show_work(const Endurance *soak, double seconds, uint64_t connections)
{
    printf("In %.0f seconds\n", seconds);
    show_figure("probes a second, of those that use TCP", (double)connections / seconds, "");
    show_figure("CPU of the daemon and its children", meter_cpu(soak->daemon) / 1e4 / seconds, "%");
    for (size_t i = 0; i < ELEMENTSOF(events); i++)
        show_figure(events[i].name, times_of[i], "");
    show_figure("repairs", (double)machine_repairs(), "");
    show_figure("notices", (double)notice_count(NULL), "");
    show_figure("an administrator's command: mean", soak->commands_ms / soak->commands, "ms");
    show_figure("an administrator's command: slowest", soak->slowest_ms, "ms");
}

static void endure(uint64_t seconds, unsigned periods)
{
    /* A heap takes some reloads to reach its size. ASan keeps freed memory, and finds leaks itself.
     */
    Endurance soak = {soak_begin(), .judges_memory = seconds / periods >= 30 && !SANITIZED_BUILD};
    Census censuses[PERIODS_MAX];

    machine_start();
    soak.daemon = soak_spawn_daemon();
    eventually(30, soak_ask("sessions", "{}") >= 0);
    await_well(&soak);

    usec_t start = clock_now(CLOCK_MONOTONIC);
    uint64_t connections = meter_connections();
    for (unsigned i = 0; i < periods; i++) {
        storm(&soak, seconds * USEC_PER_SEC / periods);
        censuses[i] = calm(&soak);
    }

    /* On a busy machine the pool has more workers, and it takes a while to retire them. */
    for (usec_t since = clock_now(CLOCK_MONOTONIC);
         grown(&soak, censuses, periods) && milliseconds_since(since) < 45000;)
        censuses[periods - 1] = calm(&soak);
    show_work(&soak, milliseconds_since(start) / 1000, meter_connections() - connections);
    show_censuses(censuses, periods, &soak.peak);

    expectf(!grown(&soak, censuses, periods), "this has grown: %s",
            grown(&soak, censuses, periods));
    eventually(30, machine_repairs() > 0);
    instance_stop(soak.daemon);
    must("planarian journal verify");
    eventually(30, census_workers(true).n == 0);
}

SCENARIO(twenty_minutes, .suite = SUITE_SOAK, .needs_root = true)
{
    endure(soak_setting("SOAK_SECONDS", 20 * 60), PERIODS_MAX);
}

SCENARIO(a_few_seconds, .needs_root = true, .seconds_max = 180)
{
    endure(4, 2);
}
