#include "gym/beds/nspawn.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"

static char *root;
static pid_t container, init;

/* The guest writes to memory, over the shared image and the installed files. */
void nspawn_use_image(const char *image)
{
    need_program("systemd-nspawn");
    root = xasprintf("%s/guest/root", gym_home());
    must("cd %s && mkdir guest && mount -t tmpfs -o size=16G tmpfs guest && cd guest && "
         "mkdir root upper work && mount -t overlay overlay root "
         "-o lowerdir='%s':'%s',upperdir=upper,workdir=work && chroot root systemd-sysusers 2>&1",
         gym_home(), image_installed(), image);
    nspawn_write("/etc/systemd/journald.conf.d/gym.conf",
                 "[Journal]\nForwardToConsole=yes\nMaxLevelConsole=info\n");

    /* A command has to be in one of the guest's cgroups for systemd and logind to place it. */
    write_text(xasprintf("%s/guest/enter", gym_home()),
               "#!/bin/sh -e\n"
               "echo 0 >/proc/$1/root/sys/fs/cgroup/init.scope/cgroup.procs\n"
               "exec nsenter -a -t $1 env -i HOME=/root LANG=C.UTF-8 "
               "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin /bin/sh -c \"$2\"\n");
}

char *nspawn_path(const char *path)
{
    if (!root)
        nspawn_use_image(image_root());
    return init ? xasprintf("/proc/%d/root%s", init, path) : xasprintf("%s%s", root, path);
}

char *nspawn_command(const char *format, ...)
{
    _cleanup_free_ char *inner = FORMAT_ARGUMENTS(format);
    Buffer command = {0};

    expectf(init, "the guest is not running");
    buffer_printf(&command, "%s/guest/enter %d '", gym_home(), init);
    for (const char *c = inner; *c; c++)
        buffer_printf(&command, *c == '\'' ? "'\\%c'" : "%c", *c);
    buffer_printf(&command, "'");
    return buffer_take(&command);
}

static bool manager_listens(void)
{
    expectf(waitpid(container, NULL, WNOHANG) == 0, "the guest did not boot");
    init = (pid_t)strtol(read_text(xasprintf("/proc/%d/task/%d/children", container, container)),
                         NULL, 10);
    return init && streq(read_text(xasprintf("/proc/%d/comm", init)), "systemd\n") &&
           access(nspawn_path("/run/systemd/private"), F_OK) == 0;
}

void nspawn_start(void)
{
    /* In a coverage build, the guest's programs count in the same files as the rest. */
    const char *counters = getenv("PLANARIAN_COUNTERS");

    container =
        spawn("env SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 systemd-nspawn --quiet --boot -D %s "
              "--machine=guest --register=no --keep-unit --capability=CAP_NET_ADMIN "
              "--resolv-conf=off --timezone=off --link-journal=no --console=read-only %s -- "
              "systemd.show_status=no systemd.getty_auto=no systemd.unit=multi-user.target",
              nspawn_path("/"), counters ? xasprintf("--bind='%s'", counters) : "");
}

void nspawn_boot(void)
{
    nspawn_start();
    eventually(60, manager_listens());
    nspawn_run("systemctl is-system-running --wait");
}

void nspawn_await_exit(void)
{
    finish(container, 0);
    init = 0;
}
