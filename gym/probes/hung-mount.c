/* gym/probes/hung-mount.c: a filesystem whose server takes a request and never answers it. */
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/uio.h>
#include <unistd.h>

#include "gym/harness/instance.h"

static void answer(int device, uint64_t request, const void *payload, size_t size)
{
    struct fuse_out_header header = {.len = sizeof(header) + size, .unique = request};

    expect(writev(device, (struct iovec[]){{&header, sizeof(header)}, {(void *)payload, size}}, 2) >
           0);
}

/* Each statfs is noted in the file "asked", and left unanswered. Not even SIGKILL frees its caller.
 */
static _Noreturn void serve(int device)
{
    static union {
        struct fuse_in_header header;
        char bytes[FUSE_MIN_READ_BUFFER];
    } request;
    int asked = open("asked", O_WRONLY | O_CREAT | O_APPEND, 0644);

    while (read(device, &request, sizeof(request)) > 0) {
        struct fuse_init_out version = {FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION,
                                        .max_write = 4096};

        if (request.header.opcode == FUSE_INIT)
            answer(device, request.header.unique, &version, sizeof(version));
        if (request.header.opcode == FUSE_STATFS)
            dprintf(asked, "statfs\n");
    }
    _exit(EXIT_SUCCESS);
}

static pid_t mount_hung(const char *folder)
{
    int device = open("/dev/fuse", O_RDWR | O_CLOEXEC);

    if (device < 0)
        skip("there is no /dev/fuse");
    must("mkdir %s", folder);
    expect(mount("hung", folder, "fuse", 0,
                 xasprintf("fd=%d,rootmode=40755,user_id=0,group_id=0,allow_other", device)) == 0);

    pid_t server = fork();
    if (server == 0)
        serve(device);
    close(device);
    return server;
}

static const char *probe_says(const char *unit, const char *key)
{
    return json_get_string(json_array_get(json_object_get(unit_json(unit), "probes"), 0), key)
               ?: "";
}

SCENARIO(a_hung_mount_holds_up_only_its_own_probes, .needs_root = true)
{
    pid_t server = mount_hung("/run/hung");

    instance_manifest(
        "units:\n"
        "  device:hung: {probes: {p: {filesystem: /run/hung, timeout: 1s}}}\n"
        "  device:hung-command: {probes: {p: {command: [stat, -f, /run/hung], timeout: 1s}}}\n"
        "  device:fine: {probes: {p: {filesystem: /run, min_free: 1, timeout: 20s}}}\n");
    pid_t daemon = instance_start();

    eventually(30, strstr(probe_says("device:hung", "detail"), "still stuck") &&
                       strstr(probe_says("device:hung-command", "detail"), "still stuck") &&
                       count_text(read_text("asked"), "statfs") == 2);
    expect_text(probe_says("device:hung", "outcome"), "timeout");
    await_status("device:fine", "running");
    throughout(2, count_text(read_text("asked"), "statfs") == 2);

    /* Once the kernel lets go, the probe runs again. */
    finish(server, SIGKILL);
    eventually(30, strstr(probe_says("device:hung", "detail"), "not connected"));

    expect(umount2("/run/hung", MNT_DETACH) == 0 && rmdir("/run/hung") == 0);
    mount_hung("/run/hung");
    eventually(30, count_text(read_text("asked"), "statfs") == 4);
    instance_stop(daemon);
}
