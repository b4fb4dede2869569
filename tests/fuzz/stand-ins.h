/* tests/fuzz/stand-ins.h: what a target's code meets in place of this machine.
 *
 * It can start no process, reach no bus and make no cgroup. Its connections and globs stay within
 * the scratch folder. local.mk has the linker send those calls here. */
#pragma once
#include <glob.h>

#include "base/vector.h"
#include "sandbox/sandbox.h"

/* Has the one session. */
#define STAND_IN_UID 1000

/* A worker that is two pipes. The target speaks for it. */
struct Sandbox {
    int requests;
    int replies;
    bool greeted; /* For the target. */
    SandboxEnded ended;
    void *userdata;
    sd_event_source *ending;
};

typedef struct StandIns {
    VECTOR(Sandbox *) workers;
    bool peer_is_user; /* Otherwise the daemon's client is root. */
} StandIns;

extern StandIns stand_ins;

/* With large files on a 32-bit machine, glob() is glob64(). */
#ifdef __USE_FILE_OFFSET64
#define __real_glob __real_glob64
#define __wrap_glob __wrap_glob64
#endif
__typeof__(glob) __real_glob;
