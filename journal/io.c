#include "journal/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "journal/layout.h"

typedef struct RealIo {
    JournalIo io;
    char *path;
    int directory;
} RealIo;

static RealIo *real(JournalIo *io)
{
    return CONTAINER_OF(io, RealIo, io);
}

static int result(int r)
{
    return r < 0 ? -errno : 0;
}

/* The directory is locked, not a file: files get replaced, and creating one may fail. */
static int real_lock(JournalIo *io)
{
    int r = result(flock(real(io)->directory, LOCK_EX | LOCK_NB));

    return r == -EWOULDBLOCK ? -EBUSY : r;
}

static int real_prepare(JournalIo *io, uint64_t bytes)
{
    struct statvfs st;

    if (fstatvfs(real(io)->directory, &st) < 0)
        return -errno;
    /* Finding this out by trying would fill the disk under everyone else. */
    if (st.f_blocks > 0 && (uint64_t)st.f_bfree * st.f_frsize < bytes)
        return -ENOSPC;
    return journal_layout_apply(real(io)->path, bytes);
}

static int real_open(JournalIo *io, const char *name, JournalAccess access, uint64_t *ret_size)
{
    static const int flags[] = {
        [JOURNAL_READ] = O_RDONLY, [JOURNAL_WRITE] = O_RDWR, [JOURNAL_CREATE] = O_RDWR | O_CREAT};
    _cleanup_close_ int fd =
        openat(real(io)->directory, name, flags[access] | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return -errno;
    if (access == JOURNAL_WRITE)
        fcntl(fd, F_SETFL, O_DIRECT); /* Quicker, on the filesystems that have it. */
    *ret_size = S_ISREG(st.st_mode) ? st.st_size : 0;
    return TAKE_FD(fd);
}

static void real_close(JournalIo *io, int fd)
{
    fd_close(fd);
}

static int real_read(JournalIo *io, int fd, void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t n = TEMP_FAILURE_RETRY(pread(fd, (char *)data + done, size - done, offset + done));
        if (n <= 0)
            return n < 0 ? -errno : -ENODATA;
        done += n;
    }
    return 0;
}

static int real_write(JournalIo *io, int fd, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t n =
            TEMP_FAILURE_RETRY(pwrite(fd, (const char *)data + done, size - done, offset + done));
        if (n < 0)
            return -errno;
        done += n;
    }
    return 0;
}

static int real_sync(JournalIo *io, int fd)
{
    return result(fdatasync(fd));
}

static void real_evict(JournalIo *io, int fd)
{
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

static int real_rename(JournalIo *io, const char *from, const char *to)
{
    return result(renameat(real(io)->directory, from, real(io)->directory, to));
}

static int real_exchange(JournalIo *io, const char *from, const char *to)
{
    int r = result(renameat2(real(io)->directory, from, real(io)->directory, to, RENAME_EXCHANGE));

    /* ZFS before 2.2 cannot. It copies on write, so an old file's blocks were no use there. */
    return r == -EINVAL ? real_rename(io, from, to) : r;
}

static int real_link(JournalIo *io, const char *from, const char *to)
{
    return result(linkat(real(io)->directory, from, real(io)->directory, to, 0));
}

static int real_unlink(JournalIo *io, const char *name)
{
    return result(unlinkat(real(io)->directory, name, 0));
}

static int real_sync_directory(JournalIo *io)
{
    return result(fsync(real(io)->directory));
}

static void real_free(JournalIo *io)
{
    fd_close(real(io)->directory);
    free(real(io)->path);
    free(real(io));
}

int journal_io_new(const char *directory, JournalIo **ret)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return -errno;

    RealIo *new = new0(RealIo, 1);
    new->path = xstrdup(directory);
    new->directory = fd;
    new->io = (JournalIo){
        .lock = real_lock,
        .prepare = real_prepare,
        .open = real_open,
        .close = real_close,
        .read = real_read,
        .write = real_write,
        .sync = real_sync,
        .evict = real_evict,
        .rename = real_rename,
        .exchange = real_exchange,
        .link = real_link,
        .unlink = real_unlink,
        .sync_directory = real_sync_directory,
        .free = real_free,
    };
    *ret = &new->io;
    return 0;
}

JournalIo *journal_io_free(JournalIo *io)
{
    if (io)
        io->free(io);
    return NULL;
}
