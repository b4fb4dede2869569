/* gym/conditions/users.c: units that belong to a user, and who may do what to them. */
#include "gym/conditions/login.h"

#define AGENT "service:agent"

static void start_with_agent(const char *more)
{
    nspawn_write("/etc/systemd/user/agent.service",
                 "[Service]\nExecStartPre=touch %%t/agent\nExecStart=sleep 600\n");
    nspawn_write("/etc/systemd/user/default.target.d/agent.conf", "[Unit]\nWants=agent.service\n");
    desk_start(xasprintf("units:\n  " AGENT ":\n    scope: user\n    desired: session\n"
                         "    systemd: agent.service\n%s",
                         more));
}

static char *agent_pid(Login login)
{
    return login_must(login, "systemctl --user show -P MainPID agent.service");
}

NSPAWN_SCENARIO(a_user_unit_is_repaired_by_its_manager_while_any_session_lasts)
{
    start_with_agent("");
    Login seated = login_graphical("alice"), remote = login_ssh("alice"), bob = login_ssh("bob");
    char *unit = unit_of_user(AGENT, remote);

    eventually(30, guest_status_is(unit, "running") &&
                       guest_status_is(unit_of_user(AGENT, bob), "running"));
    char *before = agent_pid(remote), *bobs = agent_pid(bob);

    log_out(seated);
    throughout(1, guest_status_is(unit, "running"));
    expect_text(agent_pid(remote), before);

    login_must(remote, "kill -KILL %s", before);
    eventually(30, !streq(agent_pid(remote), before) && !streq(agent_pid(remote), "0"));
    eventually(30, guest_status_is(unit, "running"));
    expect(json_get_integer(json_find(guest_incidents(), "target", unit), "repairs") == 1);
    expect_text(agent_pid(bob), bobs);

    log_out(bob);
    eventually(30, guest_status_is(unit_of_user(AGENT, bob), "absent"));
    expect(!json_find(guest_incidents(), "target", unit_of_user(AGENT, bob)));
}

static const char *outcome(const char *unit, const char *probe)
{
    json_t *answer = nspawn_json("planarian probe run --json %s/%s", unit, probe);

    return json_get_string(json_array_get(json_object_get(answer, "results"), 0), "outcome");
}

NSPAWN_SCENARIO(a_users_probes_and_repairs_have_that_users_rights)
{
    desk_start("units:\n"
               "  service:files:\n    scope: user\n    desired: session\n    probes:\n"
               "      alices: {file: /srv/alice, expect: hers, role: diagnostic}\n"
               "      roots: {file: /etc/shadow, expect: root, role: diagnostic}\n"
               "      bus: {dbus: org.freedesktop.systemd1, bus: session, role: diagnostic}\n"
               "      mine: {command: 'test -e $XDG_RUNTIME_DIR/mine'}\n"
               "    repair: [{command: [/bin/sh, -c, 'id -un >$XDG_RUNTIME_DIR/mine']}]\n");
    nspawn_must("umask 077 && echo hers >/srv/alice && chown alice /srv/alice");
    Login alice = login_ssh("alice"), bob = login_ssh("bob");
    char *hers = unit_of_user("service:files", alice), *his = unit_of_user("service:files", bob);

    login_must(alice, "touch $XDG_RUNTIME_DIR/mine");
    eventually(30, guest_status_is(hers, "running") && guest_status_is(his, "starting"));
    eventually(30, streq(outcome(hers, "bus"), "pass"));
    expect_text(outcome(hers, "alices"), "pass");
    expect_text(outcome(his, "alices"), "error");
    expect_text(outcome(hers, "roots"), "error");

    login_must(alice, "rm $XDG_RUNTIME_DIR/mine");
    eventually(30, streq(nspawn_read("/run/user/1000/mine"), "alice\n"));
}

/* The last record of that kind. */
static json_t *journaled(const char *kind)
{
    return nspawn_json("planarian journal show --json | grep '\"%s\"' | tail -1", kind);
}

NSPAWN_SCENARIO(a_user_overrides_their_own_unit_and_is_named_for_it)
{
    start_with_agent("  service:machine: {probes: {there: {file: /etc/passwd}}}\n");
    Login alice = login_graphical("alice"), bob = login_ssh("bob");
    char *hers = unit_of_user(AGENT, alice), *his = unit_of_user(AGENT, bob);

    nspawn_must("loginctl activate %s", alice.id);
    eventually(30, guest_status_is(hers, "running") && guest_status_is(his, "running"));
    expect(login_run(alice, "planarian suppress %s", his).status == 77);
    expect(login_run(alice, "planarian suppress service:machine").status == 77);
    expect(login_run(alice, "planarian hold").status == 77);

    login_must(alice, "planarian suppress %s", hers);
    eventually(30, guest_status_is(hers, "suppressed") && streq(agent_pid(alice), "0"));
    expect(guest_status_is(his, "running"));
    json_t *record = journaled("StopAndSuppress");
    expect(json_get_integer(record, "uid") == alice.uid && json_get_boolean(record, "active"));
    expect_text(json_get_string(record, "session"), alice.id);
    expect_text(json_get_string(record, "seat"), "seat0");

    expect(login_run(bob, "planarian lift %s", hers).status == 77);
    login_must(alice, "planarian lift %s", hers);
    eventually(30, guest_status_is(hers, "running"));

    /* The group makes an administrator, but not a local one. */
    nspawn_must("usermod -aG planarian-admin bob");
    login_must(bob, "planarian hold %s", hers);
    record = journaled("Hold");
    expect(json_get_integer(record, "uid") == bob.uid && !json_get_string(record, "seat"));
    expect_text(json_get_string(record, "session"), bob.id);
}

NSPAWN_SCENARIO(no_user_can_fill_the_journal)
{
    start_with_agent("");
    Login alice = login_ssh("alice"), bob = login_ssh("bob");
    char *hers = unit_of_user(AGENT, alice), *his = unit_of_user(AGENT, bob);

    eventually(30, guest_status_is(hers, "running") && guest_status_is(his, "running"));
    Run flood =
        login_run(alice, "for i in $(seq 40); do planarian suppress %s || exit; done", hers);
    expect(flood.status == 77);
    expect_contains(flood.err, "Too many changes");
    login_must(bob, "planarian suppress %s", his);
    nspawn_must("planarian lift %s", hers);
}

NSPAWN_SCENARIO(a_peer_that_has_exited_has_no_session)
{
    start_with_agent("");
    Login alice = login_graphical("alice");
    char *unit = unit_of_user(AGENT, alice);

    eventually(30, guest_status_is(unit, "running"));
    json_t *caller = json_object_get(login_json(alice, "planarian sessions --json"), "caller");
    expect_text(json_get_string(caller, "session"), alice.id);

    /* What her manager starts is in no session, however seated she is. */
    caller = json_object_get(
        login_json(alice, "systemd-run --user --quiet --pipe planarian sessions --json"), "caller");
    expect(json_get_integer(caller, "uid") == alice.uid && !json_get_string(caller, "session"));

    /* The peer connects and exits, unreaped, so that its pid still leads to her session. Its parent
     * then makes the request on the same socket. */
    login_must(alice,
               "python3 - <<'END'\n"
               "import os, socket\n"
               "s = socket.socket(socket.AF_UNIX)\n"
               "if os.fork() == 0:\n"
               "    s.connect('/run/planarian/socket')\n"
               "    os._exit(0)\n"
               "os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)\n"
               "s.send(b'{\"method\": \"suppress\", \"params\": {\"unit\": \"%s\"}}\\n')\n"
               "print(s.makefile().read())\n"
               "END",
               unit);
    json_t *record = journaled("StopAndSuppress");
    expect(json_get_integer(record, "uid") == alice.uid && !json_get_boolean(record, "active"));
    expect(!json_get_string(record, "session") && !json_get_string(record, "seat"));
}

NSPAWN_SCENARIO(an_audible_diagnostic_runs_only_when_a_person_asks)
{
    nspawn_write("/etc/systemd/system/speaker.service",
                 "[Service]\nExecStart=gym tool serve health 8080 /run/speaker /run/heard\n");
    desk_start("units:\n  service:sound:\n    scope: user\n    desired: session\n    grace: 100ms\n"
               "    probes:\n      broken: {file: /nowhere}\n"
               "      tone: {http: 'http://127.0.0.1:8080/tone', side_effects: audible,\n"
               "             role: diagnostic, per: on-demand}\n");
    nspawn_must("echo 200 >/run/speaker && systemctl start speaker");
    await_port(8080);
    Login alice = login_graphical("alice"), bob = login_ssh("bob");
    char *unit = unit_of_user("service:sound", alice);

    /* Not for an incident, for a run of everything, or for somebody else. */
    eventually(30, json_find(guest_incidents(), "target", unit));
    nspawn_run("planarian probe run");
    expect(login_run(bob, "planarian probe run %s/tone", unit).status == 77);
    throughout(1, !strstr(nspawn_read("/run/heard"), "/tone"));

    login_must(alice, "planarian probe run service:sound/tone");
    expect(count_text(nspawn_read("/run/heard"), "/tone") == 1);
}
