/* kill -9 at random moments, while clients decide, the journal is compacted and repairs run. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "core/exit-status.h"
#include "core/model/state.h"
#include "core/store/store.h"
#include "gym/bench/meter.h"
#include "gym/soak/census.h"
#include "gym/soak/soak.h"

enum {
    FAULTY_AT_ONCE = 30, /* Each start has a new one, and so each lasts for this many. */
    LIFE_MS_MAX = 250,
};

/* A client's decisions are numbered from 1. It shares this with the scenario. */
typedef struct Ledger {
    uint64_t acknowledged;
    bool in_flight; /* The next one was sent, and not answered. */
} Ledger;

typedef struct Client {
    const char *name;
    int (*ask)(uint64_t number);
    /* Whether the state is as that decision left it. NULL if it leaves no mark. */
    bool (*shows)(const State *state, uint64_t number);
    unsigned pause_ms_max;
} Client;

static bool undoes(uint64_t number)
{
    return number % 5 == 0;
}

static bool reason_shows(const char *reason, uint64_t number)
{
    return undoes(number) ? !reason : reason && strtoull(reason, NULL, 10) == number;
}

static int ask_with_reason(const char *method, const char *unit, uint64_t number)
{
    return soak_ask(method, "{\"unit\":\"%s\",\"reason\":\"%" PRIu64 "\"}", unit, number);
}

static int suppress_or_lift(uint64_t number)
{
    return ask_with_reason(undoes(number) ? "lift" : "suppress", "service:suppressed", number);
}

static bool shows_suppression(const State *state, uint64_t number)
{
    const UnitState *unit = map_get(&state->units, "service:suppressed");

    return reason_shows(unit && unit->override ? unit->override->reason : NULL, number);
}

static int hold_or_release(uint64_t number)
{
    return ask_with_reason(undoes(number) ? "release" : "hold", "service:held", number);
}

static bool shows_hold(const State *state, uint64_t number)
{
    const Hold *hold = state_hold(state, "service:held");

    return reason_shows(hold ? hold->reason : NULL, number);
}

/* The last manifest must also be the one in use, whichever daemon accepted it. */
static int accept_manifest(uint64_t number)
{
    _cleanup_free_ char *manifest =
        xasprintf("units: {service:desired-%" PRIu64 ": {probes: {p: {file: /}}}}", number);
    _cleanup_free_ char *hex = text_hex(manifest, strlen(manifest));
    int status = soak_ask("status", "{\"unit\":\"service:desired-%" PRIu64 "\"}", number - 1);

    if (status < 0)
        return NOT_SENT;
    expectf(number == 1 || status <= EXIT_UNKNOWN, "manifest %" PRIu64 " is not in use (%d)",
            number - 1, status);
    return soak_ask("desired-accept", "{\"manifest\":\"%s\",\"sequence\":%" PRIu64 "}", hex,
                    number);
}

static bool shows_manifest(const State *state, uint64_t number)
{
    return state->desired_sequence == number;
}

static int compact(uint64_t number)
{
    return soak_ask("journal-compact", "{}");
}

static const Client clients[] = {
    {"a suppression", suppress_or_lift, shows_suppression, 10},
    {"a hold", hold_or_release, shows_hold, 10},
    {"a manifest", accept_manifest, shows_manifest, 60},
    {"a compaction", compact, NULL, 60},
};

typedef struct Shared {
    Ledger ledgers[ELEMENTSOF(clients)];
    _Atomic bool answered, killed;
} Shared;

typedef struct Kills {
    Random random;
    Shared *shared;
    usec_t startup; /* How long the last start took. */
    unsigned while_starting, while_repairing, in_flight[ELEMENTSOF(clients)];
} Kills;

static _Noreturn void client_run(Kills *kills, const Client *client, Ledger *ledger)
{
    while (!kills->shared->killed && !ledger->in_flight) {
        int status = client->ask(ledger->acknowledged + 1);

        expectf(status <= EXIT_OK, "%s was refused with %d", client->name, status);
        ledger->acknowledged += status == EXIT_OK;
        ledger->in_flight = status == NOT_ANSWERED;
        if (status == EXIT_OK)
            kills->shared->answered = true;
        sleep_ms(status == NOT_SENT ? 2 : random_below(&kills->random, client->pause_ms_max));
    }
    _exit(EXIT_SUCCESS);
}

static unsigned budget_of(unsigned faulty_unit)
{
    return 1 + faulty_unit % 2;
}

/* Unit N works while the file up/N exists. Each repair adds a line to repairs/N. */
static void configure(Kills *kills, unsigned round)
{
    _cleanup_(buffer_done) Buffer units = {0};

    for (unsigned i = usec_sub(round, FAULTY_AT_ONCE); i <= round; i++) {
        _cleanup_free_ char *up = xasprintf("%s/up/%u", gym_home(), i);

        buffer_printf(&units,
                      "  service:faulty-%1$u:\n    repair: {command: [%2$s/mend, '%1$u']}\n"
                      "    budget: {repairs: %3$u, window: 1d}\n    grace: 0\n"
                      "    probes: {p: {file: %4$s, per: 100ms, fail_after: 1}}\n",
                      i, gym_home(), budget_of(i), up);
        if (i == round)
            write_text(up, "-");
        else if (i + 3 < round && random_chance(&kills->random, 30))
            unlink(up);
    }
    instance_manifest("units:\n%s"
                      "  service:suppressed: {probes: {p: {file: /}}}\n"
                      "  service:held: {probes: {p: {tcp: '127.0.0.1:1'}}}\n"
                      "  service:command: {probes: {p: {command: 'sleep 100 & sleep 100'}}}\n",
                      units.data);
}

static void kill_daemon(pid_t daemon)
{
    expectf(finish(daemon, SIGKILL) == 128 + SIGKILL, "planariad ended by itself");
}

static void live_and_die(Kills *kills)
{
    Shared *shared = kills->shared;
    pid_t pids[ELEMENTSOF(clients)];

    shared->answered = shared->killed = false;
    for (size_t i = 0; i < ELEMENTSOF(clients); i++)
        if ((pids[i] = soak_fork(&kills->random)) == 0)
            client_run(kills, &clients[i], &shared->ledgers[i]);

    usec_t start = clock_now(CLOCK_MONOTONIC);
    pid_t daemon = soak_spawn_daemon();
    if (random_chance(&kills->random, 25)) {
        usleep(random_below(&kills->random, kills->startup));
    } else {
        for (; !shared->answered; sleep_ms(1))
            expectf(milliseconds_since(start) < 30000, "planariad does not answer");
        kills->startup = clock_now(CLOCK_MONOTONIC) - start;
        usleep(random_below(&kills->random, LIFE_MS_MAX * USEC_PER_MSEC));
    }
    kill_daemon(daemon);

    shared->killed = true;
    for (size_t i = 0; i < ELEMENTSOF(clients); i++)
        expect(finish(pids[i], 0) == EXIT_SUCCESS);
    kills->while_starting += !shared->answered;
}

/* A decision that was in flight may have been recorded or not. */
static void audit_journal(Kills *kills)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    _cleanup_(places_done) Places places = {0};
    _cleanup_(state_done) State state = {0};
    bool repairing = false;

    places_init(&places, NULL);
    expectf(store_load(&places, &state, &image) == 0, "Integrity failure: %s", image.problem);
    for (size_t i = 0; i < ELEMENTSOF(clients); i++) {
        Ledger *ledger = &kills->shared->ledgers[i];
        bool in_flight = TAKE(ledger->in_flight, false);

        kills->in_flight[i] += in_flight && kills->shared->answered;
        if (!clients[i].shows)
            continue;
        ledger->acknowledged += in_flight && clients[i].shows(&state, ledger->acknowledged + 1);
        expectf(clients[i].shows(&state, ledger->acknowledged), "%s, number %" PRIu64 ", is lost",
                clients[i].name, ledger->acknowledged);
    }

    VECTOR_FOREACH(agent, state.agents)
        repairing |= agent->unit != NULL;
    kills->while_repairing += repairing;
}

/* These also find out how long a start takes. */
static void kill_while_the_journal_is_created(Kills *kills, unsigned times)
{
    for (unsigned i = 0; i < times; i++) {
        must("rm -rf state");
        pid_t daemon = soak_spawn_daemon();
        usleep(random_below(&kills->random, kills->startup));
        kill_daemon(daemon);

        usec_t start = clock_now(CLOCK_MONOTONIC);
        daemon = soak_spawn_daemon();
        for (int status; (status = soak_ask("journal-compact", "{}")) != EXIT_OK; sleep_ms(1))
            expectf(status < 0 && milliseconds_since(start) < 30000, "a new journal is unusable");
        kills->startup = clock_now(CLOCK_MONOTONIC) - start;
        instance_stop(daemon);
    }
}

/* On a slow machine no later daemon may live to repair anything. */
static void kill_once_a_budget_is_spent(Kills *kills)
{
    configure(kills, 0);
    pid_t daemon = soak_spawn_daemon();

    eventually(30, soak_ask("status", "{\"unit\":\"service:faulty-0\"}") == EXIT_OK);
    must("rm up/0");
    eventually(30, *read_text("repairs/0"));
    kill_daemon(daemon);
}

static void audit_repairs(unsigned rounds)
{
    size_t repairs = 0, spent = 0;

    for (unsigned i = 0; i < rounds; i++) {
        size_t n = count_text(read_text(xasprintf("repairs/%u", i)), "\n");

        expectf(n <= budget_of(i), "service:faulty-%u was repaired %zu times", i, n);
        repairs += n;
        spent += n == budget_of(i);
    }
    expectf(!*read_text("overlaps"), "two repairs at once of: %s", read_text("overlaps"));
    expect(spent > 0);
    show_figure("repairs", (double)repairs, "");
    show_figure("budgets spent, and not exceeded", (double)spent, "");
}

/* One more daemon takes up what the last left, and then stops in good order. */
static void expect_nothing_left(void)
{
    /* With nothing in trouble, it starts no agent that would rightly outlive it. */
    instance_manifest("units: {service:well: {probes: {p: {file: /}}}}");
    pid_t daemon = soak_spawn_daemon();

    eventually(30, soak_ask("hold", "{}") == EXIT_OK);
    eventually(60, strstr(must("planarian metrics"), "\nplanarian_notices_waiting 0\n") &&
                       isempty(must("ls run/agents")));
    instance_stop(daemon);
    must("planarian journal verify");
    expect(!strstr(read_text("log"), "Integrity"));

    eventually(30, census_take(0).of[GAUGE_PROCESSES] == 2); /* The scenario and its init. */
    expect(census_take(0).of[GAUGE_CGROUPS] == 0);
    expect_text(
        must("find run state -regextype egrep ! -type d ! -regex "
             "'.*/(checkpoint(.spare)?|desired(.staged)?|journal|report.(json|key|pub)|sentinel)'"),
        "");
}

static void kill_again_and_again(unsigned rounds)
{
    Kills kills = {soak_begin(), .startup = 30 * USEC_PER_MSEC};
    uint64_t acknowledged = 0;

    kills.shared =
        mmap(NULL, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    expect(kills.shared != MAP_FAILED);
    instance_settings(NULL);
    must("sed -i s/1MiB/256KiB/ config/planarian.yaml && mkdir repairs");
    write_text("mend",
               "#!/bin/sh\ncd %s\necho >>repairs/$1\nmkdir repairs/$1.lock || echo $1 >>overlaps\n"
               "sleep 0.1\ntouch up/$1\nrmdir repairs/$1.lock\n",
               gym_home());

    kill_while_the_journal_is_created(&kills, 1 + rounds / 20);
    kill_once_a_budget_is_spent(&kills);
    for (unsigned round = 0; round < rounds; round++) {
        configure(&kills, round);
        live_and_die(&kills);
        audit_journal(&kills);
    }

    printf("In %u kills\n", rounds);
    show_figure("before the first answer", kills.while_starting, "");
    show_figure("during a repair", kills.while_repairing, "");
    for (size_t i = 0; i < ELEMENTSOF(clients); i++) {
        show_figure(xasprintf("during %s", clients[i].name), kills.in_flight[i], "");
        acknowledged += clients[i].shows ? kills.shared->ledgers[i].acknowledged : 0;
    }
    show_figure("decisions made, and none lost", (double)acknowledged, "");
    expect_nothing_left();
    audit_repairs(rounds);
}

SCENARIO(a_thousand, .suite = SUITE_SOAK)
{
    kill_again_and_again(soak_setting("SOAK_KILLS", 1000));
}

SCENARIO(thirty)
{
    kill_again_and_again(30);
}
