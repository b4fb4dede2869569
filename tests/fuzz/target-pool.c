/* Fuzzes what a worker says to the real pool. Whatever that is, each attempt is answered once. */
#include <unistd.h>

#include "base/file.h"
#include "prober/pool.h"
#include "prober/wire.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stand-ins.h"

enum {
    PROBES = 3,
    BYTES_MAX = 16,
    /* So that messages also arrive in pieces. */
    READ_SIZE = 100,
};

typedef struct Asked {
    PooledProbe *probe;
    unsigned owed;
    bool passed;
} Asked;

static void sow(Seedbed *bed)
{
    Buffer *wire = VECTOR_PUSH(bed->inputs, (Buffer){0});

    wire_put(wire, WIRE_READY, wire_version(), NULL, 0);
    wire_put(wire, WIRE_WAITING, 0, NULL, 0);
    wire_put_result(wire, 0, &(ProbeResult){.detail = "fine", .output = "ok", .output_size = 2});
    wire_put_result(wire, 1, &(ProbeResult){OUTCOME_FAIL, FAULT_CERTIFICATE, .detail = "expired"});
    wire_put(wire, WIRE_SPOILED, 0, NULL, 0);
    wire_put_result(wire, 2, &(ProbeResult){OUTCOME_TIMEOUT, .detail = "", .memo = 1});
}

static void on_done(const ProbeResult *result, void *userdata)
{
    Asked *asked = userdata;

    assert(asked->owed == 1 && result->outcome < OUTCOME_COUNT && !strchr(result->detail, '\n'));
    assert(result->output_size <= BYTES_MAX);
    /* These lead straight to a restart or a collection, and no such probe was asked. */
    assert(result->pid == 0 && result->fault != FAULT_PROCESS_DEAD &&
           result->fault != FAULT_NO_SPACE);
    asked->owed = 0;
    asked->passed |= result->outcome == OUTCOME_PASS;
}

static void run_until_idle(sd_event *event)
{
    while (sd_event_run(event, 0) > 0)
        ;
}

static void ask_all(sd_event *event, Asked *all)
{
    for (Asked *asked = all; asked < all + PROBES; asked++)
        asked->owed += pooled_probe_submit(asked->probe);
    run_until_idle(event);
}

static bool run(const char *data, size_t size)
{
    _cleanup_(sd_event_unrefp) sd_event *event = NULL;
    _cleanup_(probe_pool_freep) ProbePool *pool = NULL;
    _cleanup_(probe_spec_unrefp) ProbeSpec *spec = probe_spec_new(PROBE_TCP);
    Asked all[PROBES] = {0};

    if (sd_event_new(&event) < 0 ||
        probe_pool_new(event, &(ProbePoolOptions){"/proc/self/exe", "nobody"}, &pool) < 0)
        abort();
    spec->target = xstrdup("localhost:1");
    spec->bytes_max = BYTES_MAX;
    for (Asked *asked = all; asked < all + PROBES; asked++)
        asked->probe = pooled_probe_new(pool, spec, on_done, asked);
    pooled_probe_want_output(all[0].probe, true);

    for (size_t at = 0; at < size; at += READ_SIZE) {
        ask_all(event, all);
        if (stand_ins.workers.n == 0)
            break;
        fd_write_all(stand_ins.workers.items[0]->replies, data + at, MIN(size - at, READ_SIZE));
        run_until_idle(event);
    }

    VECTOR_FOREACH(worker, stand_ins.workers)
        sandbox_kill(*worker);
    run_until_idle(event);
    for (Asked *asked = all; asked < all + PROBES; asked++) {
        assert(asked->owed == 0);
        pooled_probe_free(asked->probe);
    }
    return all[0].passed;
}

const Target target_pool = {"pool", sow, run};
