/* gym/journal/volume.h: a real filesystem of the scenario's own, mounted on the instance's state.
 */
#pragma once
#include "gym/harness/shell.h"

/* mkfs is the command without its device. The loop device goes with the scenario's mounts. */
void volume_mount(const char *mkfs, unsigned mebibytes);

/* Fills it to the last block, the ones kept for root too. */
void volume_fill(void);
void volume_unfill(void);
