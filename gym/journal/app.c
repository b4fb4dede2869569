#include "gym/journal/app.h"

pid_t start_app(const char *repair)
{
    write_text("up", "%s", "");
    instance_manifest("units:\n"
                      "  service:app:\n"
                      "    probes: {up: {file: %1$s/up, fail_after: 1}}\n"
                      "    repair: [{command: [/bin/sh, -c, 'cd %1$s; echo >>repairs; %2$s']}]\n"
                      "    budget: {repairs: 2, window: 1h}\n"
                      "    grace: 200ms\n"
                      "  service:other: {probes: {up: {file: /}}}\n",
                      gym_home(), repair);

    pid_t daemon = instance_start();
    await_status("service:app", "running");
    return daemon;
}

size_t repairs(void)
{
    return count_text(read_text("repairs"), "\n");
}

const char *machine(const char *key)
{
    return json_get_string(run_json("planarian status --json"), key) ?: "";
}
