#include "journal/files.h"

#include "base/alloc.h"

int journal_file_open(JournalIo *io, const char *name, JournalAccess access, JournalFile *ret)
{
    uint64_t size;
    int handle = io->open(io, name, access, &size);

    if (handle < 0)
        return handle;
    *ret = (JournalFile){io, handle, size};
    return 0;
}

void journal_file_close(JournalFile *file)
{
    if (file->io)
        file->io->close(file->io, file->handle);
    *file = (JournalFile){0};
}

int journal_file_read(JournalFile *file, void *data, size_t size, uint64_t offset)
{
    return file->io->read(file->io, file->handle, data, size, offset);
}

int journal_file_write(JournalFile *file, const void *data, size_t size, uint64_t offset)
{
    return file->io->write(file->io, file->handle, data, size, offset);
}

void *journal_pages_new(void)
{
    void *pages = aligned_alloc(PAGE, WRITE_MAX);

    if (!pages)
        abort();
    return pages;
}

int journal_file_zero(JournalFile *file, uint64_t from, uint64_t to)
{
    _cleanup_free_ void *zeros = memset(journal_pages_new(), 0, WRITE_MAX);
    int r = 0;

    for (; r == 0 && from < to; from += WRITE_MAX)
        r = journal_file_write(file, zeros, MIN(to - from, WRITE_MAX), from);
    return r;
}

int journal_file_sync(JournalFile *file)
{
    return file->io->sync(file->io, file->handle);
}

int journal_file_load(JournalFile *file, uint64_t from, uint64_t to, Buffer *buffer)
{
    to = MIN(to, file->size);
    return from < to ? journal_file_read(file, buffer_extend(buffer, to - from), to - from, from)
                     : 0;
}

int journal_file_size(JournalIo *io, const char *name, uint64_t *ret)
{
    _cleanup_file_ JournalFile file = {0};
    int r = journal_file_open(io, name, JOURNAL_READ, &file);

    *ret = file.size;
    return r;
}

int journal_file_load_all(JournalIo *io, const char *name, Buffer *buffer)
{
    _cleanup_file_ JournalFile file = {0};
    int r = journal_file_open(io, name, JOURNAL_READ, &file);

    if (r < 0)
        return r;
    return file.size > FILE_SIZE_MAX ? -EFBIG : journal_file_load(&file, 0, file.size, buffer);
}

int journal_file_fill(JournalIo *io, const char *name, const void *data, size_t size,
                      uint64_t size_min)
{
    _cleanup_file_ JournalFile file = {0};
    int r = journal_file_open(io, name, JOURNAL_CREATE, &file);

    if (r == 0 && size > 0)
        r = journal_file_write(&file, data, size, 0);
    if (r == 0)
        r = journal_file_zero(&file, size, MAX(size_min, file.size));
    if (r == 0)
        r = journal_file_sync(&file);
    if (r == 0)
        io->evict(io, file.handle); /* Megabytes of zeros are not worth caching. */
    return r;
}

int journal_reservation(JournalIo *io, uint64_t *ret)
{
    uint64_t journal, size;
    int r = journal_file_size(io, FILE_JOURNAL, &journal);
    bool whole = r == 0 && journal >= JOURNAL_SIZE_MIN;

    *ret = journal;
    STRV_FOREACH(name, STRV(FILE_CHECKPOINT, FILE_SPARE, FILE_SENTINEL)) {
        if (r < 0 && r != -ENOENT)
            break;
        r = journal_file_size(io, *name, &size);
        whole &= size >= (streq(*name, FILE_SENTINEL) ? PAGE : journal_checkpoint_reserve(journal));
        *ret += size;
    }
    if (r < 0 && r != -ENOENT)
        return r;
    return whole ? 0 : -ENOSPC;
}

int journal_sentinel_read(JournalIo *io, JournalSentinel *ret)
{
    _cleanup_(buffer_done) Buffer buffer = {0};
    int r = journal_file_load_all(io, FILE_SENTINEL, &buffer);

    if (r < 0 && r != -ENOENT)
        return r;

    const Page *page = (const Page *)buffer.data;
    *ret = (JournalSentinel){.raised = !bytes_are_zero(buffer.data, buffer.size)};
    if (buffer.size == PAGE && block_is_valid(page, PAGE, MAGIC_SENTINEL)) {
        ret->seq = le64toh(page->sentinel.seq);
        ret->realtime = le64toh(page->sentinel.realtime);
    }
    return 0;
}

int journal_sentinel_write(JournalIo *io, const JournalSentinel *sentinel)
{
    Page page = {.bytes = {0}};

    if (sentinel->raised) {
        page.sentinel.seq = htole64(sentinel->seq);
        page.sentinel.realtime = htole64(sentinel->realtime);
        block_seal(&page, PAGE, MAGIC_SENTINEL);
    }
    return journal_file_fill(io, FILE_SENTINEL, &page, PAGE, PAGE);
}
