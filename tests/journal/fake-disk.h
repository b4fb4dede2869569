/* tests/journal/fake-disk.h: a directory in memory that fails, crashes and loses power on cue.
 *
 * It has a cache and a platter. A write reaches the cache, and a sync takes it to the platter. A
 * failed sync drops it from the queue but leaves it in the cache, as Linux does. */
#pragma once
#include "base/buffer.h"
#include "journal/io.h"

typedef struct FakeDisk FakeDisk;

FakeDisk *fake_disk_new(uint64_t seed);
FakeDisk *fake_disk_free(FakeDisk *disk);
DEFINE_CLEANUP(FakeDisk *, fake_disk_free);

/* One process's view, with a lock of its own. Free it before the disk. */
JournalIo *fake_disk_io(FakeDisk *disk);

/* A step is an operation that changes something: a write, a sync, a creation, a rename. */
uint64_t fake_disk_steps(const FakeDisk *disk);
/* After that many more steps, the next count fail with the error. UINT64_MAX is all of them, which
 * is also how a crash looks from the disk. A count of 0 mends it. */
void fake_disk_fail(FakeDisk *disk, uint64_t after, uint64_t count, int error);
/* While it is full, files cannot be created or grow. */
void fake_disk_set_full(FakeDisk *disk, bool full);

/* Each sector of each unsynced write lands, is lost, is torn at some byte or turns to noise, and so
 * may the rest of a page being written. Unsynced changes to names land or not. Mends the disk. */
void fake_disk_power_cut(FakeDisk *disk);

/* Runs before each read and open, but not within itself: another process gets a turn. */
void fake_disk_on_read(FakeDisk *disk, void (*hook)(void *userdata), void *userdata);

/* A file's bytes on the platter, to inspect or damage, or NULL. fake_disk_power_cut() shows them.
 */
Buffer *fake_disk_platter(FakeDisk *disk, const char *name);
