#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

#define UNFINISHED ".new-"

int fd_close(int fd)
{
    int saved = errno;

    if (fd >= 0)
        close(fd);
    errno = saved;
    return -1;
}

int fd_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t n = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (n < 0)
            return -errno;
        done += n;
    }
    return 0;
}

int fd_read_all(int fd, size_t size_max, Buffer *buffer)
{
    for (size_t done = 0; done <= size_max;) {
        ssize_t n = buffer_read(buffer, fd, MAX(done, 4096));
        if (n <= 0)
            return (int)n;
        done += n;
    }
    return -EFBIG;
}

int file_read(const char *path, size_t size_max, Buffer *buffer)
{
    _cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    return fd < 0 ? -errno : fd_read_all(fd, size_max, buffer);
}

int file_write_value(const char *path, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    _cleanup_free_ char *value = xvasprintf(format, arguments);
    va_end(arguments);

    _cleanup_close_ int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return fd < 0 ? -errno : fd_write_all(fd, value, strlen(value));
}

int file_sync_parent(const char *path)
{
    _cleanup_free_ char *copy = xstrdup(path);
    _cleanup_close_ int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 || fsync(fd) < 0 ? -errno : 0;
}

int file_replace(const char *path, const void *data, size_t size, mode_t mode, bool durable)
{
    _cleanup_free_ char *temporary = xasprintf("%s" UNFINISHED "XXXXXX", path);
    _cleanup_close_ int fd = mkostemp(temporary, O_CLOEXEC);

    if (fd < 0)
        return -errno;

    int r = fd_write_all(fd, data, size);
    if (r == 0 &&
        (fchmod(fd, mode) < 0 || (durable && fsync(fd) < 0) || rename(temporary, path) < 0))
        r = -errno;
    if (r < 0) {
        unlink(temporary);
        return r;
    }
    return durable ? file_sync_parent(path) : 0;
}

void file_remove_unfinished(const char *directory)
{
    DIR *entries = opendir(directory);

    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (fnmatch("*" UNFINISHED "??????", entry->d_name, 0) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}

int directory_make(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0)
        return chmod(path, mode) < 0 ? -errno : 0; /* Whatever the umask. */
    if (errno != ENOENT || isempty(path))
        return errno == EEXIST ? 0 : -errno;

    _cleanup_free_ char *copy = xstrdup(path);
    int r = directory_make(dirname(copy), 0755);
    if (r < 0)
        return r;
    return mkdir(path, mode) < 0 || chmod(path, mode) < 0 ? -errno : 0;
}

/* Not nftw(), whose FTW_MOUNT also skips the files of an overlay, since they keep their layer's
 * device. */
int directory_remove(const char *path)
{
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL);
    int r = tree ? 0 : -errno;

    for (const FTSENT *entry; r == 0 && (entry = fts_read(tree));)
        if (entry->fts_info != FTS_D && remove(entry->fts_path) < 0)
            r = -errno;
    if (tree)
        fts_close(tree);
    return r;
}
