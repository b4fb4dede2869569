/* gym/beds/package.h: the Debian package in the container. It is too slow for the quick suite. */
#pragma once

#define PACKAGE_IN_GUEST "/root/planarian.deb"

/* Builds it, once in a run; for a scenario's prepare function. */
void package_build(void);

/* Before the boot: takes away what `make install` put in the guest, and leaves the package there.
 */
void package_stage(void);
