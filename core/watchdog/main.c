/* planarian-watchdog: follows the journal, and takes over a transaction whose lease has run out. */
#include <getopt.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <systemd/sd-id128.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "core/act/runner.h"
#include "core/exit-status.h"
#include "core/manifest/load.h"
#include "core/watchdog/alert.h"
#include "core/watchdog/takeover.h"

/* For when the settings cannot be loaded, which a bad generation may well be the cause of. */
#define LEASE_FALLBACK (15 * USEC_PER_SEC)
#define READY_TIMEOUT_FALLBACK (5 * USEC_PER_MINUTE)

#define REST_MIN (100 * USEC_PER_MSEC)
#define REST_MAX (10 * USEC_PER_SEC)

typedef struct Watchdog {
    Places places;
    usec_t started_at;
    char *problem;   /* The Integrity failure that has been reported. */
    usec_t given_up; /* The lease that could not be taken over. */
} Watchdog;

typedef struct Sighting {
    int result;
    bool leased;
    bool same_boot;
    usec_t remaining;
    uint64_t transaction;
    Lapse lapse;
} Sighting;

static void rest(usec_t duration)
{
    poll(NULL, 0, (int)(MIN(duration, USEC_PER_HOUR) / USEC_PER_MSEC) + 1);
}

static void report_integrity(Watchdog *watchdog, const char *problem)
{
    if (problem && !streq(problem, watchdog->problem))
        log_error("Integrity failure: %s", problem);
    string_assign(&watchdog->problem, problem);
}

static Sighting look(Watchdog *watchdog)
{
    _cleanup_(state_done) State state = {0};
    _cleanup_(journal_image_done) JournalImage image = {0};
    Sighting sighting = {.result = store_load(&watchdog->places, &state, &image)};
    const Transaction *open = change_state_open(&state.changes);
    sd_id128_t boot = SD_ID128_NULL;

    report_integrity(watchdog, sighting.result == -EBADMSG ? image.problem : NULL);
    if (sighting.result < 0 || !open || !transaction_needs_lease(open))
        return sighting;

    sd_id128_get_boot(&boot);
    sighting.leased = true;
    sighting.transaction = open->id;
    sighting.lapse = (Lapse){.until = open->until, .journal_size = image.size};
    sighting.same_boot = streq(state.boot_id, SD_ID128_TO_STRING(boot));
    if (sighting.same_boot)
        sighting.remaining = usec_sub(open->until, clock_now(CLOCK_BOOTTIME) + state.clock_offset);
    return sighting;
}

/* A daemon that cannot write its journal cannot renew a lease, and nor could we. */
static bool journal_is_full(const Places *places)
{
    _cleanup_(journal_io_freep) JournalIo *io = NULL;
    JournalSentinel sentinel = {0};

    return journal_io_new(places->journal, &io) == 0 && journal_sentinel_read(io, &sentinel) == 0 &&
           sentinel.raised;
}

static void handle_lapse(Watchdog *watchdog, Sighting sighting)
{
    const Places *places = &watchdog->places;
    _cleanup_(mistakes_done) Mistakes mistakes = {0};
    _cleanup_(config_freep) Config *config = config_load(places, &mistakes);
    const Settings *settings = config ? &config->settings : NULL;
    usec_t lease = settings ? settings->changes.generations.lease : LEASE_FALLBACK;
    usec_t ready_by =
        watchdog->started_at + (settings ? settings->boot.ready_timeout : READY_TIMEOUT_FALLBACK);
    pid_t holder = lock_holder(places, NULL);

    /* A daemon that has only just woken from a suspend, or started, gets time to renew it. */
    rest(sighting.same_boot ? lease / 3 : lease);
    Sighting again = look(watchdog);
    pid_t now_held_by = lock_holder(places, NULL);
    if (!again.leased || again.lapse.until != sighting.lapse.until ||
        (now_held_by != 0 && now_held_by != holder) || journal_is_full(places) ||
        (!boot_is_ready(places) && clock_now(CLOCK_MONOTONIC) < ready_by))
        return;

    again.lapse.times = (ChangeTimes){
        .lease = lease, .settle = settings ? settings->changes.generations.settle : 0};
    int killed = kill_daemon(places), r = killed ?: take_over(places, &again.lapse);
    if (r > 0) {
        /* The daemon has a notice waiting, but what was left half reverted may keep it down. */
        _cleanup_free_ char *summary = xasprintf(
            "Transaction %" PRIu64 " is RecoveryFailed: planariad fell silent, and the revert "
            "failed. See \"planarian transactions\"",
            again.transaction);
        alert(places, settings, summary);
    }
    if (r >= 0 || r == -EAGAIN || r == -EBUSY || watchdog->given_up == again.lapse.until)
        return;

    _cleanup_free_ char *summary =
        xasprintf("Transaction %" PRIu64 " has lost its owner and cannot be taken over: %s: %s",
                  again.transaction,
                  killed < 0 ? "planariad cannot be killed" : "the journal fails", strerror(-r));
    watchdog->given_up = again.lapse.until;
    alert(places, settings, summary);
}

/* Returns when the journal may have changed. */
static void await_change(int inotify, bool watching)
{
    char events[4096];

    poll(&(struct pollfd){inotify, POLLIN}, 1, watching ? -1 : 1000);
    while (read(inotify, events, sizeof events) > 0)
        continue;
}

static _Noreturn void watch(Watchdog *watchdog)
{
    int inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

    for (;;) {
        bool watching =
            inotify_add_watch(inotify, watchdog->places.journal,
                              IN_MODIFY | IN_MOVE | IN_DELETE | IN_DELETE_SELF | IN_MOVE_SELF) >= 0;
        usec_t before = clock_now(CLOCK_PROCESS_CPUTIME_ID);
        Sighting sighting = look(watchdog);
        usec_t cost = clock_now(CLOCK_PROCESS_CPUTIME_ID) - before;

        if (sighting.leased && sighting.remaining > 0) {
            rest(sighting.remaining);
        } else if (sighting.leased && (sighting.lapse.until != watchdog->given_up ||
                                       lock_holder(&watchdog->places, NULL) == 0)) {
            handle_lapse(watchdog, sighting);
        } else {
            /* However busy the journal is, reading it takes about one per cent of a processor. */
            rest(MIN(MAX(100 * cost, REST_MIN), REST_MAX));
            await_change(inotify, watching && !sighting.leased);
        }
    }
}

static ExitStatus check(Watchdog *watchdog)
{
    Sighting sighting = look(watchdog);

    if (sighting.result == -EBADMSG)
        return EXIT_INTEGRITY;
    if (sighting.result < 0) {
        log_error_errno(sighting.result, "Cannot read the journal in %s", watchdog->places.journal);
        return sighting.result == -ENOENT ? EXIT_NO_JOURNAL : EXIT_DENIED;
    }
    if (sighting.leased && sighting.remaining == 0)
        handle_lapse(watchdog, sighting);
    return EXIT_OK;
}

/* Stopping at any point is no worse than a crash, which every step allows for. */
static void on_terminate(int signal)
{
    _exit(EXIT_OK);
}

int main(int argc, char **argv)
{
    static const char usage[] =
        "usage: planarian-watchdog [--home DIR] [--once]\n"
        "Finishes the revert of a change whose daemon has died or hangs.\n"
        "  --home DIR  watch a private instance\n"
        "  --once      look once and exit: 65 for an Integrity failure, 66 for no journal\n";
    static const struct option options[] = {
        {"home", required_argument, NULL, 'H'},
        {"once", no_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *home = NULL;
    bool once = false;
    int option;

    while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'H' || option == 'o') {
        once |= option == 'o';
        home = option == 'H' ? optarg : home;
    }
    if (option != -1 || optind < argc || streq(home, "")) {
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? EXIT_OK : EXIT_USAGE;
    }

    Watchdog watchdog = {.started_at = clock_now(CLOCK_MONOTONIC)};
    places_init(&watchdog.places, home);
    signal(SIGTERM, on_terminate);
    signal(SIGPIPE, SIG_IGN);

    if (!once)
        watch(&watchdog);

    ExitStatus status = check(&watchdog);
    places_done(&watchdog.places);
    free(watchdog.problem);
    return status;
}
