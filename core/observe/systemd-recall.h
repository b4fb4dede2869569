/* core/observe/systemd-recall.h: looks up in a manager's log how units ended while nobody watched.
 *
 * A child does the reading, since the log's files may be large, damaged or on a stalled disk. */
#pragma once
#include "core/observe/systemd-course.h"

typedef struct Recall Recall;

/* Runs for each name in turn, and then with NULL, by when the recall has been freed. */
typedef void (*Recalled)(const char *name, Ending ending, usec_t at, void *userdata);

/* Takes the names, of which there is at least one. pid is the process of that uid's manager. */
Recall *recall_new(sd_event *event, uid_t uid, pid_t pid, char **names, Recalled recalled,
                   void *userdata);
/* Accepts and returns NULL. */
Recall *recall_free(Recall *recall);

/* The system's manager logs nothing when it stops a unit that is down already. This does. */
void recall_note_stop(const char *name);
