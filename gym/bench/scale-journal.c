/* The commands that read the whole journal, when it is as full as it gets before a compaction. */
#include "base/parse.h"
#include "core/store/store.h"
#include "gym/bench/fleet.h"

enum {
    UNITS = 10000,
    RECORDS_BETWEEN_FLUSHES = 2000,
};

/* Units fall and rise in turn, until only a start's worth of room is left. */
static void fill(Sink *sink, unsigned units)
{
    Store *store = sink->userdata;
    const JournalUsage *usage = &store_status(store)->usage;

    for (unsigned i = 0; usage->used + 6 * MIB < usage->size / 4 * 3; i++) {
        _cleanup_free_ char *id = xasprintf(FLEET_UNIT, i % units);

        RECORD(sink, RECORD_STATUS_CHANGED, .unit = id, .status = "failed", .previous = "running",
               .detail = "up: connection refused");
        sink_raise(sink, INCIDENT_UNIT, id, "up: connection refused");
        sink_resolve(sink, NULL, id, "It is running again.");
        while (sink->state->notices.n > 0)
            RECORD(sink, RECORD_NOTICE_CLOSED, .id = sink->state->notices.items[0]->id);
        if (i % RECORDS_BETWEEN_FLUSHES == 0)
            expect(store_flush(store) == 0);
    }
}

static void time_command(const char *arguments, const char *column)
{
    sheet_put(arguments, column, TIME(fleet_run(xasprintf("planarian %s", arguments))));
}

FLEET_BENCH(full)
{
    static const char *const readers[] = {
        "journal verify", "journal show",   "journal show --json", "journal show --unit u00001",
        "history",        "history u00001",
    };

    fleet_set_health(true);
    fleet_configure((Fleet){UNITS});
    fleet_seed_journal(fill, UNITS);
    must("cp -a state full");

    json_t *journal = run_json("planarian journal verify --json");
    const char *column =
        xasprintf("%lld MB, %lld records", json_get_integer(journal, "used") / 1000000,
                  json_get_integer(journal, "records"));

    sheet_put("start", column, TIME(fleet_start()));
    for (size_t i = 0; i < ELEMENTSOF(readers); i++)
        time_command(readers[i], column);
    time_command("journal compact", column);
    fleet_stop();

    must("rm -r state && mv full state && printf damage | "
         "dd of=state/journal/journal bs=1 seek=20000000 conv=notrunc status=none");
    TIME(fleet_start());
    time_command("journal recover", column);
    fleet_expect(UNITS, "running");
    fleet_stop();
    sheet_print("CPU in ms, with 10,000 units and a full journal");
}
