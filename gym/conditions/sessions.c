/* gym/conditions/sessions.c: which logins count, and the ready-made graphical-session unit. */
#include "gym/conditions/login.h"

#define DESKTOP "service:graphical-session"

/* The shipped unit with a shorter deadline, beside one that any session makes desired. */
static void start_with_grace(const char *grace)
{
    desk_start(
        must("sed 's/grace: .*/grace: %s/' '%s/data/examples/graphical-session.yaml'; "
             "echo '  service:any: {desired: session, probes: {there: {file: /etc/passwd}}}'",
             grace, gym_source()));
}

static json_t *incident_of(Login login)
{
    return json_find(guest_incidents(), "target", unit_of_session(DESKTOP, login));
}

NSPAWN_SCENARIO(greeter_ssh_and_console_expect_no_desktop)
{
    start_with_grace("100ms");
    eventually(30, guest_status_is("service:any", "inactive"));

    Login greeter = login_seated("bob", "greeter", "wayland");
    Login lock_screen = login_seated("bob", "lock-screen", "wayland");
    Login background = login_seated("bob", "background", "unspecified");
    throughout(1, guest_status_is("service:any", "inactive"));
    expect(!session_seen(greeter) && !session_seen(lock_screen) && !session_seen(background));

    Login remote = login_ssh("alice");
    eventually(30, guest_status_is("service:any", "running"));
    expect(json_is_null(json_object_get(session_seen(remote), "seat")));

    Login console = login_seated("bob", "user", "tty");
    eventually(30, session_seen(console));
    expect_text(json_get_string(session_seen(console), "seat"), "seat0");
    throughout(1, json_array_size(guest_incidents()) == 0);
    expect(guest_status_is(unit_of_session(DESKTOP, remote), "absent"));
    expect(guest_status_is(unit_of_session(DESKTOP, console), "absent"));

    log_out(remote);
    log_out(console);
    eventually(30, guest_status_is("service:any", "inactive"));
}

NSPAWN_SCENARIO(two_graphical_sessions_of_one_user)
{
    start_with_grace("5min");
    Login first = login_graphical("alice"), second = login_graphical("alice");

    /* Each needs a compositor of its own. */
    login_start_sway(first, NULL);
    eventually(30, guest_status_is(unit_of_session(DESKTOP, first), "running"));
    throughout(1, guest_status_is(unit_of_session(DESKTOP, second), "starting"));
    char *sway = login_start_sway(second, NULL);
    eventually(30, guest_status_is(unit_of_session(DESKTOP, second), "running"));

    /* A locked session is as healthy as before, and so is one in the background. */
    nspawn_must(
        "loginctl activate %s && loginctl lock-session %s && "
        "busctl call org.freedesktop.login1 $(busctl call org.freedesktop.login1 "
        "/org/freedesktop/login1 org.freedesktop.login1.Manager GetSession s %s | cut -d'\"' -f2) "
        "org.freedesktop.login1.Session SetLockedHint b true",
        second.id, first.id, first.id);
    expect_text(nspawn_must("loginctl show-session -P LockedHint %s", first.id), "yes");
    throughout(1, guest_status_is(unit_of_session(DESKTOP, first), "running"));
    expect(!json_get_boolean(session_seen(first), "active"));
    expect(json_get_boolean(session_seen(second), "active"));

    log_out(first);
    eventually(30, guest_status_is(unit_of_session(DESKTOP, first), "absent"));
    expect(guest_status_is(unit_of_session(DESKTOP, second), "running"));
    expect(json_array_size(
               json_object_get(nspawn_json("planarian incidents --all --json"), "incidents")) == 0);

    /* A compositor that dies leaves its socket behind. */
    login_must(second, "kill -KILL %s", sway);
    eventually(30, incident_of(second));
    log_out(second);
    eventually(30, json_array_size(guest_incidents()) == 0);
}

NSPAWN_SCENARIO(a_second_user_neither_resets_nor_meets_the_deadline)
{
    start_with_grace("4s");
    Login alice = login_graphical("alice"), bob = login_graphical("bob");

    login_start_sway(bob, NULL);
    eventually(30, guest_status_is(unit_of_session(DESKTOP, bob), "running"));

    /* Bob keeps logging in, more often than the deadline lasts. */
    for (int logins = 0; !incident_of(alice); logins++) {
        expectf(logins < 20, "alice's deadline never came");
        login_graphical("bob");
        sleep_ms(1000);
    }
    expect(guest_status_is(unit_of_session(DESKTOP, alice), "failed"));
    expect(json_get_integer(incident_of(alice), "repairs") == 0);

    login_start_sway(alice, NULL);
    eventually(30, guest_status_is(unit_of_session(DESKTOP, alice), "running"));
}

/* The tick is an hour, so only logind's events can move anything. */
NSPAWN_SCENARIO(logind_is_picked_up_late_and_causes_ticks)
{
    nspawn_write("/etc/planarian/planarian.yaml", "tick: 1h\nbuiltin_units: false\n");
    nspawn_write("/etc/planarian/units.d/any.yaml",
                 "units: {service:any: {desired: session, probes: {there: {file: /etc/passwd}}}}");
    nspawn_boot();
    nspawn_must("systemctl stop systemd-logind && rm -r /run/systemd/sessions && "
                "systemctl start planariad && systemctl start systemd-logind");

    Login alice = login_graphical("alice");
    eventually(30, guest_status_is("service:any", "running"));
    nspawn_must("loginctl terminate-session %s", alice.id);
    eventually(30, guest_status_is("service:any", "inactive"));
}

NSPAWN_SCENARIO(a_hung_compositor_and_an_x_server)
{
    desk_start("units:\n  " DESKTOP ":\n    scope: user\n    desired: graphical-session\n"
               "    probes: {display: {display: any, timeout: 1s}}\n");
    Login wayland = login_graphical("alice"), x11 = login_seated("bob", "user", "x11");
    char *sway = login_start_sway(wayland, NULL);

    eventually(30, guest_status_is(unit_of_session(DESKTOP, wayland), "running"));
    login_must(wayland, "kill -STOP %s", sway);

    /* The X server is a stand-in. One in another session is of no use. */
    login_start(wayland, "gym tool reply_with /tmp/.X11-unix/X0 l refused");
    throughout(1, guest_status_is(unit_of_session(DESKTOP, x11), "starting"));
    login_start(x11, "gym tool reply_with /tmp/.X11-unix/X1 l refused");
    eventually(30, guest_status_is(unit_of_session(DESKTOP, x11), "running"));

    eventually(30, incident_of(wayland));
    expect_text(json_get_string(incident_of(wayland), "kind"), "diagnostic");
    login_must(wayland, "kill -CONT %s", sway);
    eventually(30, guest_status_is(unit_of_session(DESKTOP, wayland), "running"));
}
