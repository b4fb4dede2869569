#include "core/watchdog/takeover.h"

#include <inttypes.h>
#include <systemd/sd-id128.h>

#include "base/log.h"
#include "core/act/runner.h"
#include "core/watchdog/probing.h"

#define ROUND (100 * USEC_PER_MSEC)

typedef struct Takeover {
    const Places *places;
    Store *store;
    Sink sink;
    Runner *runner;
    uint64_t ended; /* The last agent that did. */
} Takeover;

static void write_record(const Record *record, void *userdata)
{
    Takeover *takeover = userdata;

    store_append(takeover->store, record);
    if (record->kind == RECORD_AGENT_ENDED)
        takeover->ended = record->id;
}

static void set_clock(void *userdata)
{
    Takeover *takeover = userdata;
    sd_id128_t boot = SD_ID128_NULL;

    sd_id128_get_boot(&boot);
    sink_start_clock(&takeover->sink, SD_ID128_TO_STRING(boot), clock_now(CLOCK_BOOTTIME),
                     clock_now(CLOCK_REALTIME));
}

/* Every unit is probed in every round that needs it. */
static void ignore_probe(const char *unit, usec_t since, void *userdata)
{
}

static void end_agent(uint64_t agent, void *userdata)
{
    runner_end_agent(((Takeover *)userdata)->runner, agent);
}

static void on_finished(Step step, const StepResult *result, void *userdata)
{
    Takeover *takeover = userdata;

    if (store_flush(takeover->store) == 0)
        agent_forget(takeover->places->run, takeover->ended);
}

static bool has_work(const State *state, uint64_t id)
{
    const Transaction *transaction = change_state_transaction(&state->changes, id);

    return transaction_needs_lease(transaction) || transaction->step != STEP_NONE;
}

static void advance(Takeover *takeover, Changer *changer, uint64_t id)
{
    const Transaction *transaction = change_state_transaction(&takeover->sink.state->changes, id);
    _cleanup_(change_view_done) ChangeView view = {.ready = true};

    if (transaction->state == TXN_REVERTING && transaction->step == STEP_NONE && !transaction->boot)
        probe_units(takeover->places, takeover->sink.state, transaction, &view);
    set_clock(takeover);
    changer_advance(changer, &view);
}

static int finish(Takeover *takeover, sd_event *event, const ChangeTimes *times, uint64_t id)
{
    const State *state = takeover->sink.state;
    Changer changer = {
        .sink = &takeover->sink,
        .times = *times,
        .watchdog = true,
        .probe = ignore_probe,
        .end_agent = end_agent,
        .userdata = takeover,
    };
    _cleanup_(runner_freep) Runner *runner = takeover->runner =
        runner_new(event, takeover->places, takeover->store, &changer,
                   &(RunnerCallbacks){set_clock, on_finished, takeover});

    set_clock(takeover);
    changer_take_over(&changer, "the daemon let its lease run out");
    for (;;) {
        advance(takeover, &changer, id);

        int r = store_flush(takeover->store);
        if (r < 0 || !has_work(state, id))
            return r;

        runner_sync(runner, NULL);
        r = sd_event_run(event, ROUND);
        if (r < 0)
            return r;
    }
}

static int take_over_state(Takeover *takeover, const Lapse *lapse)
{
    _cleanup_(sd_event_unrefp) sd_event *event = NULL;
    const Transaction *transaction = change_state_open(&takeover->sink.state->changes);

    if (store_status(takeover->store)->health == STORE_INTEGRITY)
        return -EBADMSG;
    if (!transaction || !transaction_needs_lease(transaction) || transaction->until != lapse->until)
        return -EAGAIN;

    log_warning("Taking over transaction %" PRIu64 ", which is %s", transaction->id,
                transaction_state_names[transaction->state]);
    int r = sd_event_new(&event);
    if (r >= 0)
        r = finish(takeover, event, &lapse->times, transaction->id);
    if (r < 0)
        return r;
    log_warning("Transaction %" PRIu64 " is %s", transaction->id,
                transaction_state_names[transaction->state]);
    return transaction_is_unresolved(transaction);
}

int take_over(const Places *places, const Lapse *lapse)
{
    _cleanup_(state_done) State state = {0};
    _cleanup_(store_freep) Store *store = NULL;
    Takeover takeover = {.places = places, .sink = {&state, .write = write_record}};

    int r = store_open(NULL, places, lapse->journal_size, &state, NULL, &store);
    if (r < 0)
        return r;
    takeover.store = store;
    takeover.sink.userdata = &takeover;
    return take_over_state(&takeover, lapse);
}
