#include "tests/journal/fake-disk.h"

#include "base/vector.h"
#include "tests/random.h"

enum {
    SECTOR = 512,
    PAGE = 4096,
    NAMES_MAX = 64,
    NO_FILE = -1,
};

typedef struct Range {
    uint64_t start, end;
} Range;

typedef struct Inode {
    Buffer cache, platter;
    VECTOR(Range) dirty;
} Inode;

/* One atomic change to the directory: each of two names gets a file or loses it. */
typedef struct Change {
    size_t name[2];
    int inode[2];
} Change;

struct FakeDisk {
    Random random;
    VECTOR(Inode) inodes;
    VECTOR(char *) names;
    int visible[NAMES_MAX], durable[NAMES_MAX];
    VECTOR(Change) changes;
    const JournalIo *lock_holder;

    uint64_t steps, fail_from, fail_count;
    int error;
    bool full;
    void (*hook)(void *userdata);
    void *userdata;
};

typedef struct FakeIo {
    JournalIo io;
    FakeDisk *disk;
} FakeIo;

static FakeDisk *disk_of(JournalIo *io)
{
    return CONTAINER_OF(io, FakeIo, io)->disk;
}

static size_t name_index(FakeDisk *disk, const char *name)
{
    for (size_t i = 0; i < disk->names.n; i++)
        if (streq(disk->names.items[i], name))
            return i;
    assert(disk->names.n < NAMES_MAX);
    VECTOR_PUSH(disk->names, xstrdup(name));
    return disk->names.n - 1;
}

static int lookup(FakeDisk *disk, const char *name)
{
    return disk->visible[name_index(disk, name)];
}

static int step(FakeDisk *disk)
{
    uint64_t now = disk->steps++;

    return now >= disk->fail_from && now - disk->fail_from < disk->fail_count ? -abs(disk->error)
                                                                              : 0;
}

static void give_turn(FakeDisk *disk)
{
    void (*hook)(void *) = TAKE_PTR(disk->hook);

    if (hook)
        hook(disk->userdata);
    disk->hook = hook;
}

static void grow(Buffer *buffer, size_t size)
{
    size_t more = size - MIN(size, buffer->size);

    memset(buffer_extend(buffer, more), 0, more);
}

static void copy(Buffer *to, const Buffer *from)
{
    buffer_truncate(to, 0);
    buffer_append(to, from->data, from->size);
}

static void change_apply(const Change *change, int *directory)
{
    for (size_t i = 0; i < 2; i++)
        directory[change->name[i]] = change->inode[i];
}

static int change_names(FakeDisk *disk, const char *a, int inode_a, const char *b, int inode_b)
{
    Change change = {{name_index(disk, a), name_index(disk, b)}, {inode_a, inode_b}};
    int r = step(disk);

    if (r == 0)
        change_apply(VECTOR_PUSH(disk->changes, change), disk->visible);
    return r;
}

static int fake_lock(JournalIo *io)
{
    if (disk_of(io)->lock_holder && disk_of(io)->lock_holder != io)
        return -EBUSY;
    disk_of(io)->lock_holder = io;
    return 0;
}

static int fake_prepare(JournalIo *io, uint64_t bytes)
{
    return step(disk_of(io));
}

static int fake_open(JournalIo *io, const char *name, JournalAccess access, uint64_t *ret_size)
{
    FakeDisk *disk = disk_of(io);

    give_turn(disk);
    int inode = lookup(disk, name);
    if (inode == NO_FILE) {
        inode = (int)disk->inodes.n;
        int r = access != JOURNAL_CREATE ? -ENOENT
                : disk->full             ? -ENOSPC
                                         : change_names(disk, name, inode, name, inode);
        if (r < 0)
            return r;
        VECTOR_PUSH(disk->inodes, (Inode){0});
    }
    *ret_size = disk->inodes.items[inode].cache.size;
    return inode;
}

static void fake_close(JournalIo *io, int handle)
{
}

static int fake_read(JournalIo *io, int handle, void *data, size_t size, uint64_t offset)
{
    /* Page by page, as the kernel's reads are not atomic either. */
    for (size_t done = 0; done < size; done += PAGE) {
        give_turn(disk_of(io));
        const Buffer *cache = &disk_of(io)->inodes.items[handle].cache;
        if (offset + size > cache->size)
            return -ENODATA;
        memcpy((char *)data + done, cache->data + offset + done, MIN(size - done, PAGE));
    }
    return 0;
}

static int fake_write(JournalIo *io, int handle, const void *data, size_t size, uint64_t offset)
{
    FakeDisk *disk = disk_of(io);
    Inode *inode = &disk->inodes.items[handle];
    bool first_failure = disk->steps == disk->fail_from;

    if (disk->full && offset + size > inode->cache.size)
        return -ENOSPC;

    int r = step(disk);
    if (r < 0)
        size = first_failure ? random_below(&disk->random, size) : 0;
    if (size > 0) {
        grow(&inode->cache, offset + size);
        memcpy(inode->cache.data + offset, data, size);
        VECTOR_PUSH(inode->dirty, (Range){offset, offset + size});
    }
    return r;
}

static void land_sector(Random *random, char *to, const char *from, size_t size, unsigned percent)
{
    if (random_chance(random, percent))
        memcpy(to, from, size);
    else if (random_chance(random, 20))
        memcpy(to, from, random_below(random, size));
    else if (random_chance(random, 10))
        for (size_t i = random_below(random, size); i < size; i++)
            to[i] = (char)random_next(random);
}

static void land_partly(FakeDisk *disk, Inode *inode)
{
    static const unsigned percents[] = {0, 30, 70, 95, 100};

    VECTOR_FOREACH(range, inode->dirty) {
        unsigned percent = percents[random_below(&disk->random, ELEMENTSOF(percents))];
        uint64_t end = MIN(roundup(range->end, PAGE), inode->cache.size);

        grow(&inode->platter, end);
        for (uint64_t at = range->start / PAGE * PAGE; at < end; at += SECTOR)
            land_sector(&disk->random, inode->platter.data + at, inode->cache.data + at,
                        MIN(SECTOR, end - at), percent);
    }
    VECTOR_CLEAR(inode->dirty);
}

static int fake_sync(JournalIo *io, int handle)
{
    FakeDisk *disk = disk_of(io);
    Inode *inode = &disk->inodes.items[handle];
    int r = step(disk);

    /* A process that died before its sync leaves the pages waiting. */
    if (r < 0 && disk->fail_count == UINT64_MAX && random_chance(&disk->random, 50))
        return r;
    if (r < 0)
        land_partly(disk, inode);

    grow(&inode->platter, inode->cache.size);
    VECTOR_FOREACH(range, inode->dirty)
        memcpy(inode->platter.data + range->start, inode->cache.data + range->start,
               range->end - range->start);
    VECTOR_CLEAR(inode->dirty);
    return r;
}

static void fake_evict(JournalIo *io, int handle)
{
    Inode *inode = &disk_of(io)->inodes.items[handle];

    if (inode->dirty.n == 0)
        copy(&inode->cache, &inode->platter);
}

static int fake_rename(JournalIo *io, const char *from, const char *to)
{
    int inode = lookup(disk_of(io), from);

    return inode == NO_FILE ? -ENOENT : change_names(disk_of(io), from, NO_FILE, to, inode);
}

static int fake_exchange(JournalIo *io, const char *from, const char *to)
{
    int a = lookup(disk_of(io), from), b = lookup(disk_of(io), to);

    return a == NO_FILE || b == NO_FILE ? -ENOENT : change_names(disk_of(io), from, b, to, a);
}

static int fake_link(JournalIo *io, const char *from, const char *to)
{
    int inode = lookup(disk_of(io), from);

    if (inode == NO_FILE)
        return -ENOENT;
    return lookup(disk_of(io), to) != NO_FILE ? -EEXIST
                                              : change_names(disk_of(io), to, inode, to, inode);
}

static int fake_unlink(JournalIo *io, const char *name)
{
    if (lookup(disk_of(io), name) == NO_FILE)
        return -ENOENT;
    return change_names(disk_of(io), name, NO_FILE, name, NO_FILE);
}

static int fake_sync_directory(JournalIo *io)
{
    FakeDisk *disk = disk_of(io);
    int r = step(disk);

    if (r == 0) {
        memcpy(disk->durable, disk->visible, sizeof disk->durable);
        VECTOR_CLEAR(disk->changes);
    }
    return r;
}

static void fake_free(JournalIo *io)
{
    if (disk_of(io)->lock_holder == io)
        disk_of(io)->lock_holder = NULL;
    free(CONTAINER_OF(io, FakeIo, io));
}

JournalIo *fake_disk_io(FakeDisk *disk)
{
    FakeIo *fake = new0(FakeIo, 1);

    fake->disk = disk;
    fake->io = (JournalIo){
        .lock = fake_lock,
        .prepare = fake_prepare,
        .open = fake_open,
        .close = fake_close,
        .read = fake_read,
        .write = fake_write,
        .sync = fake_sync,
        .evict = fake_evict,
        .rename = fake_rename,
        .exchange = fake_exchange,
        .link = fake_link,
        .unlink = fake_unlink,
        .sync_directory = fake_sync_directory,
        .free = fake_free,
    };
    return &fake->io;
}

FakeDisk *fake_disk_new(uint64_t seed)
{
    FakeDisk *disk = new0(FakeDisk, 1);

    disk->random.state = seed;
    for (size_t i = 0; i < NAMES_MAX; i++)
        disk->visible[i] = disk->durable[i] = NO_FILE;
    return disk;
}

FakeDisk *fake_disk_free(FakeDisk *disk)
{
    VECTOR_FOREACH(inode, disk->inodes) {
        buffer_done(&inode->cache);
        buffer_done(&inode->platter);
        VECTOR_CLEAR(inode->dirty);
    }
    VECTOR_FOREACH(name, disk->names)
        free(*name);
    VECTOR_CLEAR(disk->inodes);
    VECTOR_CLEAR(disk->names);
    VECTOR_CLEAR(disk->changes);
    free(disk);
    return NULL;
}

uint64_t fake_disk_steps(const FakeDisk *disk)
{
    return disk->steps;
}

void fake_disk_fail(FakeDisk *disk, uint64_t after, uint64_t count, int error)
{
    disk->fail_from = disk->steps + after;
    disk->fail_count = count;
    disk->error = error;
}

void fake_disk_set_full(FakeDisk *disk, bool full)
{
    disk->full = full;
}

void fake_disk_power_cut(FakeDisk *disk)
{
    VECTOR_FOREACH(inode, disk->inodes) {
        land_partly(disk, inode);
        copy(&inode->cache, &inode->platter);
    }
    VECTOR_FOREACH(change, disk->changes)
        if (random_chance(&disk->random, 50))
            change_apply(change, disk->durable);
    VECTOR_CLEAR(disk->changes);
    memcpy(disk->visible, disk->durable, sizeof disk->visible);
    disk->lock_holder = NULL;
    disk->fail_count = 0;
}

void fake_disk_on_read(FakeDisk *disk, void (*hook)(void *userdata), void *userdata)
{
    disk->hook = hook;
    disk->userdata = userdata;
}

Buffer *fake_disk_platter(FakeDisk *disk, const char *name)
{
    int inode = lookup(disk, name);

    return inode == NO_FILE ? NULL : &disk->inodes.items[inode].platter;
}
