/* Both backends under real systemd, guarding a real nginx. */
#include "gym/beds/nspawn.h"

#define HEALTH "curl -s http://127.0.0.1:8080/healthz"

static const char *examples(void)
{
    return nspawn_must("ls -d /usr/share/planarian/examples/nginx "
                       "/usr/local/share/planarian/examples/nginx 2>&- || true");
}

static void await_daemon(void)
{
    eventually(60, nspawn_run("planarian status service:nginx").status == 0);
}

static const char *state_of_last(void)
{
    json_t *list = json_object_get(nspawn_json("planarian transactions --json"), "transactions");

    return json_get_string(json_array_get(list, json_array_size(list) - 1), "state");
}

static void start(const char *generations)
{
    nspawn_write("/etc/planarian/planarian.yaml",
                 "tick: 200ms\nbuiltin_units: false\noverload: 100%%\njournal: {size: 1MiB}\n"
                 "generations:\n  settle: 1s\n%s\n",
                 generations);
    nspawn_must("mkdir -p /etc/planarian/units.d; cp %s/nginx.yaml /etc/planarian/units.d; "
                "systemctl start planariad",
                examples());
}

/* As docs/changes.md has it. */
NSPAWN_SCENARIO(the_nginx_example_guards_its_configuration, .seconds_max = 180)
{
    nspawn_boot();

    const char *example = examples();
    nspawn_must("cp %s/nginx.conf /root/nginx.conf", example);
    start(xasprintf("  backend: directory\n  build: [%s/build]\n  lease: 2s", example));
    nspawn_must("planarian apply --override /root/nginx.conf");
    await_daemon();

    nspawn_must(
        "sed -i s/ok/better/ /root/nginx.conf; planarian apply --override /root/nginx.conf");
    expect_text(nspawn_must(HEALTH), "better");

    Run broken = nspawn_run("sed s/200/503/ /root/nginx.conf >/root/sick.conf; "
                            "planarian apply --override /root/sick.conf");
    expect(broken.status == 2);
    expect_contains(broken.out, "service:nginx fails");
    broken =
        nspawn_run("echo nonsense >/root/typo.conf; planarian apply --override /root/typo.conf");
    expect_contains(broken.out, "unexpected end of file");
    expect_text(state_of_last(), "Reverted");
    expect_text(nspawn_must(HEALTH), "better");

    /* The installed watchdog kills a frozen daemon, and systemd starts another. */
    nspawn_write(
        "/root/freezes/activate",
        "#!/bin/sh\nsystemctl kill --kill-whom=main -s STOP planariad; systemctl stop nginx\n");
    nspawn_must("planarian apply --no-wait /root/freezes");
    eventually(90, strstr(nspawn_must("journalctl -u planarian-watchdog"), "is Reverted"));
    await_daemon();
    expect_text(nspawn_must(HEALTH), "better");
}

/* A system in miniature: its switch-to-configuration installs an nginx.conf, and its "boot loader"
 * is a list of the profile's generations. */
static void write_nix_system(void)
{
    nspawn_write("/etc/nix/nix.conf", "build-users-group =\nsubstituters =\nsandbox = false\n");
    nspawn_write(
        "/etc/system.nix",
        "{ conf }: derivation {\n"
        "  name = \"nixos-system\"; system = builtins.currentSystem; builder = \"/bin/sh\";\n"
        "  PATH = \"/usr/bin\"; conf = builtins.toFile \"nginx.conf\" (builtins.readFile conf);\n"
        "  args = [ (builtins.toFile \"builder\" ''\n"
        "    mkdir -p $out/bin; ln -s $conf $out/nginx.conf\n"
        "    sed s,@out@,$out,g /etc/switch >$out/bin/switch-to-configuration\n"
        "    chmod +x $out/bin/*\n"
        "  '') ];\n}\n");
    nspawn_write(
        "/etc/switch",
        "#!/bin/sh\nset -e\n"
        "if [ $1 = boot ]; then\n"
        "  [ ! -e /boot/full ] || [ $(cat /boot/default) = @out@ ] || /bin/echo >/dev/full\n"
        "  realpath /nix/var/nix/profiles/system-*-link >/boot/entries; echo @out@ >/boot/default\n"
        "else\n"
        "  ln -sfn @out@ /run/current-system; ln -sf @out@/nginx.conf /etc/nginx/nginx.conf\n"
        "  systemctl reset-failed; systemctl restart nginx; exit 4 # Some unrelated unit has "
        "failed.\n"
        "fi\n");
}

static int apply_nix(const char *edit)
{
    return nspawn_run("sed '%s' /root/nginx.conf >/root/new.conf; planarian apply --override "
                      "/root/new.conf",
                      edit)
        .status;
}

NSPAWN_SCENARIO(nix_generations_commit_revert_and_are_collected, .seconds_max = 180)
{
    write_nix_system();
    nspawn_boot();
    nspawn_must("cp %s/nginx.conf /root/nginx.conf", examples());

    const char *first = nspawn_must(
        "nix-build -Q --no-out-link /etc/system.nix --argstr conf /root/nginx.conf 2>/dev/null");
    nspawn_must(
        "nix-env -p /nix/var/nix/profiles/system --set %s; %s/bin/switch-to-configuration boot; "
        "%s/bin/switch-to-configuration test || true",
        first, first, first);
    start("  backend: nix\n  override_file: /etc/override.conf\n"
          "  build: nix-build /etc/system.nix --argstr conf $PLANARIAN_OVERRIDE -o $PLANARIAN_OUT");
    await_daemon();

    expect(apply_nix("s/ok/one/") == 0);
    const char *one = nspawn_must("realpath /nix/var/nix/profiles/system");
    expect_text(nspawn_must("cat /boot/default"), one);
    expect(apply_nix("s/200/503/") == 2);
    expect_text(nspawn_must(HEALTH), "one");
    expect_contains(nspawn_read("/etc/override.conf"), "one");

    /* The profile moves before the loader is installed, so it has to move back. */
    nspawn_write("/boot/full", "\n");
    expect(apply_nix("s/ok/unbootable/") == 2);
    expect_contains(nspawn_must("planarian transactions --json"), "NoSpace: promote failed");
    expect_text(nspawn_must("rm /boot/full; realpath /nix/var/nix/profiles/system"), one);
    expect_text(nspawn_must("realpath /run/current-system; wc -l </boot/entries"),
                xasprintf("%s\n2", one));

    /* Only "one" is now planarian's own and unwanted. Every entry keeps its system. */
    expect(apply_nix("s/ok/two/") == 0 && apply_nix("s/ok/three/") == 0);
    nspawn_must("planarian gc && test ! -e %s && test -e %s && ls -d $(cat /boot/entries)", one,
                first);
    expect_text(nspawn_must("wc -l </boot/entries; ls -d /nix/store/*-nixos-system | wc -l"),
                "3\n3");
    nspawn_must("planarian rollback");
    expect_text(nspawn_must(HEALTH), "two");
}
