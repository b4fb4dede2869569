/* tests/coverage/counters.c: keeps each program's gcov counters in a file that its processes share.
 *
 * libgcov writes them at exit(), which most processes here never reach, and to a folder that a
 * sandbox cannot write. A shared mapping outlasts exec, SIGKILL and any loss of rights. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macro.h"
#include "sandbox/sandbox.h"

#ifndef COUNTERS_FOLDER
#define COUNTERS_FOLDER "counters"
#endif
#define PROBER "planarian-prober"

/* The prober is confined before it starts, so the sandbox helper leaves its file open here. */
enum {
    PROBER_FD = 255
};

/* From libgcov, whose header only GCC has. */
void gcov_dump(void) __asm__("__gcov_dump");

/* From counters.ld. */
extern char counters_start[], counters_end[];

/* Takes the place of libgcov's writing at exit, which would count everything again. */
void counters_keep(void);
void counters_keep(void)
{
}

static int open_counters(const char *program)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, COUNTERS_FOLDER "/%s", program);
    return open(path, O_RDWR | O_CLOEXEC);
}

static void map_counters(int fd, int sharing)
{
    size_t size = (uintptr_t)counters_end - (uintptr_t)counters_start;
    struct stat st;

    if (fstat(fd, &st) < 0 || (size_t)st.st_size < size ||
        mmap(counters_start, size, PROT_READ | PROT_WRITE, sharing | MAP_FIXED, fd, 0) ==
            MAP_FAILED)
        abort();
}

/* With COVERAGE_DUMP set, the program only adds what its processes counted to the .gcda files. */
__attribute__((constructor(101))) static void share_counters(void)
{
    const char *program = program_invocation_short_name;
    bool inherited = streq(program, PROBER) && fcntl(PROBER_FD, F_GETFD) >= 0;
    bool dump = getenv("COVERAGE_DUMP");
    int fd = inherited ? PROBER_FD : open_counters(program);

    if (fd >= 0) {
        map_counters(fd, dump ? MAP_PRIVATE : MAP_SHARED);
        close(fd);
    }
    if (dump) {
        gcov_dump();
        _exit(fd < 0);
    }
    if (streq(program, SANDBOX_HELPER) && (fd = open_counters(PROBER)) >= 0) {
        dup2(fd, PROBER_FD);
        close(fd);
    }
}
