#include "gym/soak/rude-clients.h"

#include <grp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/strv.h"
#include "core/exit-status.h"

#define BURST (300 * USEC_PER_MSEC)
#define FOR_A_BURST \
    for (usec_t end = clock_now(CLOCK_MONOTONIC) + BURST; clock_now(CLOCK_MONOTONIC) < end;)

enum {
    ROOT = 0,
    FIRST_STRANGER = 61000,
    CROWD = 40,            /* More connections than one user may have. */
    LINGER_MS_MAX = 15000, /* Longer than the daemon's patience. */
};

static void say(int fd, const char *text)
{
    send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static void linger_after(Random *random, const char *words)
{
    int fds[CROWD];

    for (size_t i = 0; i < CROWD; i++)
        say(fds[i] = soak_connect(), words);
    sleep_ms(random_below(random, LINGER_MS_MAX));
    for (size_t i = 0; i < CROWD; i++)
        fd_close(fds[i]);
}

static void stay_silent(Random *random)
{
    linger_after(random, random_chance(random, 50) ? "" : "{\"method\":\"sta");
}

static void never_read(Random *random)
{
    linger_after(random, "{\"method\":\"status\"}\n");
}

static void flood_with_connections(Random *random)
{
    FOR_A_BURST
    fd_close(soak_connect());
}

static void flood_with_requests(Random *random)
{
    static const char *const methods[] = {"status",    "metrics",  "graph",
                                          "incidents", "sessions", "transactions"};

    FOR_A_BURST
    soak_ask(methods[random_below(random, ELEMENTSOF(methods))], "{}");
}

static void ask_for_what_is_forbidden(Random *random)
{
    STRV_FOREACH(method,
                 STRV("repair", "suppress", "hold", "reload", "journal-compact", "history")) {
        int status = soak_ask(*method, "{\"unit\":\"service:healthy-0\"}");

        expectf(status == EXIT_DENIED || status == NOT_ANSWERED, "%s answered a stranger with %d",
                *method, status);
    }
}

static void send_without_end(Random *random)
{
    _cleanup_close_ int fd = soak_connect();
    char block[64 * KIB];

    memset(block, random_chance(random, 50) ? '[' : ' ', sizeof block);
    for (size_t sent = 0; send(fd, block, sizeof block, MSG_NOSIGNAL) > 0; sent += sizeof block)
        expectf(sent < 100 * MIB, "the daemon takes a request of any size");
}

static void send_noise(Random *random)
{
    for (int i = 0; i < CROWD; i++) {
        _cleanup_close_ int fd = soak_connect();
        uint64_t noise[128];

        for (size_t j = 0; j < ELEMENTSOF(noise); j++)
            noise[j] = random_next(random);
        send(fd, noise, random_below(random, sizeof noise), MSG_NOSIGNAL);
    }
}

static void leave_before_the_answer(Random *random)
{
    STRV_FOREACH(
        request,
        STRV("{\"method\":\"history\",\"params\":{\"limit\":1000}}\n",
             "{\"method\":\"probe-run\",\"params\":{\"probes\":[\"service:external:wedged-1\"]}}\n",
             "{\"method\":\"journal-compact\"}\n", "{\"method\":\"report\"}\n")) {
        _cleanup_close_ int fd = soak_connect();

        say(fd, *request);
    }
}

static const struct {
    void (*burst)(Random *random);
    bool as_root;
} habits[] = {
    {stay_silent},         {stay_silent, true},
    {never_read},          {flood_with_connections},
    {flood_with_requests}, {ask_for_what_is_forbidden},
    {send_without_end},    {send_without_end, true},
    {send_noise},          {leave_before_the_answer, true},
};

RudeClients rude_clients_start(Random *random, unsigned rest_ms_max)
{
    RudeClients clients = {0};

    for (size_t i = 0; i < ELEMENTSOF(habits); i++) {
        uid_t id = habits[i].as_root ? ROOT : FIRST_STRANGER + i;

        if (*VECTOR_PUSH(clients, soak_fork(random)) != 0)
            continue;
        expect(setgroups(0, NULL) == 0 && setgid(id) == 0 && setuid(id) == 0);
        for (;;) {
            sleep_ms(random_below(random, rest_ms_max));
            habits[i].burst(random);
        }
    }
    return clients;
}

void rude_clients_stop(RudeClients clients)
{
    VECTOR_FOREACH(client, clients)
        expect(finish(*client, SIGKILL) == 128 + SIGKILL);
    VECTOR_CLEAR(clients);
}
