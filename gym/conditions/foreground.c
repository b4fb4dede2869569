/* gym/conditions/foreground.c: each foreground signal, on and off, and what the foreground defers.
 */
#include "gym/conditions/login.h"

#define NO_UNITS "units: {}\n"
#define GAMEMODE                                                                       \
    "busctl --user call com.feralinteractive.GameMode /com/feralinteractive/GameMode " \
    "com.feralinteractive.GameMode"

/* The signal is on while the process lives. */
static void expect_signal_from(Login login, const char *pid, const char *signal)
{
    eventually(30, foreground_is(login, signal));
    login_must(login, "kill %s", pid);
    eventually(30, foreground_is(login, ""));
}

static void await_name(Login login, const char *name)
{
    eventually(30, login_run(login, "busctl --user status %s 2>&1", name).status == 0);
}

static char *reader_pid(Login login)
{
    return nspawn_run("pgrep -u %u -f 'planarian-prober session %s$' | tr -d '\\n'", login.uid,
                      login.id)
        .out;
}

NSPAWN_SCENARIO(sway_shows_a_fullscreen_inhibitor)
{
    char *display;

    desk_start(NO_UNITS);
    Login first = login_graphical("alice"), second = login_graphical("alice");
    char *sway = login_start_sway(first, &display);
    char *window = xasprintf("gym tool window /run/user/1000/%s", display);
    char *swaymsg = xasprintf("swaymsg -s /run/user/1000/sway-ipc.1000.%s.sock", sway);

    /* Half of it is not enough. */
    char *idle = login_start(first, "%s fullscreen", window);
    eventually(30, login_run(first, "%s '[pid=%s] nop'", swaymsg, idle).status == 0);
    throughout(1, foreground_is(first, ""));
    login_must(first, "kill %s", idle);

    char *player = login_start(first, "%s inhibit", window);
    eventually(30, strstr(login_must(first, "%s -t get_tree", swaymsg), "\"inhibit_idle\": true"));
    throughout(1, foreground_is(first, ""));

    login_must(first, "%s fullscreen enable", swaymsg);
    eventually(30, foreground_is(first, "fullscreen-inhibitor"));
    expect(foreground_is(second, ""));

    /* A compositor that stalls has not said that the film is over. */
    login_must(first, "kill -STOP %s", sway);
    throughout(3, foreground_is(first, "fullscreen-inhibitor"));
    login_must(first, "kill -CONT %s", sway);

    login_must(first, "%s workspace 2", swaymsg);
    eventually(30, foreground_is(first, ""));
    login_must(first, "%s workspace 1", swaymsg);
    expect_signal_from(first, player, "fullscreen-inhibitor");
}

NSPAWN_SCENARIO(dunst_and_mako_show_do_not_disturb)
{
    char *display;

    desk_start(NO_UNITS);
    Login alice = login_graphical("alice"), bob = login_ssh("bob");
    login_start_sway(alice, &display);

    char *dunst = login_start(alice, "WAYLAND_DISPLAY=%s dunst", display);
    await_name(alice, "org.freedesktop.Notifications");
    expect(foreground_is(alice, ""));
    login_must(alice, "dunstctl set-paused true");
    eventually(30, foreground_is(alice, "do-not-disturb"));
    expect_contains(login_must(alice, "planarian sessions"), "do-not-disturb");
    expect(!strstr(login_must(bob, "planarian sessions --json"), "do-not-disturb"));
    login_must(alice, "dunstctl set-paused false");
    eventually(30, foreground_is(alice, ""));
    login_must(alice, "dunstctl set-paused true");
    expect_signal_from(alice, dunst, "do-not-disturb");

    login_start(alice, "WAYLAND_DISPLAY=%s mako", display);
    await_name(alice, "org.freedesktop.Notifications");
    const char *set_mode = "busctl --user call org.freedesktop.Notifications /fr/emersion/Mako "
                           "fr.emersion.Mako SetMode s";
    login_must(alice, "%s do-not-disturb", set_mode);
    eventually(30, foreground_is(alice, "do-not-disturb"));
    login_must(alice, "%s default", set_mode);
    eventually(30, foreground_is(alice, ""));
}

NSPAWN_SCENARIO(asking_starts_nothing_and_the_reader_is_distrusted)
{
    desk_start(NO_UNITS);
    Login alice = login_graphical("alice"), bob = login_ssh("bob");
    char *reader;

    eventually(30, *(reader = reader_pid(alice)));
    expect_text(reader_pid(bob), "");
    expect_contains(nspawn_read(xasprintf("/proc/%s/status", reader)), "CapBnd:\t0000000000000000");

    /* Neither the bus, nor what the bus could start. */
    throughout(1, login_run(alice, "systemctl --user is-active dbus.service").status != 0);
    expect_contains(login_must(alice, "busctl --user --activatable"), "GameMode");
    throughout(1, nspawn_run("pgrep 'gamemoded|dunst|mako|dconf|upowerd'").status == 1);

    login_must(alice, GAMEMODE " RegisterGame i %s", login_start(alice, "sleep 600"));
    eventually(30, foreground_is(alice, "gamemode"));

    /* Its user can stop it, but its last word does not stand, and it is replaced. */
    login_must(alice, "kill -STOP %s", reader);
    eventually(60, !streq(reader_pid(alice), reader) && *reader_pid(alice));
    eventually(30, foreground_is(alice, "gamemode"));

    nspawn_must("systemctl stop planariad");
    expect_text(nspawn_must("systemctl show -P Result planariad"), "success");
    expect_text(reader_pid(alice), "");
    nspawn_must("systemctl start planariad");
    eventually(30, *reader_pid(alice));
    log_out(alice);
    eventually(30, !*reader_pid(alice));
}

NSPAWN_SCENARIO(a_game_defers_a_disruptive_repair_and_a_routine_collection)
{
    nspawn_write("/etc/systemd/system/audio.service",
                 "[Service]\nExecStartPre=touch /run/audio\nExecStart=sleep 600\n"
                 "[Install]\nWantedBy=multi-user.target\n");
    nspawn_write("/etc/systemd/system/multi-user.target.d/audio.conf",
                 "[Unit]\nWants=audio.service\n");
    desk_start("units:\n  service:audio:\n    systemd: audio.service\n    disruptive: true\n"
               "    probes: {ready: {file: /run/audio}}\n"
               "  device:fs-root: {probes: {space: {filesystem: /mnt, min_free: 1}}}\n");
    nspawn_must("mount -t tmpfs -o size=64k none /mnt && echo 'gc: {command: rm /mnt/garbage}' "
                ">>/etc/planarian/planarian.yaml && planarian reload");
    Login alice = login_graphical("alice");
    char *game = login_start(alice, "sleep 600");

    nspawn_must("loginctl activate %s", alice.id);
    eventually(30, guest_status_is("service:audio", "running"));
    login_must(alice, GAMEMODE " RegisterGame i %s", game);
    eventually(30, foreground_is(alice, "gamemode"));

    nspawn_run("rm /run/audio; cat /dev/zero >/mnt/garbage");
    eventually(30, strstr(nspawn_run("planarian explain service:audio").out, "foreground") &&
                       strstr(nspawn_run("planarian explain device:fs-root").out, "foreground"));
    throughout(1, guest_status_is("service:audio", "degraded") &&
                      guest_status_is("device:fs-root", "failed"));

    login_must(alice, GAMEMODE " UnregisterGame i %s", game);
    eventually(30, foreground_is(alice, ""));
    eventually(30, guest_status_is("service:audio", "running") &&
                       guest_status_is("device:fs-root", "running"));
}

/* None of these desktops runs in the bed: each is a stand-in for what its source says it offers.
 * GNOME's setting, gsettings and dconf are real. */
NSPAWN_SCENARIO(stand_ins_for_other_desktops)
{
    static const char *const rows[][2] = {
        {"reply_with /run/user/1000/gamescope-0 '' ''", "gamescope"},
        {"reply_with /run/user/1000/hypr/v1/.socket.sock j/clients "
         "'[{\"fullscreen\": 2, \"inhibitingIdle\": true}]'",
         "fullscreen-inhibitor"},
        {"say_yes org.gnome.SessionManager /org/gnome/SessionManager org.gnome.SessionManager "
         "IsInhibited 8",
         "fullscreen-inhibitor"},
        {"say_yes org.kde.Solid.PowerManagement /org/kde/Solid/PowerManagement/PolicyAgent "
         "org.kde.Solid.PowerManagement.PolicyAgent HasInhibition 4",
         "fullscreen-inhibitor"},
        {"say_yes org.freedesktop.Notifications /org/freedesktop/Notifications "
         "org.freedesktop.Notifications Inhibited",
         "do-not-disturb"},
        {"say_yes org.erikreider.swaync.cc /org/erikreider/swaync/cc org.erikreider.swaync.cc "
         "GetDnd",
         "do-not-disturb"},
    };
    const char *show_banners = "gsettings set org.gnome.desktop.notifications show-banners";

    desk_start(NO_UNITS);
    Login alice = login_graphical("alice");
    login_must(alice, "mkdir -p /run/user/1000/hypr/v1");
    for (size_t i = 0; i < ELEMENTSOF(rows); i++)
        expect_signal_from(alice, login_start(alice, "gym tool %s", rows[i][0]), rows[i][1]);

    char *shell = login_start(alice, "gym tool say_yes org.gnome.Shell / org.gnome.Shell Nothing");
    login_must(alice, "%s false", show_banners);
    eventually(30, foreground_is(alice, "do-not-disturb"));
    login_must(alice, "%s true", show_banners);
    eventually(30, foreground_is(alice, ""));
    login_must(alice, "%s false", show_banners);
    expect_signal_from(alice, shell, "do-not-disturb");
}
