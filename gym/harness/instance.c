#include "gym/harness/instance.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

void instance_settings(const char *more)
{
    write_text("config/planarian.yaml",
               "tick: 200ms\nbuiltin_units: false\noverload: 100%%\njournal: {size: 1MiB}\n"
               "notify:\n  - command: [/bin/sh, -c, 'cat >>%s/notices']\n%s\n",
               gym_home(), more ?: "");
}

void instance_manifest(const char *format, ...)
{
    write_text("config/units.d/units.yaml", "%s", FORMAT_ARGUMENTS(format));
}

static bool answers(pid_t daemon)
{
    expectf(waitpid(daemon, NULL, WNOHANG) == 0, "planariad exited");
    return run("planarian status >/dev/null 2>&1").status != 69;
}

pid_t instance_start(void)
{
    if (access("config/planarian.yaml", F_OK) < 0)
        instance_settings(NULL);

    pid_t daemon = spawn("planariad");
    eventually(30, answers(daemon));
    return daemon;
}

void instance_stop(pid_t daemon)
{
    expect(finish(daemon, SIGTERM) == 0);
}

json_t *unit_json(const char *id)
{
    return json_find(json_object_get(run_json("planarian status --json"), "units"), "id", id);
}

const char *unit_status(const char *id)
{
    return json_get_string(unit_json(id), "status") ?: "";
}

const char *unit_verdict(const char *id)
{
    return json_get_string(unit_json(id), "verdict") ?: "";
}

json_t *incident_on(const char *target)
{
    return json_find(json_object_get(run_json("planarian incidents --json"), "incidents"), "target",
                     target);
}

size_t notice_count(const char *event)
{
    return count_text(read_text("notices"),
                      xasprintf("\"event\":\"%s%s", event ?: "", event ? "\"" : ""));
}
