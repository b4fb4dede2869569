/* Fuzzes the requests to a whole daemon, one a line. A line that starts with '@' is a user's.
 *
 * Each must be answered, a user must not learn what a system probe said, and the journal that
 * results must load. */
#include <signal.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/api/methods.h"
#include "core/api/protocol.h"
#include "prober/wire.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stand-ins.h"

#define PRIVATE "for-administrators"

enum {
    REQUESTS_MAX = 16
};

static const char settings[] = "builtin_units: false\n"
                               "journal: {size: 256KiB}\n"
                               "report: {profile: full}\n"
                               "notify: [{command: [/bin/true]}]\n"
                               "gc: [{command: [/bin/true]}]\n"
                               "generations: {backend: directory, build: [/bin/true]}\n";
/* A probe fails if it has an "expect", and says that. */
static const char manifest[] =
    "units:\n"
    "  service:db:\n"
    "    probes: {port: {tcp: 'localhost:1', expect: " PRIVATE ", fail_after: 1}}\n"
    "    repair: [{command: [/bin/true]}]\n"
    "    grace: 0s\n"
    "    repair_starting: true\n"
    "  service:web: {systemd: web, requires: [service:db], probes: {up: {file: /a}}}\n"
    "  service:bell:\n"
    "    scope: user\n"
    "    suspects: {service:db: 0.5}\n"
    "    probes: {ring: {file: /b, side_effects: audible, role: diagnostic, per: on-demand},\n"
    "             up: {file: /b}}\n";

static void sow(Seedbed *bed)
{
#define AS_SEED(name, ...)                                                 \
    buffer_printf(VECTOR_PUSH(bed->inputs, (Buffer){0}),                   \
                  "{\"method\":\"%s\",\"params\":{\"unit\":\"db\"}}\n"     \
                  "@{\"method\":\"%s\",\"params\":{\"unit\":\"bell\"}}\n", \
                  name, name);                                             \
    sow_word(bed, "\"%s\"", name);
    METHODS(AS_SEED)
    sow_files(bed, "tests/fuzz/seeds/socket*");
    sow_quoted_words(bed, "core/{api,daemon}/*.c", "params,", "\"");
}

typedef struct Instance {
    Daemon *daemon;
    char **verdicts; /* By a probe's id: what it says, or "" if it passes. */
} Instance;

static void obey(Instance *instance, const WireMessage *message, Buffer *replies)
{
    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = NULL;
    uint32_t id = message->header.id;

    while (strv_length(instance->verdicts) <= id)
        strv_add(&instance->verdicts, "");

    char **verdict = &instance->verdicts[id];
    if (message->header.type == WIRE_DEFINE && wire_get_spec(message, &spec) == 0)
        string_assign(verdict, spec->expect ?: "");
    if (message->header.type == WIRE_RUN)
        wire_put_result(
            replies, id,
            &(ProbeResult){**verdict ? OUTCOME_FAIL : OUTCOME_PASS, .detail = *verdict});
}

/* Returns whether the worker had anything to say. */
static bool play_worker(Instance *instance, Sandbox *worker)
{
    _cleanup_(buffer_done) Buffer requests = {0}, replies = {0};
    WireMessage message;

    if (!TAKE(worker->greeted, true))
        wire_put(&replies, WIRE_READY, wire_version(), NULL, 0);
    buffer_read(&requests, worker->requests, 16 * KIB);
    for (size_t offset = 0; wire_next(&requests, &offset, SIZE_MAX, &message) > 0;)
        obey(instance, &message, &replies);
    fd_write_all(worker->replies, replies.data, replies.size);
    return replies.size > 0;
}

static void run_until_idle(Instance *instance, usec_t first_wait)
{
    for (bool busy = true; busy;) {
        busy = sd_event_run(instance->daemon->event, TAKE(first_wait, 0)) > 0;
        VECTOR_FOREACH(worker, stand_ins.workers)
            busy |= play_worker(instance, *worker);
    }
}

/* Returns whether it succeeded. */
static bool ask(Instance *instance, const char *line, size_t size)
{
    _cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    _cleanup_(buffer_done) Buffer answer = {0};
    bool as_user = stand_ins.peer_is_user = *line == '@';

    if (api_socket_connect(fd, instance->daemon->places->socket) < 0)
        abort();
    fd_write_all(fd, line + as_user, size - as_user);
    shutdown(fd, SHUT_WR);

    usec_t deadline = clock_now(CLOCK_MONOTONIC) + USEC_PER_MINUTE;
    for (ssize_t n = 1; n > 0 || n == -EAGAIN; n = buffer_read(&answer, fd, 4 * KIB)) {
        assert(clock_now(CLOCK_MONOTONIC) < deadline);
        run_until_idle(instance, n == -EAGAIN ? USEC_PER_SEC : 0);
    }

    _cleanup_strv_ char **lines = strv_split(buffer_text(&answer), "\n");
    json_auto_t *header = strv_length(lines) > 0 ? json_loads(lines[0], 0, NULL) : NULL;
    json_auto_t *result = strv_length(lines) > 1 ? json_loads(lines[1], 0, NULL) : NULL;
    assert(json_is_integer(json_object_get(header, "exit")) || size == as_user);
    assert(json_is_object(result) != !!json_get_string(header, "error") || size == as_user);
    assert(!as_user || !strstr(buffer_text(&answer), PRIVATE));
    return result && json_get_integer(header, "exit") == EXIT_OK;
}

/* What no request could bring about here, since no step of a change can run. */
static void give_it_a_past(Instance *instance)
{
    static const char probe_all[] = "{\"method\":\"probe-run\"}";
    Sink *sink = daemon_sink(instance->daemon);

    RECORD(sink, RECORD_MARKED, .mark = mark_names[MARK_CURRENT], .generation = "/b");
    RECORD(sink, RECORD_MARKED, .mark = mark_names[MARK_PREVIOUS], .generation = "/a");
    sink_raise(sink, INCIDENT_INTEGRITY, "process:/" PRIVATE, PRIVATE);
    run_until_idle(instance, 0);
    ask(instance, probe_all, strlen(probe_all));
}

static void check_journal(const Places *places)
{
    _cleanup_(journal_image_done) JournalImage image = {0};
    _cleanup_(state_done) State state = {0};
    int r = store_load(places, &state, &image);

    assert(r == 0);
}

/* The daemon's loop takes only signals that are blocked. */
static void mask_signals(int how)
{
    sigset_t signals;

    sigfillset(&signals);
    sigdelset(&signals, SIGALRM); /* libFuzzer's timeout. */
    sigdelset(&signals, SIGSEGV); /* AddressSanitizer's report. */
    sigprocmask(how, &signals, NULL);
}

static bool run(const char *data, size_t size)
{
    _cleanup_(places_done) Places places = {0};
    Legacy legacy = {.listener = -1};
    Instance instance = {0};
    bool served = false;

    /* An answer may quote the request. */
    if (memmem(data, size, PRIVATE, strlen(PRIVATE)))
        return false;

    scratch_empty();
    free(scratch_write("config/planarian.yaml", settings, strlen(settings)));
    free(scratch_write("config/units.d/units.yaml", manifest, strlen(manifest)));
    places_init(&places, scratch_directory());
    mask_signals(SIG_BLOCK);
    if (daemon_new(&places, &legacy, &instance.daemon) != EXIT_OK)
        abort();
    give_it_a_past(&instance);

    for (size_t at = 0, length, n = 0; at < size && n < REQUESTS_MAX; at += length, n++) {
        const char *end = memchr(data + at, '\n', size - at);

        length = end ? (size_t)(end + 1 - data) - at : size - at;
        served |= ask(&instance, data + at, length);
    }

    daemon_free(instance.daemon);
    mask_signals(SIG_UNBLOCK);
    strv_free(instance.verdicts);
    fd_close(legacy.listener);
    config_free(legacy.config);
    check_journal(&places);
    return served;
}

const Target target_socket = {"socket", sow, run, .is_text = true};
