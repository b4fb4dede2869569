/* base/background.h: runs a function on a thread of its own, and tells the loop when it is done. */
#pragma once
#include <stdbool.h>
#include <systemd/sd-event.h>

typedef struct Background Background;
typedef void (*BackgroundStep)(void *userdata);

/* work runs on the thread, and then done on the loop. Returns NULL if neither will. */
Background *background_start(sd_event *event, BackgroundStep work, BackgroundStep done,
                             void *userdata);
/* Waits for work to end. done may call it, and does not run after it. Accepts and returns NULL. */
Background *background_free(Background *background);

/* The same, owned by the loop. release runs after done, or in its place if the loop is freed first.
 * On false, none of them runs. */
bool background_run(sd_event *event, BackgroundStep work, BackgroundStep done,
                    BackgroundStep release, void *userdata);
