/* Every command, from the shell through the socket to the daemon, as the units grow in number. */
#include <fnmatch.h>

#include "cli/commands.h"
#include "gym/bench/fleet.h"
#include "gym/changes/bed.h"

#define ON_TERMINAL(command) "script -qec '" command "' /dev/null"
#define ID_OF(list) "$(planarian " list " --json | grep -o '\"id\":[0-9]*' | cut -d: -f2 | tail -1)"
#define WIDEN "echo 'report: {profile: full}' >>config/planarian.yaml; planarian reload"

typedef struct Trial {
    const char *name;    /* It starts with the command's. */
    const char *command; /* "planarian NAME" if left out. */
    const char *before;  /* Not timed. Its output is left in the file "input". */
    bool when_healthy;   /* Otherwise it would only wait, or be refused. */
} Trial;

/* In an order in which each has something to do. */
static const Trial trials[] = {
    {"acknowledge", "planarian acknowledge $(cat input)",
     "planarian journal show --unit finding --json | grep -om1 '\"incident\":[0-9]*' | cut -d: "
     "-f2"},
    {"status, on a terminal", ON_TERMINAL("planarian status")},
    {"status --all"},
    {"status --json"},
    {"status u00001"},
    {"watch, one frame", "echo q | " ON_TERMINAL("planarian watch")},
    {"explain u00001"},
    {"incidents"},
    {"history"},
    {"graph"},
    {"graph --dot"},
    {"sessions"},
    {"metrics"},
    {"probe run u00001", "planarian probe run service:u00001"},
    {"probe run"},
    {"probe run --manifest", "planarian probe run --manifest config/units.d/0.yaml"},
    {"check"},
    {"reload"},
    {"doctor"},
    {"discover"},
    {"schema"},
    {"import monit", "planarian import monit monitrc"},
    {"import blackbox", "planarian import blackbox blackbox.yml"},
    {"hold u00001"},
    {"release u00001"},
    {"suppress u00002"},
    {"lift u00002"},
    {"repair u00003"},
    {"clear u00003"},
    {"boot-report"},
    {"report"},
    {"report key"},
    {"report verify", "planarian report verify input --key key",
     "planarian report key >key; planarian report"},
    {"approvals", .before = WIDEN},
    {"deny", "planarian deny $(cat input)", "echo " ID_OF("approvals")},
    {"approve", "planarian approve $(cat input)",
     "sed -i s/full/standard/ config/planarian.yaml; planarian reload >&2; echo " ID_OF(
         "approvals")},
    {"generations"},
    {"generations accept", .when_healthy = true},
    {"apply", "planarian apply $PWD/good", .when_healthy = true},
    {"rollback", .when_healthy = true},
    {"gc"},
    {"admit"},
    {"resolve", "planarian resolve $(cat input) --manual-repaired",
     "planarian apply $PWD/ruinous >&2; echo " ID_OF("transactions"), .when_healthy = true},
    {"transactions"},
    {"desired accept", "planarian desired accept input --sequence 1",
     "sed s/service:u/service:v/ config/units.d/0.yaml; rm config/units.d/0.yaml"},
    {"journal show"},
    {"journal verify"},
    {"journal kinds"},
    {"journal init"},
    {"journal recover"},
    {"journal compact"},
};

static void expect_every_command(void)
{
#define AS_NAME(name) #name,
    static const char *const names[] = {COMMANDS(AS_NAME)};

    for (size_t i = 0; i < ELEMENTSOF(names); i++) {
        char *pattern = xstrdup(names[i]);
        bool found = false;

        for (char *gap; (gap = strchr(pattern, '_'));)
            *gap = '?';
        for (size_t j = 0; j < ELEMENTSOF(trials); j++)
            found |= fnmatch(xasprintf("%s*", pattern), trials[j].name, 0) == 0;
        expectf(found, "the command %s is not timed", names[i]);
    }
}

static void write_imports(unsigned units)
{
    Buffer monit = {0}, modules = {0}, jobs = {0};

    for (unsigned i = 0; i < units; i++) {
        buffer_printf(&monit,
                      "check host h%u address h%u.test\n depends on h%u\n"
                      " if failed port 80 protocol http then alert\n",
                      i + 1, i, i);
        buffer_printf(&modules, "  m%u: {prober: http, timeout: 5s}\n", i);
        buffer_printf(&jobs, "      - {targets: ['http://h%u.test/'], labels: {module: m%u}}\n", i,
                      i);
    }
    write_text("monitrc", "%s", monit.data);
    write_text("blackbox.yml", "modules:\n%s", modules.data);
    write_text("prometheus.yml",
               "scrape_configs:\n  - job_name: all\n    metrics_path: /probe\n"
               "    static_configs:\n%s",
               jobs.data);
}

static void raise_finding(Sink *sink, unsigned units)
{
    sink_raise(sink, INCIDENT_INTEGRITY, "finding", "It was not declared.");
}

static void time_commands(unsigned units, const char *column, bool healthy)
{
    make_generation("base", 200, "test ! -e ruined");
    make_generation("good", 200, NULL);
    make_generation("ruinous", 200, "touch ruined; false");
    must("rm -f ruined");
    write_imports(units);
    fleet_configure((Fleet){
        units, .keys = "repair: [{command: [/bin/true]}]",
        .settings = xasprintf("generations: {backend: directory, baseline: %s, settle: 100ms}",
                              generation_path("base"))});
    fleet_seed_journal(raise_finding, units);
    if (!healthy)
        fleet_seed_journal(fleet_restrain, units);

    fleet_set_health(true);
    TIME(fleet_start());
    fleet_set_health(healthy);
    TIME(fleet_probe(healthy ? 0 : 2));

    for (const Trial *trial = trials; trial < trials + ELEMENTSOF(trials); trial++) {
        const char *command = trial->command ?: xasprintf("planarian %s", trial->name);

        if (trial->when_healthy && !healthy)
            continue;
        if (trial->before)
            TIME(fleet_run(xasprintf("(%s) >input", trial->before)));
        sheet_put(trial->name, column, TIME(fleet_run(command)));
    }
    sheet_put("planariad stops", column, TIME(fleet_stop()));
    fleet_erase();
}

FLEET_BENCH(every_command)
{
    expect_every_command();
    for (const FleetSize *size = fleet_sizes; size->name; size++)
        time_commands(size->units, size->name, true);
    time_commands(10000, "10,000 failed and held", false);
    sheet_print("CPU in ms, by units");
}
