/* What is shipped beside the programs keeps up with them. */
#include <unistd.h>

#include "base/strv.h"
#include "gym/harness/shell.h"

SCENARIO(the_man_page_names_every_command)
{
    const char *page = read_text(xasprintf("%s/docs/planarian.1.scd", gym_source()));
    char **commands = strv_split(
        must("planarian --help | sed -n 's/^  \\([a-z].*[a-z]\\)   *[A-Z].*/\\1/p'"), "\n");

    expect(strv_contains(commands, "probe run"));
    STRV_FOREACH(command, commands) {
        expect_contains(page, xasprintf("*%s*", *command));
        expect_contains(must("planarian %s --help", *command), "--json");
    }
}

SCENARIO(every_promise_names_a_test_that_exists)
{
    expect(chdir(gym_source()) == 0);
    char **names = strv_split(must("sed -n '/^## Promises/,$p' gym/README.md | cut -s -d'|' -f3 | "
                                   "grep -oP '`\\K[^` ,]+(?=`)'"),
                              "\n");

    expect(strv_length(names) > 100);
    STRV_FOREACH(name, names) {
        char *test = strrchr(*name, '/');

        expectf(test, "%s is not FILE/TEST", *name);
        *test++ = '\0';
        expectf(run("grep -qE '^[A-Z_]+\\(%s[,)]' %s/%s.c", test,
                    startswith(*name, "test-") ? "tests/*" : "gym", *name)
                        .status == 0,
                "gym/README.md names %s/%s, which is no test", *name, test);
    }
}

SCENARIO(the_nix_files_parse)
{
    need_program("nix-instantiate");
    /* The module repeats the trial's command, to give it a path. */
    expect_contains(must("tr -d '\\\\' <%s/nix/module.nix", gym_source()),
                    must("sed -n s/^ExecStart=//p %s/data/planarian-trial.service", gym_source()));
    expect_contains(must("cd %s/nix && NIX_STATE_DIR=%s/nix nix-instantiate --store dummy:// "
                         "--parse package.nix module.nix",
                         gym_source(), gym_home()),
                    "planarian check");
}

SCENARIO(uninstall_undoes_install)
{
    must("make -s -C '%s' install DESTDIR=$PWD/tree", gym_build());
    STRV_FOREACH(name, STRV("planariad", "planariad.service", "planarian.yaml.5", "_planarian"))
        expect_contains(must("find tree -name %s", *name), *name);
    must("make -s -C '%s' uninstall DESTDIR=$PWD/tree", gym_build());
    expect_text(must("find tree ! -type d"), "");
}

SCENARIO(no_program_that_runs_as_root_links_libcurl)
{
    expect_contains(must("ldd '%s/planarian-prober'", gym_build()), "libcurl");
    STRV_FOREACH(name, STRV("planariad", "planarian", "planarian-watchdog", "planarian-agent",
                            "planarian-step", "planarian-inspect", "planarian-sandbox"))
        expect(!strstr(must("ldd '%s/%s'", gym_build(), *name), "libcurl"));
}
