#include "gym/bench/fleet.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <systemd/sd-id128.h>
#include <unistd.h>

#include "base/file.h"
#include "core/exit-status.h"
#include "core/store/store.h"

const FleetSize fleet_sizes[] = {{10, "10"}, {1000, "1,000"}, {10000, "10,000"}, {0}};

static pid_t daemon_pid;

static void put_requirements(Buffer *text, const Fleet *fleet, unsigned unit)
{
    unsigned next_layer = (unit / FLEET_LAYER + 1) * FLEET_LAYER, last = fleet->units - 1;
    const unsigned ranges[][2] = {
        [SHAPE_FLAT] = {0, 0},
        [SHAPE_CHAIN] = {unit + 1, unit + 2},
        [SHAPE_FAN_IN] = {last, unit < last ? fleet->units : 0},
        [SHAPE_FAN_OUT] = {1, unit == 0 ? fleet->units : 0},
        [SHAPE_LAYERS] = {next_layer, next_layer + FLEET_LAYER},
    };
    unsigned first = ranges[fleet->shape][0], end = MIN(ranges[fleet->shape][1], fleet->units);

    for (unsigned i = first; i < end; i++)
        buffer_printf(text, "%s" FLEET_UNIT "%s", i == first ? "requires: [" : "", i,
                      i + 1 < end ? ", " : "], ");
}

void fleet_configure(Fleet fleet)
{
    const char *probe = fleet.probe ?: xasprintf("file: %s/healthy", gym_home());
    _cleanup_(buffer_done) Buffer text = {0};

    write_text(
        "config/planarian.yaml",
        "tick: %s\nbuiltin_units: false\nnotify: [{webhook: 'http://127.0.0.1:7999/'}]\n%s\n",
        fleet.tick ?: "1h", fleet.settings ?: "");
    for (unsigned i = 0; i < fleet.units; i++) {
        buffer_printf(&text, "  " FLEET_UNIT ": {", i);
        put_requirements(&text, &fleet, i);
        buffer_printf(&text, "probes: {up: {%s, per: 1h, timeout: 1min}}, %s}\n", probe,
                      fleet.keys ?: "");
        if (fleet.file_each || i + 1 == fleet.units) {
            write_text(xasprintf("config/units.d/%u.yaml", fleet.file_each ? i : 0), "units:\n%s",
                       text.data);
            buffer_truncate(&text, 0);
        }
    }
}

void fleet_set_health(bool healthy)
{
    if (healthy)
        write_text("healthy", "yes\n");
    else
        unlink("healthy");
}

static void append(const Record *record, void *store)
{
    store_append(store, record);
}

void fleet_seed_journal(void (*seed)(Sink *sink, unsigned units), unsigned units)
{
    _cleanup_(places_done) Places places;
    _cleanup_(state_done) State state = {0};
    _cleanup_(store_freep) Store *store = NULL;
    sd_id128_t boot;

    places_init(&places, NULL);
    expect(sd_id128_get_boot(&boot) >= 0);
    expect(store_open(NULL, &places, 0, &state, NULL, &store) >= 0);

    Sink sink = {.state = &state, .write = append, .userdata = store};
    sink_start_clock(&sink, SD_ID128_TO_STRING(boot), clock_now(CLOCK_BOOTTIME),
                     clock_now(CLOCK_REALTIME));
    /* The store mirrors each record to standard error. */
    _cleanup_close_ int errors = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDERR_FILENO);
    seed(&sink, units);
    int r = store_flush(store);
    store = store_free(store);
    dup2(errors, STDERR_FILENO);
    expect(r == 0);
}

void fleet_restrain(Sink *sink, unsigned units)
{
    for (unsigned i = 0; i < units; i++) {
        _cleanup_free_ char *id = xasprintf(FLEET_UNIT, i);

        RECORD(sink, RECORD_HOLD, .id = sink_next_id(sink), .unit = id, .reason = "moving house",
               .until = sink->now.clock + USEC_PER_DAY);
        if (i % 10 == 9)
            RECORD(sink, RECORD_SUPPRESSED, .unit = id, .reason = "moving house");
    }
}

pid_t fleet_start(void)
{
    daemon_pid = spawn("planariad >>daemon.log 2>&1");
    stopwatch_follow(daemon_pid);
    for (; access("run/socket", F_OK) < 0; sleep_ms(5))
        expectf(waitpid(daemon_pid, NULL, WNOHANG) == 0, "%s", read_text("daemon.log"));
    return daemon_pid;
}

void fleet_stop(void)
{
    expectf(finish(daemon_pid, SIGTERM) == 0, "%s", read_text("daemon.log"));
    stopwatch_follow(0);
}

void fleet_erase(void)
{
    must("rm -rf config state run daemon.log");
}

void fleet_run(const char *command)
{
    Run result = run("(%s) >/dev/null 2>errors", command);

    expectf(result.status <= EXIT_UNKNOWN, "exit status %d from: %s\n%.2000s", result.status,
            command, read_text("errors"));
}

void fleet_probe(unsigned rounds)
{
    while (rounds-- > 0)
        fleet_run("planarian probe run --json");
}

void fleet_expect(unsigned units, const char *status)
{
    _cleanup_(json_decrefp) json_t *answer = run_json("planarian status --json");
    const json_t *counts = json_object_get(answer, "counts");

    expectf(json_get_integer(counts, status) == units, "not %u %s, but %s; the first: %s", units,
            status, json_dumps(counts, 0),
            json_dumps(json_array_get(json_object_get(answer, "units"), 0), 0));
}
