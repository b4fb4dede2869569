#include "gym/repair/bed.h"

#include "base/strv.h"

void service_write(const char *name, const char *sections)
{
    nspawn_write(xasprintf("/etc/systemd/system/%s.service", name), "%s\n", sections);
}

void web_service_write(const char *name, unsigned port, const char *lines)
{
    service_write(name,
                  xasprintf("[Service]\n"
                            "ExecStartPre=sh -c 'echo >>/run/%%N.starts; rm -f /run/%%N.health'\n"
                            "ExecStart=gym tool serve health %u /run/%%N.health\n"
                            "%s",
                            port, lines));
}

size_t starts_of(const char *name)
{
    return strlen(nspawn_read(xasprintf("/run/%s.starts", name)));
}

void bed_configure(const char *settings, const char *units)
{
    nspawn_write("/etc/planarian/planarian.yaml",
                 "tick: 200ms\n"
                 "builtin_units: false\n"
                 "journal: {size: 256KiB}\n"
                 "notify: [{command: [sh, -c, 'echo \"$(tr -d \"\\n\")\" >>/run/notices']}]\n"
                 "%s\n",
                 settings);
    nspawn_write("/etc/planarian/units.d/gym.yaml", "units:\n%s", units);
}

void bed_set_pressure(unsigned percent)
{
    nspawn_write("/proc/pressure/cpu", "some avg10=%u.00 avg60=0.00 avg300=0.00 total=0\n",
                 percent);
}

void bed_boot(void)
{
    nspawn_boot();
    /* Other scenarios load this machine, which would rightly hold back a repair. */
    nspawn_must("mount -t tmpfs -o mode=755 tmpfs /proc/pressure");
    bed_set_pressure(0);
    write_text("bin/planarian", "#!/bin/sh\nexec %s\" $*\"\n", nspawn_command("planarian"));
    setenv("PATH", xasprintf("%s/bin:%s", gym_home(), getenv("PATH")), true);
}

void bed_start(const char *services, const char *settings, const char *units)
{
    bed_configure(settings, units);
    bed_boot();
    nspawn_must("systemctl start basic.target %s && systemctl start planariad", services);
}

void bed_crash_daemon(void)
{
    nspawn_must("systemctl kill --kill-whom=main -s KILL planariad");
    eventually(30, nspawn_run("planarian status 2>&1").status != 69);
}

static json_int_t ticks(void)
{
    return json_get_integer(nspawn_json("planarian status --json"), "ticks");
}

void bed_await_ticks(unsigned n)
{
    json_int_t wanted = ticks() + n;

    /* Events tick too, and sooner. */
    sleep_ms(n * 200);
    eventually(30, ticks() >= wanted);
}

json_t *bed_incidents(void)
{
    return json_object_get(nspawn_json("planarian incidents --json"), "incidents");
}

size_t bed_notices(const char *event, const char *target)
{
    size_t n = 0;

    STRV_FOREACH(line, strv_split(nspawn_read("/run/notices"), "\n")) {
        json_t *notice = json_loads(*line, 0, NULL);

        n += (!event || streq(json_get_string(notice, "event"), event)) &&
             (!target || streq(json_get_string(notice, "target"), target));
    }
    return n;
}
