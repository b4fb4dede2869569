/* planarian admit: holds a trial boot until the daemon has judged it. It outwaits a daemon that
 * is missing or restarting, since systemd ends a trial that takes too long. */
#include <systemd/sd-bus.h>
#include <unistd.h>

#include "base/log.h"
#include "base/strv.h"
#include "cli/client.h"
#include "cli/render.h"

#define MANAGER "org.freedesktop.systemd1"
#define POLL_INTERVAL (500 * USEC_PER_MSEC)

static int add_waiting_jobs(sd_bus *bus, const char *job, char ***jobs, json_t *units)
{
    _cleanup_(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    const char *unit, *waiting;

    int r = sd_bus_call_method(bus, MANAGER, job, MANAGER ".Job", "GetAfter", NULL, &reply, "");
    if (r >= 0)
        r = sd_bus_message_enter_container(reply, 'a', "(usssoo)");
    while (r >= 0 && (r = sd_bus_message_read(reply, "(usssoo)", NULL, &unit, NULL, NULL, &waiting,
                                              NULL)) > 0)
        if (!strv_contains(*jobs, waiting)) {
            strv_add(jobs, waiting);
            json_array_append_new(units, json_text(unit));
        }
    return r;
}

/* The units that wait for the admission, directly or not, and so can have no say in it. */
static int find_later_units(json_t *units)
{
    _cleanup_(sd_bus_flush_close_unrefp) sd_bus *bus = NULL;
    _cleanup_(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    _cleanup_strv_ char **jobs = NULL;
    const char *job;
    uint32_t id = 0;

    int r = sd_bus_open_system(&bus);
    if (r >= 0)
        r = sd_bus_get_property(bus, MANAGER,
                                "/org/freedesktop/systemd1/unit/planarian_2dadmission_2eservice",
                                MANAGER ".Unit", "Job", NULL, &reply, "(uo)");
    if (r >= 0)
        r = sd_bus_message_read(reply, "(uo)", &id, &job);
    if (r < 0 || id == 0)
        return r;

    strv_add(&jobs, job);
    for (size_t i = 0; r >= 0 && jobs[i]; i++)
        r = add_waiting_jobs(bus, jobs[i], &jobs, units);
    return r;
}

static ExitStatus run(const Invocation *invocation)
{
    _cleanup_(json_decrefp) json_t *later = json_array();

    if (geteuid() != 0)
        return command_fail(invocation, EXIT_DENIED, "only root admits a boot");
    int r = find_later_units(later);
    if (r < 0)
        log_warning_errno(r, "cannot ask systemd which units start after the admission");

    for (;; usleep(POLL_INTERVAL)) {
        _cleanup_(json_decrefp) json_t *reply = NULL;

        client_try(invocation, "admission", json_pack("{sO}", "later", later), &reply);
        const char *verdict = json_get_string(reply, "verdict");
        if (!verdict || streq(verdict, "pending"))
            continue;

        if (invocation->json)
            render_json(reply);
        else
            render_line(style_of(verdict), "%s: %s", verdict,
                        json_get_string(reply, "detail") ?: "");
        return streq(verdict, "rejected") ? EXIT_FAILED : EXIT_OK;
    }
}

const Command command_admit = {
    .name = "admit",
    .summary = "Wait for the verdict on a trial boot; planarian-admission.service runs this",
    .group = GROUP_INTERNAL,
    .run = run,
};
