/* journal/layout.h: what each filesystem needs before a reservation on it means anything. */
#pragma once
#include "base/macro.h"

typedef struct JournalLayout {
    char *filesystem; /* "ext4" */
    bool guaranteed;  /* Records and checkpoints can be written when the filesystem is full. */
    char *summary;    /* What holds and what does not, with the mend if there is one. */
} JournalLayout;

/* Changes nothing. The directory need not exist yet. */
int journal_layout_describe(const char *directory, JournalLayout *ret);
void journal_layout_done(JournalLayout *layout);

/* Marks a btrfs directory nodatacow, or gives a ZFS dataset a refreservation for that many bytes
 * of files. Elsewhere, filling the files with zeros is all it takes. */
int journal_layout_apply(const char *directory, uint64_t bytes);
