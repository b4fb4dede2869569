#include "gym/beds/package.h"

#include <unistd.h>

#include "gym/beds/nspawn.h"

void package_build(void)
{
    static bool built;

    if (!TAKE(built, true) && getuid() == 0 && access("/usr/bin/lintian", X_OK) == 0)
        finish(spawn("'%s/debian/build-package' '%s'", gym_source(), gym_build()), 0);
}

void package_stage(void)
{
    need_program("lintian");
    must("cp '%s'/deb/planarian_*.deb %s", gym_build(), nspawn_path(PACKAGE_IN_GUEST));
    must("chroot %s sh -ec 'rm -r /usr/local/lib /usr/local/libexec /usr/local/*bin/planaria*; "
         "userdel planarian-probe; groupdel planarian-admin'",
         nspawn_path("/"));
}
