/* What it costs when everything happens at once, in graphs of every shape. */
#include <signal.h>

#include "gym/bench/fleet.h"
#include "gym/bench/meter.h"

#define PUT(size, shape, event, ...) \
    sheet_put(xasprintf("%s: %s", shape, event), (size)->name, TIME(__VA_ARGS__))

static void start(const FleetSize *size, const char *name, Fleet fleet)
{
    fleet_set_health(true);
    fleet_configure(fleet);
    PUT(size, name, "start", fleet_start());
}

static void stop(void)
{
    fleet_stop();
    fleet_erase();
}

static void time_shape(const FleetSize *size, const char *name, Shape shape)
{
    Fleet fleet = {size->units, shape};

    start(size, name, fleet);
    fleet_expect(size->units, "running");
    PUT(size, name, "all fail", fleet_set_health(false), fleet_probe(2));
    fleet_expect(size->units, "failed");
    PUT(size, name, "graph", fleet_run("planarian graph"));
    PUT(size, name, "all heal", fleet_set_health(true), fleet_probe(1));
    fleet_expect(size->units, "running");

    fleet.probe = "file: /";
    fleet_configure(fleet);
    PUT(size, name, "reload, all changed", fleet_run("planarian reload"));
    stop();
}

FLEET_BENCH(shapes)
{
    for (const FleetSize *size = fleet_sizes; size->name; size++) {
        time_shape(size, "no edges", SHAPE_FLAT);
        time_shape(size, "one chain", SHAPE_CHAIN);
        time_shape(size, "all require one", SHAPE_FAN_IN);
        time_shape(size, "one requires all", SHAPE_FAN_OUT);
        time_shape(size, "dense layers", SHAPE_LAYERS);
    }
    sheet_print("CPU in ms, by units");
}

/* A death needs no second result, so the cause moves down the chain as the results come in. */
static void time_death(const FleetSize *size)
{
    pid_t process = spawn("sleep 1000");

    write_text("pid", "%d\n", process);
    start(size, "a chain on one process",
          (Fleet){size->units, SHAPE_CHAIN, .probe = xasprintf("process: %s/pid", gym_home())});
    PUT(size, "a chain on one process", "it dies", finish(process, SIGKILL));
    fleet_expect(size->units, "failed");
    stop();
}

static void time_ticks(const FleetSize *size, const char *name, Fleet fleet)
{
    static const char ask[] = "planarian status --json service:u00000";

    fleet.tick = "200ms";
    fleet_configure(fleet);
    fleet_run("planarian reload");
    sleep_ms(size->units / 20); /* For the report that follows. */
    json_int_t before = json_get_integer(run_json(ask), "ticks");

    stopwatch_start();
    sleep_ms(1000);
    Timing timing = stopwatch_stop_now();
    timing.cpu /= MAX(json_get_integer(run_json(ask), "ticks") - before, 1);
    sheet_put(xasprintf("%s: a tick", name), size->name, timing);
}

#define REPAIRABLE "repair: [{command: [/bin/true]}]"

static void hold_until_soon(Sink *sink, unsigned units)
{
    for (unsigned i = 0; i < units; i++)
        RECORD(sink, RECORD_HOLD, .id = sink_next_id(sink), .unit = xasprintf(FLEET_UNIT, i),
               .until = sink->now.clock + 1);
}

static void time_holds(const FleetSize *size)
{
    Fleet fleet = {size->units, .keys = REPAIRABLE};

    fleet_seed_journal(fleet_restrain, size->units);
    start(size, "all held", fleet);
    PUT(size, "all held", "all fail", fleet_set_health(false), fleet_probe(2));
    time_ticks(size, "all held", fleet);
    fleet_stop();

    fleet_seed_journal(hold_until_soon, size->units);
    start(size, "all holds have run out", fleet);
    stop();
}

/* Each window is open all week, in a time zone of its own choosing, and names that many units. */
static char *windows(unsigned units, unsigned each)
{
    Buffer text = {0};

    buffer_printf(&text, "maintenance:");
    for (unsigned i = 0; i < units; i++)
        buffer_printf(&text, "%s" FLEET_UNIT "%s",
                      i % each == 0 ? "\n  - {start: '00:00', duration: 7d, time_zone: "
                                      "Europe/Berlin, units: ["
                                    : "",
                      i, i % each == each - 1 || i == units - 1 ? "]}" : ", ");
    return buffer_take(&text);
}

static void time_windows(const FleetSize *size)
{
    Fleet fleet = {size->units, .keys = REPAIRABLE, .settings = windows(size->units, 1000)};

    start(size, "windows of 1,000 units", fleet);
    PUT(size, "windows of 1,000 units", "all fail", fleet_set_health(false), fleet_probe(2));
    time_ticks(size, "windows of 1,000 units", fleet);
    fleet.settings = windows(size->units, 10);
    time_ticks(size, "windows of 10 units", fleet);

    fleet.settings = NULL;
    fleet_configure(fleet);
    PUT(size, "the windows end", "all incidents, first repairs", fleet_run("planarian reload"));
    stop();
}

static void time_devices(const FleetSize *size)
{
    Fleet fleet = {size->units, .keys = "desired: {device: {subsystem: mem}}"};

    start(size, "all need a device", fleet);
    time_ticks(size, "all need a device", fleet);
    stop();
}

static void time_files(const FleetSize *size)
{
    start(size, "a manifest for each unit", (Fleet){size->units, .file_each = true});
    stop();
}

static void time_probes_of_one_unit(const FleetSize *size)
{
    Buffer probes = {0};

    fleet_set_health(true);
    fleet_configure((Fleet){0});
    for (unsigned i = 0; i < size->units; i++)
        buffer_printf(&probes, "      p%u: {file: %s/healthy, per: 1h}\n", i, gym_home());
    write_text("config/units.d/0.yaml", "units:\n  service:one:\n    probes:\n%s", probes.data);
    PUT(size, "all probes in one unit", "start", fleet_start());
    PUT(size, "all probes in one unit", "all fail", fleet_set_health(false), fleet_probe(2));
    stop();
}

FLEET_BENCH(crowds)
{
    for (const FleetSize *size = fleet_sizes; size->name; size++) {
        time_death(size);
        time_holds(size);
        time_windows(size);
        time_devices(size);
        time_files(size);
        time_probes_of_one_unit(size);
    }
    sheet_print("CPU in ms, by units");
}
