#include "gym/journal/volume.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/random.h"

void volume_mount(const char *mkfs, unsigned mebibytes)
{
    need_program(strndup(mkfs, strcspn(mkfs, " ")));
    must("truncate -s %uM image && %s image && mkdir -p state", mebibytes, mkfs);

    Run mounted = run("mount -o loop image state");
    if (mounted.status != 0)
        skip("cannot mount an image: %s", mounted.err);
}

/* Returns whether any byte fitted. */
static bool fill_file(const char *path)
{
    static uint64_t noise[(1 << 20) / sizeof(uint64_t)]; /* In case of compression. */
    _cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    Random random = {1};
    off_t size = 0;

    if (fd < 0)
        return false;
    for (size_t i = 0; i < ELEMENTSOF(noise); i++)
        noise[i] = random_next(&random);

    /* Allocating is far quicker than writing, where the filesystem can. */
    for (off_t step = 64 << 20; step >= 1 << 20; step /= 2)
        while (fallocate(fd, 0, size, step) == 0)
            size += step;
    size = lseek(fd, 0, SEEK_END);
    for (size_t step = sizeof noise; step >= 512; step /= 2)
        for (ssize_t n; (n = write(fd, noise, step)) > 0;)
            size += n;
    syncfs(fd);
    return size > 0;
}

void volume_fill(void)
{
    static unsigned files;

    /* A mistake in a scenario must not fill the machine's own disk. */
    must("mountpoint state");

    /* Syncing frees space that was only promised, so it takes several rounds. */
    for (int round = 0; round < 20 && fill_file(xasprintf("state/filler-%u", files++)); round++)
        ;
    expectf(run("dd if=/dev/urandom of=state/filler-last bs=256k count=1 conv=fsync").status != 0,
            "the filesystem is not full");
}

void volume_unfill(void)
{
    must("rm -f state/filler-* && sync -f state");
}
