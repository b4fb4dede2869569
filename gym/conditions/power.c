/* gym/conditions/power.c: UPower and sleep, as far as a container can show them. */
#include "gym/conditions/login.h"

/* The real upowerd finds no battery here, so a stand-in plays the one that does. */
NSPAWN_SCENARIO(upower_is_followed_and_never_started)
{
    desk_start("units: {service:indexer: {desired: on-ac, probes: {there: {file: /etc/passwd}}}}");
    eventually(30, guest_status_is("service:indexer", "running"));
    expect(nspawn_run("systemctl is-active upower").status != 0);

    const char *unplug = "systemd-run --quiet --unit battery "
                         "-E DBUS_SESSION_BUS_ADDRESS=unix:path=/run/dbus/system_bus_socket "
                         "gym tool say_yes org.freedesktop.UPower /org/freedesktop/UPower "
                         "org.freedesktop.UPower OnBattery";
    nspawn_must("%s", unplug);
    eventually(30, guest_status_is("service:indexer", "inactive"));
    expect_contains(nspawn_must("planarian sessions"), "battery");

    nspawn_must("systemctl stop battery && systemctl start upower");
    eventually(30, guest_status_is("service:indexer", "running"));
    throughout(1, guest_status_is("service:indexer", "running"));

    nspawn_must("systemctl stop upower dbus.socket dbus && systemctl start dbus && %s", unplug);
    eventually(30, guest_status_is("service:indexer", "inactive"));
}

static bool is_repaired(void)
{
    return nspawn_run("test -e /run/ready").status == 0;
}

NSPAWN_SCENARIO(nothing_is_repaired_on_the_way_to_sleep)
{
    desk_start("units:\n  service:app:\n    grace: 500ms\n    probes: {ready: {file: /run/ready}}\n"
               "    repair: [{command: [touch, /run/ready]}]\n");
    nspawn_must("touch /run/ready && systemctl mask --now --quiet systemd-logind");
    eventually(30, guest_status_is("service:app", "running"));

    /* Only logind is believed. */
    nspawn_must("for name in $(busctl list --unique | awk '$3 == \"planariad\" {print $1}'); do "
                "setpriv --reuid alice busctl emit --destination $name /org/freedesktop/login1 "
                "org.freedesktop.login1.Manager PrepareForSleep b true && sent=yes; done; "
                "test -n \"$sent\" && rm /run/ready");
    eventually(30, is_repaired() && guest_status_is("service:app", "running"));

    nspawn_must("gym tool announce_sleep true && rm /run/ready");
    throughout(2, !is_repaired());
    nspawn_must("gym tool announce_sleep false");
    eventually(30, is_repaired());
}

static const char *state_of_change(void)
{
    json_t *list = json_object_get(nspawn_json("planarian transactions --json"), "transactions");

    return json_get_string(json_array_get(list, 0), "state");
}

NSPAWN_SCENARIO(a_change_is_checked_afresh_after_a_sleep)
{
    nspawn_write("/gen/activate", "#!/bin/sh\ngym tool announce_sleep true\n");
    desk_start("units: {service:app: {probes: {ready: {file: /run/ready}}}}");
    nspawn_must("touch /run/ready && systemctl mask --now --quiet systemd-logind && "
                "echo 'generations: {backend: directory, settle: 4s}' "
                ">>/etc/planarian/planarian.yaml && planarian reload");
    eventually(30, guest_status_is("service:app", "running"));

    nspawn_must("planarian apply --no-wait /gen");
    eventually(30, streq(state_of_change(), "Checking"));
    nspawn_must("rm /run/ready");
    throughout(5, streq(state_of_change(), "Checking"));

    /* The service comes back only after the machine has. */
    nspawn_must("gym tool announce_sleep false && sleep 0.2 && touch /run/ready");
    eventually(30, streq(state_of_change(), "Committed"));
}
