#include "gym/beds/image.h"

#include <stdio.h>
#include <unistd.h>

#include "gym/harness/shell.h"

static char *base, *bootable, *servers, *installed;

/* A failure is left for the scenarios that need the tree to report, so that the others run. */
static char *build_tree(const char *layer)
{
    Run result = run("'%s/gym/beds/image.sh' '%s' %s", gym_source(), gym_cache(), layer);

    result.out[strcspn(result.out, "\n")] = '\0';
    free(result.err);
    if (result.status == 0)
        return result.out;
    free(result.out);
    return NULL;
}

void image_prepare(void)
{
    if (getuid() != 0 || installed)
        return;

    installed = xasprintf("%s/guest", gym_build());
    pid_t make = spawn("make -s -C '%s' install DESTDIR='%s' >/dev/null", gym_build(), installed);
    expect(finish(make, 0) == 0);
    expect(finish(spawn("install -CD '%s/gym/gym' '%s/usr/local/bin/gym'", gym_build(), installed),
                  0) == 0);
    base = build_tree("base");
}

void image_prepare_bootable(void)
{
    image_prepare();
    if (base && !bootable)
        bootable = build_tree("bootable");
}

void image_prepare_servers(void)
{
    image_prepare();
    if (base && !servers)
        servers = build_tree("servers");
}

static const char *prepared(const char *tree)
{
    if (getuid() != 0)
        skip("needs root");
    expectf(tree, "there is no guest image: its build failed, or the scenario has no .prepare");
    return tree;
}

const char *image_root(void)
{
    return prepared(base);
}

const char *image_bootable_root(void)
{
    return prepared(bootable);
}

const char *image_servers_root(void)
{
    return prepared(servers);
}

const char *image_installed(void)
{
    return prepared(installed);
}
