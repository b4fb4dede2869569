/* gym/beds/image.h: the files that guests boot from. */
#pragma once

/* For a scenario's .prepare: they build what the functions below return, if root asks. */
void image_prepare(void);
void image_prepare_bootable(void);
void image_prepare_servers(void);

/* A Debian root tree with systemd and the services that scenarios use. It is shared: never write
 * to it. Its path changes with its contents. Its users are alice (1000) and bob (1001). */
const char *image_root(void);
/* A tree like it that also has a kernel, an initrd and the boot loaders. */
const char *image_bootable_root(void);
/* A tree like it that also has PostgreSQL and Redis, not enabled. */
const char *image_servers_root(void);
/* A tree to lay over any: what "make install" gives, and the gym as /usr/local/bin/gym. Run
 * systemd-sysusers in the result. */
const char *image_installed(void);
