/* sandbox/filter.c: the seccomp filter. It lists what is refused, since any program may be a probe.
 */
#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/strv.h"
#include "sandbox/layers.h"

/* Ways into other processes, out of the namespaces, or into rarely needed parts of the kernel. */
static const char forbidden[] =
    "ptrace process_vm_readv process_vm_writev process_madvise pidfd_getfd kcmp migrate_pages "
    "move_pages unshare setns mount umount2 pivot_root chroot open_tree move_mount fsopen fsconfig "
    "fsmount fspick mount_setattr open_by_handle_at bpf perf_event_open userfaultfd add_key "
    "request_key keyctl init_module finit_module delete_module kexec_load kexec_file_load reboot "
    "swapon swapoff acct iopl ioperm";

/* A filter cannot see what these are asked to do. Callers fall back on ENOSYS. */
static const char opaque[] = "clone3 io_uring_setup io_uring_enter io_uring_register";

static const char signalling[] = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo";

/* Refuses the calls whenever the condition holds; always if it is NULL. */
static int refuse(scmp_filter_ctx filter, const char *calls, int error,
                  const struct scmp_arg_cmp *condition)
{
    _cleanup_strv_ char **names = strv_split(calls, " ");

    STRV_FOREACH(name, names) {
        int r = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(error),
                                       seccomp_syscall_resolve_name(*name), !!condition, condition);
        if (r < 0)
            return r;
    }
    return 0;
}

/* Unix sockets and netlink lead only to this machine. */
static int refuse_network(scmp_filter_ctx filter)
{
    int r = refuse(filter, "socket", EACCES, &SCMP_A0(SCMP_CMP_GT, AF_NETLINK));

    for (int family = AF_UNIX + 1; family < AF_NETLINK && r == 0; family++)
        r = refuse(filter, "socket", EACCES, &SCMP_A0(SCMP_CMP_EQ, family));
    return r;
}

static int add_rules(scmp_filter_ctx filter, const SandboxOptions *options)
{
    /* s390 alone takes clone()'s flags second. */
    unsigned flags = seccomp_arch_native() == SCMP_ARCH_S390X;
    int r = refuse(filter, forbidden, EPERM, NULL)
                ?: refuse(filter, opaque, ENOSYS, NULL)
                ?: refuse(filter, "clone", EPERM,
                          &SCMP_CMP(flags, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER));

    /* It reaches any process of the same uid, the worker included. 0 means the caller. */
    if (r == 0)
        r = refuse(filter, "prlimit64", EPERM, &SCMP_A0(SCMP_CMP_NE, 0));
    if (r == 0 && !options->foreign)
        r = refuse(filter, signalling, EPERM, &SCMP_A0(SCMP_CMP_NE, getpid()))
                ?: refuse(filter, "pidfd_send_signal", EPERM, NULL);
    if (r == 0 && !options->network)
        r = refuse_network(filter);
    return r;
}

int filter_apply(const SandboxOptions *options)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return -ENOSYS;

    int r = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS)
                ?: seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1)
                ?: add_rules(filter, options) ?: seccomp_load(filter);
    seccomp_release(filter);
    return r;
}
