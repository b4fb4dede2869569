/* gym/conditions/login.c: real logind sessions in the container, and what planarian makes of them.
 */
#include "gym/conditions/login.h"

#include <unistd.h>

#include "base/buffer.h"

static unsigned serial;

void desk_start(const char *manifest)
{
    nspawn_write("/etc/planarian/planarian.yaml",
                 "tick: 200ms\nbuiltin_units: false\noverload: 100%%\njournal: {size: 1MiB}\n");
    nspawn_write("/etc/planarian/units.d/desk.yaml", "%s", manifest);
    nspawn_boot();
    nspawn_must("systemctl start planariad.service");
}

/* Runs a script that opens a session with the given leader, and learns the session's id. */
static Login login_open(const char *user, const char *opener)
{
    char *leader = xasprintf("/usr/local/bin/leader-%u", ++serial);
    char *note = xasprintf("/tmp/session-%u", serial);
    Login login = {user, streq(user, "alice") ? 1000 : 1001};

    nspawn_write(leader, "#!/bin/sh\nprintf %%s $XDG_SESSION_ID >%s\nexec sleep 600\n", note);
    nspawn_must("systemd-run --quiet %s %s", opener, leader);
    eventually(60, *(login.id = nspawn_read(note)));
    return login;
}

Login login_seated(const char *user, const char *class, const char *type)
{
    nspawn_write("/etc/pam.d/seat", "auth required pam_permit.so\naccount required pam_permit.so\n"
                                    "session required pam_systemd.so\n");
    return login_open(user, xasprintf("-p User=%s -p PAMName=seat -E XDG_SEAT=seat0 "
                                      "-E XDG_SESSION_CLASS=%s -E XDG_SESSION_TYPE=%s",
                                      user, class, type));
}

Login login_ssh(const char *user)
{
    nspawn_must("test -e /root/key || ssh-keygen -q -t ed25519 -N '' -f /root/key; "
                "install -D -m 644 /root/key.pub ~%s/.ssh/authorized_keys && systemctl start ssh",
                user);
    return login_open(user,
                      xasprintf("ssh -i /root/key -o StrictHostKeyChecking=no -o BatchMode=yes "
                                "%s@127.0.0.1",
                                user));
}

void log_out(Login login)
{
    nspawn_must("loginctl terminate-session %s", login.id);
    eventually(30, !session_seen(login));
}

char *login_command(Login login, const char *format, ...)
{
    char *script = xasprintf("/usr/local/bin/command-%u", ++serial);

    nspawn_write(script, "#!/bin/sh\n%s\n", FORMAT_ARGUMENTS(format));
    return nspawn_command(
        "echo 0 >/sys/fs/cgroup/user.slice/user-%u.slice/session-%s.scope/cgroup.procs && "
        "exec setpriv --reuid %s --regid %s --init-groups env HOME=/home/%s "
        "XDG_RUNTIME_DIR=/run/user/%u %s",
        login.uid, login.id, login.user, login.user, login.user, login.uid, script);
}

char *login_start(Login login, const char *format, ...)
{
    return login_must(login, "%s >>~/log 2>&1 & echo $!", FORMAT_ARGUMENTS(format));
}

char *login_start_sway(Login login, char **ret_display)
{
    char *note = xasprintf("/tmp/display-%u", ++serial), *display;

    nspawn_write(xasprintf("%s.conf", note),
                 "xwayland disable\nswaybg_command -\noutput * resolution 320x200\n"
                 "exec printf %%s $WAYLAND_DISPLAY >%s\n",
                 note);
    char *pid = login_start(login,
                            "WLR_BACKENDS=headless WLR_RENDERER=pixman "
                            "WLR_LIBINPUT_NO_DEVICES=1 sway -c %s.conf",
                            note);
    eventually(60, *(display = nspawn_read(note)));
    if (ret_display)
        *ret_display = display;
    return pid;
}

json_t *session_seen(Login login)
{
    return json_find(json_object_get(nspawn_json("planarian sessions --json"), "sessions"), "id",
                     login.id);
}

bool foreground_is(Login login, const char *signals)
{
    const json_t *seen = json_object_get(session_seen(login), "foreground"), *name;
    Buffer names = {0};
    size_t i;

    json_array_foreach(seen, i, name)
        buffer_printf(&names, "%s%s", i ? " " : "", json_string_value(name));
    return seen && streq(buffer_text(&names), signals);
}

char *unit_of_user(const char *unit, Login login)
{
    return xasprintf("%s@%u", unit, login.uid);
}

char *unit_of_session(const char *unit, Login login)
{
    return xasprintf("%s@%u.%s", unit, login.uid, login.id);
}

bool guest_status_is(const char *unit, const char *status)
{
    json_t *units = json_object_get(nspawn_json("planarian status --json"), "units");

    return units &&
           streq(json_get_string(json_find(units, "id", unit), "status") ?: "absent", status);
}

json_t *guest_incidents(void)
{
    json_t *incidents = json_object_get(nspawn_json("planarian incidents --json"), "incidents");

    expect(json_is_array(incidents));
    return incidents;
}
